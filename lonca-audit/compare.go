package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"lonca.dev/lonca/internal/audit"
	"lonca.dev/lonca/internal/base/text"
)

type comparison struct {
	audit.Comparison
	Audits [2]audit.Report `json:"audits"`
}

func (a *app) compareCommand() *cobra.Command {
	var targets [2]target
	cmd := &cobra.Command{
		Use:     "compare DIR|URL DIR|URL",
		Short:   "Audit two copies, and show that one log is the start of the other",
		Example: "  lonca-audit compare ~/.lonca/repos/shop.git git@github.com:acme/shop.git",
		Args:    cobra.ExactArgs(2),
		RunE: func(_ *cobra.Command, args []string) (err error) {
			var result comparison
			var copies [2]*audit.Copy
			for i, t := range targets {
				t.where = args[i]
				t.allowUnpushed = true
				if copies[i], result.Audits[i], err = a.audit(t, nil); err != nil {
					return err
				}
				defer copies[i].Close()
			}
			passed := result.Audits[0].Passed() && result.Audits[1].Passed()
			// A log that cannot be read is a finding of its audit.
			if result.Comparison, err = audit.Compare(copies[0], copies[1]); err != nil && passed {
				return err
			}
			return conclude(a, result, passed && result.Agree(), func() { a.printComparison(result) })
		},
	}
	cmd.Flags().StringVar(&targets[0].branch, "first-branch", "",
		"the `name` that trunk has in the first copy, if not its own")
	cmd.Flags().StringVar(&targets[1].branch, "second-branch", "", "the same for the second, by `name`")
	return cmd
}

func (a *app) printComparison(c comparison) {
	for i, which := range []string{"first", "second"} {
		if !c.Audits[i].Passed() {
			fmt.Fprintf(a.out, "the %s copy:\n", which)
			a.print(c.Audits[i])
		}
	}
	lead := func(i int) string { return text.Count(int(c.Audits[i].Head.Seq-c.Shared.Seq), "entry") }
	switch passed := c.Audits[0].Passed() && c.Audits[1].Passed(); {
	case c.Relation == audit.Unrelated:
		a.fail("the copies are of different repositories: their first entries differ")
	case c.Relation == audit.Forked:
		a.fail(fmt.Sprintf("the logs fork at entry %d: the first has %.300s and the second has %.300s",
			c.Shared.Seq+1, c.First, c.Second))
	case !passed:
	case c.Relation == audit.Same:
		fmt.Fprintf(a.out, "both pass, and have the same log up to %s\n", c.Shared)
	case c.Relation == audit.Ahead:
		fmt.Fprintf(a.out, "both pass, and agree up to %s; the first has %s more\n", c.Shared, lead(0))
	case c.Relation == audit.Behind:
		fmt.Fprintf(a.out, "both pass, and agree up to %s; the second has %s more\n", c.Shared, lead(1))
	}
}

// fail prints a finding that is no part of a report.
func (a *app) fail(message string) {
	if a.github {
		audit.Annotation(a.out, "error", message)
	} else {
		fmt.Fprintln(a.out, text.Line(message))
	}
}
