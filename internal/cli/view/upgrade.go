package view

import (
	"strings"

	"lonca.dev/lonca/policy/upgrade"
)

// Upgrade shows what an upgrade of the policy changes, and what it leaves.
func Upgrade(differences []upgrade.Difference) Page {
	var p Page
	for _, d := range differences {
		name := d.Name
		if d.Rule {
			name = "rule " + name
		}
		if d.Kept {
			p.Addf(Plain, "%s stays as you have it, and the default has changed:", name)
		} else {
			p.Addf(Plain, "%s changes:", name)
		}
		for line := range strings.Lines(d.About) {
			p.Addf(Plain, "  # %s", strings.TrimSpace(line))
		}
		for line := range strings.Lines(d.From + filled(d.Removed)) {
			p.Addf(Bad, "  - %s", strings.TrimRight(line, "\r\n"))
		}
		for line := range strings.Lines(d.To + filled(d.Added)) {
			p.Addf(Good, "  + %s", strings.TrimRight(line, "\r\n"))
		}
	}
	return p
}

// filled sets items on lines that fit a terminal.
func filled(items []string) string {
	const width = 100
	var lines []string
	for _, item := range items {
		if last := len(lines) - 1; last >= 0 && len(lines[last])+len(item) < width {
			lines[last] += " " + item
		} else {
			lines = append(lines, item)
		}
	}
	return strings.Join(lines, "\n")
}
