package console

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"

	"lonca.dev/lonca/internal/base/text"
	"lonca.dev/lonca/internal/cli/view"
)

// Report prints v as JSON if that was asked for, and otherwise calls human.
func Report[T any](con *Console, v T, human func()) error {
	if !con.JSON {
		human()
		return nil
	}
	return printJSON(con, v, "  ")
}

// Stream is Report for items that go on coming. In JSON each has a line.
func Stream[T any](con *Console, items []T, human func(T)) error {
	for _, item := range items {
		if !con.JSON {
			human(item)
		} else if err := printJSON(con, item, ""); err != nil {
			return err
		}
	}
	return nil
}

func printJSON[T any](con *Console, v T, indent string) error {
	encoded, err := text.JSON(v, indent)
	if err == nil {
		_, err = con.Stdout.Write(encoded)
	}
	return err
}

// Printf prints one line, in which nothing can act on the terminal.
func (con *Console) Printf(format string, args ...any) {
	con.printed = true
	fmt.Fprintln(con.Stdout, text.Line(fmt.Sprintf(format, args...)))
}

// PrintBlock prints a message of Lonca's own that has several lines.
func (con *Console) PrintBlock(message string) { fmt.Fprintln(con.Stdout, text.Block(message)) }

// Notef is Printf for progress and warnings.
func (con *Console) Notef(format string, args ...any) {
	fmt.Fprintln(con.Stderr, "lonca: "+text.Line(fmt.Sprintf(format, args...)))
}

// Print prints lines, in colour if they go to a terminal.
func (con *Console) Print(page view.Page) {
	colour := Colours(con.Stdout)
	w := bufio.NewWriter(con.Stdout)
	for _, line := range page {
		if colour {
			line.Text = line.Tone.Paint(line.Text)
		}
		fmt.Fprintln(w, line.Text)
	}
	_ = w.Flush() // like every other print
}

// Colours reports whether what is written to w may be coloured.
func Colours(w io.Writer) bool {
	return IsTerminal(w) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
}

// IsTerminal reports whether a reader or a writer is one.
func IsTerminal[S any](stream S) bool {
	f, ok := any(stream).(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}

// Size returns that of w, if it is a terminal which can be drawn on.
func Size(w io.Writer) (width, height int, ok bool) {
	f, isFile := w.(*os.File)
	if !isFile || os.Getenv("TERM") == "dumb" {
		return 0, 0, false
	}
	width, height, err := term.GetSize(int(f.Fd()))
	return width, height, err == nil && width > 0
}

// Fit cuts a line to the width of the terminal, if the output is one.
func (con *Console) Fit(line string) string {
	if width, _, ok := Size(con.Stdout); ok {
		return ansi.Truncate(line, width, "…")
	}
	return line
}

// PrintQuoted prints someone else's lines, set off so that they cannot pass for ours.
func (con *Console) PrintQuoted(lines string) { con.Print(view.Quoted(lines)) }

// PrintTable prints rows in columns under a heading, unless there are none.
// An empty line sets them off from what came before.
func (con *Console) PrintTable(heading []string, rows [][]string) {
	if len(rows) == 0 {
		return
	}
	if con.printed {
		con.Printf("")
	}
	con.printed = true
	fmt.Fprintln(con.Stdout, strings.Join(Table(heading, rows), "\n"))
}

// PrintFitted prints a table whose last column can be cut to fit a terminal.
func (con *Console) PrintFitted(heading []string, rows [][]string) {
	for _, line := range Table(heading, rows) {
		con.Printf("%s", con.Fit(line))
	}
}

// Table returns the lines of a heading and its rows, in columns. A very long cell pushes only its own row aside.
func Table(heading []string, rows [][]string) (lines []string) {
	const widest, gap = 72, 2
	type cell struct {
		text  string
		width int
	}
	var table [][]cell
	var widths []int
	for _, row := range append([][]string{heading}, rows...) {
		widths = append(widths, make([]int, max(len(row)-len(widths), 0))...)
		cells := make([]cell, len(row))
		for i, raw := range row {
			shown := text.Line(raw)
			cells[i] = cell{shown, ansi.StringWidth(shown)}
			if cells[i].width <= widest {
				widths[i] = max(widths[i], cells[i].width)
			}
		}
		table = append(table, cells)
	}
	for _, row := range table {
		var line strings.Builder
		for i, c := range row {
			line.WriteString(c.text)
			line.WriteString(strings.Repeat(" ", max(widths[i]-c.width, 0)+gap))
		}
		lines = append(lines, strings.TrimRight(line.String(), " "))
	}
	return lines
}
