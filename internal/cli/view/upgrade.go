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
		for line := range strings.Lines(d.From + strings.Join(d.Removed, " ")) {
			p.Addf(Bad, "  - %s", strings.TrimRight(line, "\r\n"))
		}
		for line := range strings.Lines(d.To + strings.Join(d.Added, " ")) {
			p.Addf(Good, "  + %s", strings.TrimRight(line, "\r\n"))
		}
	}
	return p
}
