package shell_test

import (
	"strings"
	"testing"

	"lonca.dev/lonca/internal/daemon/hooks/shell"
)

// describe writes each command as DIR: PROGRAM ARGS <INPUT, with ? for what is unknown.
func describe(commands []shell.Command) string {
	var lines []string
	for _, c := range commands {
		line := c.Dir + ": " + c.Program
		for _, arg := range c.Args {
			line += " " + arg.Text
		}
		if c.Input != "" {
			line += " <" + strings.TrimSpace(c.Input)
		}
		lines = append(lines, line)
	}
	return strings.ReplaceAll(strings.Join(lines, "; "), shell.Unknown, "?")
}

func TestWhatOnlyRunningWouldTellIsUnknown(t *testing.T) {
	for line, want := range map[string]string{
		`cat <<< "a $HOME"`:       "/w: cat <a /home/ada",
		"cat <<END\n$HOME\nEND":   "/w: cat </home/ada",
		`popd; rm x`:              "?: rm x",
		`rm $(ls; pwd)`:           "/w: rm ?",
		`for f; do rm "$f"; done`: "/w: rm ?",
		`a=([3]=x); rm "${a[3]}"`: "/w: rm ?",
	} {
		commands, err := shell.Parse(line, "/w", map[string]string{"HOME": "/home/ada"})
		if got := describe(commands); err != nil || !strings.HasSuffix(got, want) {
			t.Errorf("%q gives %q and %v, want it to end in %q", line, got, err, want)
		}
	}
}

func TestALineThatIsTooMuchIsAnError(t *testing.T) {
	for want, line := range map[string]string{
		"commands": strings.Repeat("ls;", 10_001),
		"words":    "ls" + strings.Repeat(" a", 100_001),
		"longer":   strings.Repeat(" ", shell.MaxBytes+1),
	} {
		if _, err := shell.Parse(line, "/w", nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}
