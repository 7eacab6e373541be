package console

import (
	"bufio"
	"fmt"
	"os"
	"strings"
	"text/tabwriter"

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

// Stream is report for items that go on coming. In JSON each has a line.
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

// Notef is printf for progress and warnings.
func (con *Console) Notef(format string, args ...any) {
	fmt.Fprintln(con.Stderr, "lonca: "+text.Line(fmt.Sprintf(format, args...)))
}

// Print prints lines, in colour if they go to a terminal.
func (con *Console) Print(page view.Page) {
	colour := con.colours()
	w := bufio.NewWriter(con.Stdout)
	for _, line := range page {
		if colour {
			line.Text = line.Tone.Paint(line.Text)
		}
		fmt.Fprintln(w, line.Text)
	}
	_ = w.Flush() // like every other print
}

func (con *Console) colours() bool {
	return IsTerminal(con.Stdout) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
}

// IsTerminal reports whether a reader or a writer is one.
func IsTerminal[S any](stream S) bool {
	f, ok := any(stream).(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}

// PrintQuoted prints someone else's lines, set off so that they cannot pass for ours.
func (con *Console) PrintQuoted(lines string) { con.Print(view.Quoted(lines)) }

// PrintTable prints rows in columns under a heading, unless there are none.
// An empty line sets them off from what came before.
func (con *Console) PrintTable(heading []string, rows [][]string) {
	if len(rows) == 0 {
		return
	}
	var table strings.Builder
	w := tabwriter.NewWriter(&table, 0, 0, 2, ' ', 0)
	if con.printed {
		fmt.Fprintln(w)
	}
	fmt.Fprintln(w, strings.Join(heading, "\t"))
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = text.Line(cell)
		}
		fmt.Fprintln(w, strings.Join(cells, "\t"))
	}
	_ = w.Flush() // into memory
	for line := range strings.Lines(table.String()) {
		con.Printf("%s", strings.TrimRight(line, " \n"))
	}
}
