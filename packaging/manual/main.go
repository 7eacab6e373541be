// Command manual writes Lonca's man pages from the commands' own help.
//
//	manual BIN DIR
package main

import (
	"cmp"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"lonca.dev/lonca/internal/base/version"
	"lonca.dev/lonca/internal/cli"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 3 {
		log.Fatal("usage: manual BIN DIR")
	}
	bin, dir := os.Args[1], os.Args[2]
	err := cmp.Or(writeCommand(dir, cli.Commands()), writeHelp(dir, bin, "lonca-daemon"),
		writeHelp(dir, bin, "lonca-audit", "verify"))
	if err != nil {
		log.Fatal("manual: ", err)
	}
}

// page is a man page in roff.
type page struct {
	strings.Builder
	name string
}

func newPage(name, summary string) *page {
	p := &page{name: name}
	fmt.Fprintf(p, ".TH %s 1 \"\" \"Lonca %s\" \"Lonca Manual\"\n.nh\n.ad l\n",
		escape(strings.ToUpper(name)), version.Version)
	fmt.Fprintf(p, ".SH NAME\n%s \\- %s\n", escape(name), escape(summary))
	return p
}

// escape keeps roff from reading text as requests, or setting it as anything but what was typed.
func escape(s string) string {
	s = strings.NewReplacer(`\`, `\e`, "-", `\-`, "'", `\(aq`, "`", `\(ga`, "~", `\(ti`, "^", `\(ha`).Replace(s)
	return strings.ReplaceAll("\n"+s, "\n.", "\n\\&.")[1:]
}

func (p *page) section(title string) { fmt.Fprintf(p, ".SH %q\n", title) }

func (p *page) verbatim(s string) {
	fmt.Fprintf(p, ".nf\n%s\n.fi\n", escape(strings.TrimRight(s, "\n")))
}

// prose fills paragraphs, and leaves alone those with indented lines.
func (p *page) prose(s string) {
	for paragraph := range strings.SplitSeq(s, "\n\n") {
		p.WriteString(".PP\n")
		if strings.Contains("\n"+paragraph, "\n ") {
			p.verbatim(paragraph)
		} else {
			p.WriteString(escape(paragraph) + "\n")
		}
	}
}

func (p *page) item(term, meaning string) {
	fmt.Fprintf(p, ".TP\n\\fB%s\\fR\n%s\n", escape(term), escape(meaning))
}

func (p *page) option(f *pflag.Flag) {
	if f.Hidden {
		return
	}
	value, usage := pflag.UnquoteUsage(f)
	term := strings.TrimSpace("--" + f.Name + " " + value)
	if f.Shorthand != "" {
		term = "-" + f.Shorthand + ", " + term
	}
	if !slices.Contains([]string{"", "0", "0s", "false", "[]"}, f.DefValue) {
		usage += " (default: " + f.DefValue + ")"
	}
	p.item(term, usage)
}

func (p *page) save(dir string) error {
	return os.WriteFile(filepath.Join(dir, p.name+".1"), []byte(p.String()), 0o644)
}

func pageName(cmd *cobra.Command) string { return strings.ReplaceAll(cmd.CommandPath(), " ", "-") }

// writeCommand writes a page for cmd and for each command under it.
func writeCommand(dir string, cmd *cobra.Command) error {
	p := newPage(pageName(cmd), cmd.Short)
	p.section("SYNOPSIS")
	p.verbatim(cmd.UseLine())
	p.section("DESCRIPTION")
	p.prose(cmp.Or(cmd.Long, cmd.Short+"."))
	if cmd.HasAvailableSubCommands() {
		p.section("COMMANDS")
	}
	for _, sub := range cmd.Commands() {
		if !sub.IsAvailableCommand() {
			continue
		}
		p.item(pageName(sub)+"(1)", sub.Short)
		if err := writeCommand(dir, sub); err != nil {
			return err
		}
	}
	p.section("OPTIONS")
	cmd.LocalFlags().VisitAll(p.option)
	cmd.InheritedFlags().VisitAll(p.option)
	if cmd.Example != "" {
		p.section("EXAMPLES")
		p.verbatim(cmd.Example)
	}
	if !cmd.HasParent() {
		p.addGeneral()
	} else {
		p.section("SEE ALSO")
		p.prose(pageName(cmd.Parent()) + "(1)")
	}
	return p.save(dir)
}

func (p *page) addGeneral() {
	p.section("ENVIRONMENT")
	p.item("LONCA_HOME", "All state. The default is ~/.lonca.")
	p.item("LONCA_KEY", "The SSH key that a person signs with.")
	p.item("NO_COLOR", "Turns colour off.")
	p.section("EXIT STATUS")
	p.prose("0 if done, 1 if refused or there are findings, 2 if the command could not run.")
	p.section("SEE ALSO")
	p.prose("lonca-audit(1), git(1), and the manual in share/doc/lonca")
}

// writeHelp writes the page of another program from what it and its commands print for --help.
// The daemon's shares a name with that of lonca daemon, so it goes at the end of that one.
func writeHelp(dir, bin, program string, commands ...string) error {
	help, err := exec.Command(filepath.Join(bin, program), append(commands, "--help")...).Output()
	if err != nil {
		return fmt.Errorf("%s --help: %w", program, err)
	}
	summary, _, _ := strings.Cut(string(help), "\n")
	p := newPage(program, summary)
	if earlier, err := os.ReadFile(filepath.Join(dir, program+".1")); err == nil {
		p.Reset()
		p.Write(earlier)
	}
	p.section("THE PROGRAM " + strings.ToUpper(program))
	p.verbatim(string(help))
	return p.save(dir)
}
