package cli

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"lonca.dev/lonca/internal/base/fault"
	"lonca.dev/lonca/internal/base/text"
	"lonca.dev/lonca/internal/cli/console"
	"lonca.dev/lonca/internal/cli/view"
	"lonca.dev/lonca/internal/client"
	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/internal/wire"
)

func (a *app) testCommand() *cobra.Command {
	return console.Group("test", "List flaky tests, and keep one from counting for a time",
		a.testListCommand(), a.quarantineCommand(), a.releaseTestCommand())
}

func (a *app) testListCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "list",
		Short:   "List the tests that are flaky, are in quarantine, or have lately failed",
		Example: "  lonca test list",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return console.Ask(a.Console, a.Person, wire.ListTests, wire.None{}, a.printTests)
		},
	}
}

func (a *app) printTests(tests []wire.Test) {
	var rows [][]string
	for _, t := range tests {
		rows = append(rows, []string{view.TestName(t), view.TestRecord(t)})
	}
	a.PrintTable([]string{"TEST", "RECORD"}, rows)
	if len(rows) == 0 {
		a.Printf("no test has lately been reported as failed")
	}
}

func (a *app) quarantineCommand() *cobra.Command {
	ttl := 7 * 24 * time.Hour
	cmd := &cobra.Command{
		Use:   "quarantine NAME",
		Short: "Keep the failures of a test from counting, under your signature and for a time",
		Long: "The test still runs, and a check in which only such tests fail has passed.\n" +
			"NAME is one that lonca test list shows, or a part of it that no other has.",
		Example: "  lonca test quarantine TestCheckout --ttl 48h",
		Args:    console.NotEmpty(cobra.ExactArgs(1)),
		RunE: func(_ *cobra.Command, args []string) error {
			t, err := a.findTest(args[0])
			if err != nil {
				return err
			}
			name, payloads := oplog.TextPayload(t.Name)
			said := fmt.Sprintf("%s is in quarantine for %s; lonca test release ends that sooner",
				view.TestName(t), text.Duration(ttl))
			return a.lift(&oplog.Quarantine{Test: t.ID, TTL: oplog.SecondsOf(ttl), Name: name}, said, payloads...)
		},
	}
	cmd.Flags().Var((*console.SpanFlag)(&ttl), "ttl", "how long it lasts, up to 90d (default: 7d)")
	return cmd
}

func (a *app) releaseTestCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "release NAME",
		Short:   "End a test's quarantine",
		Example: "  lonca test release TestCheckout",
		Args:    console.NotEmpty(cobra.ExactArgs(1)),
		RunE: func(_ *cobra.Command, args []string) error {
			t, err := a.findTest(args[0])
			if err != nil {
				return err
			}
			name, payloads := oplog.TextPayload(t.Name)
			said := "failures of " + view.TestName(t) + " count again"
			return a.signAndSay(&oplog.ReleaseTest{Test: t.ID, Name: name}, said, payloads...)
		},
	}
}

// findTest returns the test whose name or ID is name, or else whose name ends with it, or else holds it.
func (a *app) findTest(name string) (wire.Test, error) {
	c, err := a.Person()
	if err != nil {
		return wire.Test{}, err
	}
	tests, err := client.Call(a.Ctx, c, wire.ListTests, wire.None{})
	if err != nil {
		return wire.Test{}, err
	}
	for _, matches := range []func(wire.Test) bool{
		func(t wire.Test) bool { return t.Name == name || string(t.ID) == name },
		func(t wire.Test) bool { return strings.HasSuffix(t.Name, " "+name) },
		func(t wire.Test) bool { return strings.Contains(t.Name, name) },
	} {
		var names []string
		var found wire.Test
		for _, t := range tests {
			if t.ID != "" && matches(t) && !slices.Contains(names, view.TestName(t)) {
				names = append(names, view.TestName(t))
				found = t
			}
		}
		if len(names) == 1 {
			return found, nil
		} else if len(names) > 1 {
			return found, fault.Refusef("%.80q could be %s", name, text.Line(text.List(names))).
				Hintf("give more of the name")
		}
	}
	return wire.Test{}, fault.Refusef("no test named %.80q is known to have failed", name).
		Hintf("lonca test list names those that are; a check must report its tests for any to be known")
}
