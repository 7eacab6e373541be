package cli

import (
	"github.com/spf13/cobra"

	"lonca.dev/lonca/internal/base/fault"
	"lonca.dev/lonca/internal/base/text"
	"lonca.dev/lonca/internal/cli/console"
	"lonca.dev/lonca/internal/cli/view"
	"lonca.dev/lonca/internal/client"
	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/internal/wire"
)

type revertOptions struct {
	wire.RevertParams
	console.Consent
	skipConflicts bool
}

// reverted is what lonca revert reports.
type reverted struct {
	wire.RevertPlan
	Outcome *wire.Pushed `json:"outcome,omitempty"`
}

func (a *app) revertCommand() *cobra.Command {
	var o revertOptions
	cmd := &cobra.Command{
		Use:   "revert [CHANGE...]",
		Short: "Undo landed changes, or all that a session or an agent has landed",
		Long: "Undo landed changes by symbol, keeping what has landed since. The result is one change under your\n" +
			"signature, which is tested and lands like any other. Sub-sessions count with their parent.",
		Example: "  lonca revert 3f9a1c\n  lonca revert --agent cart --dry-run",
		GroupID: console.GroupAdmin,
		RunE: func(_ *cobra.Command, changes []string) error {
			o.Changes = convert[oplog.ChangeID](changes)
			if len(changes) == 0 && o.Session == "" && o.Agent == "" {
				return fault.Failf("nothing to revert").Hintf("name changes, or give --session or --agent")
			}
			return a.revert(o)
		},
	}
	cmd.Flags().StringVar((*string)(&o.Session), "session", "", "all that the session with this `id` has landed")
	cmd.Flags().StringVar(&o.Agent, "agent", "", "all that has landed under this `name`")
	cmd.Flags().BoolVar(&o.skipConflicts, "skip-conflicts", false,
		"leave the changes that later ones have built on, and undo the rest")
	o.AddFlags(cmd)
	return cmd
}

func (a *app) revert(o revertOptions) error {
	c, err := a.Person()
	if err != nil {
		return err
	}
	o.Session = a.wholeID(c, o.Session)
	plan, err := client.Call(a.Ctx, c, wire.PlanRevert, o.RevertParams)
	if err != nil {
		return err
	}
	if !a.JSON {
		a.printRevert(plan)
	}
	if obstacle := o.obstacle(plan); obstacle != nil || o.DryRun {
		if err := console.Report(a.Console, reverted{RevertPlan: plan}, func() {
			a.Printf("nothing was reverted")
		}); err != nil {
			return err
		}
		return obstacle
	}
	if err := a.Confirm(o.Consent, "Revert?"); err != nil {
		return err
	}
	proof, err := c.SignNow(a.Ctx, &oplog.Propose{Commit: plan.Commit})
	if err != nil {
		return err
	}
	pushed, err := client.Call(a.Ctx, c, wire.Revert, wire.SignedRevert{Reversal: plan.Reversal, Proof: proof})
	if err != nil {
		return err
	}
	return console.Report(a.Console, reverted{plan, &pushed}, func() { a.PrintBlock(pushed.Message) })
}

func (o revertOptions) obstacle(plan wire.RevertPlan) error {
	switch {
	case len(plan.Conflicts) > 0 && (!o.skipConflicts || plan.Commit.IsZero()):
		return fault.Refusef("%s cannot be undone alone, since later ones edit the same symbols",
			text.Count(len(plan.Conflicts), "change")).
			WithCode(string(oplog.Conflicted)).
			Hintf("name the later changes too (lonca blame finds them), or add --skip-conflicts and undo these by hand")
	case plan.Commit.IsZero():
		return fault.Refusef("trunk no longer holds anything of that").Hintf("lonca log shows what has landed since")
	}
	return nil
}

func (a *app) printRevert(plan wire.RevertPlan) {
	for _, l := range plan.Changes {
		a.Printf("undo %s by %s: %s", l.ID, l.Author, l.Subject)
	}
	for _, file := range plan.Files {
		a.Printf("  %s %s (%s)", file.Edit, file.Path, text.Count(file.Lines, "line"))
		for _, s := range file.Symbols {
			a.Printf("    %s %s", s.Edit, s.Symbol)
		}
	}
	a.Print(view.Patches(plan.Patches))
	for _, c := range plan.Conflicts {
		a.Printf("cannot undo %s by %s: trunk has since changed %s", c.ID, c.Author, text.List(c.Symbols))
	}
}
