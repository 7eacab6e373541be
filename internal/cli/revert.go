package cli

import (
	"cmp"
	"strings"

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
	cmd.Flags().StringVar(&o.Branch, "branch", "", "the gated `branch` to undo them on (default: where they landed)")
	cmd.Flags().BoolVar(&o.skipConflicts, "skip-conflicts", false,
		"leave the changes that later ones have built on, and undo the rest")
	o.AddFlags(cmd)
	return cmd
}

func (a *app) pickCommand() *cobra.Command {
	o := revertOptions{RevertParams: wire.RevertParams{Pick: true}}
	cmd := &cobra.Command{
		Use:   "pick CHANGE... --to BRANCH",
		Short: "Take landed changes to another gated branch",
		Long: "Merge landed changes by symbol onto another gated branch. The result is one change under your\n" +
			"signature, which is tested there and lands like any other. Each commit keeps its author.",
		Example: "  lonca pick 3f9a1c --to release/1.2",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(_ *cobra.Command, changes []string) error {
			o.Changes = convert[oplog.ChangeID](changes)
			return a.revert(o)
		},
	}
	cmd.Flags().StringVar(&o.Branch, "to", "", "the gated `branch` to take them to")
	console.Require(cmd, "to")
	o.AddFlags(cmd)
	return cmd
}

// revert undoes or picks changes.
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
	question, done := "Revert?", "reverted"
	if o.Pick {
		question, done = "Pick?", "picked"
	}
	if !a.JSON {
		a.printRevert(plan)
	}
	if obstacle := o.obstacle(plan, a.Repo); obstacle != nil || o.DryRun {
		if err := console.Report(a.Console, reverted{RevertPlan: plan}, func() {
			a.Printf("nothing was %s", done)
		}); err != nil {
			return err
		}
		return obstacle
	}
	if err := a.Confirm(o.Consent, question); err != nil {
		return err
	}
	proof, err := c.SignNow(a.Ctx, &oplog.Propose{Commit: plan.Commit, Target: plan.Target})
	if err != nil {
		return err
	}
	pushed, err := client.Call(a.Ctx, c, wire.Revert, wire.SignedRevert{Reversal: plan.Reversal, Proof: proof})
	if err != nil {
		return err
	}
	return console.Report(a.Console, reverted{plan, &pushed}, func() { a.PrintBlock(pushed.Message) })
}

func (o revertOptions) obstacle(plan wire.RevertPlan, repo string) error {
	switch {
	case o.Pick && len(plan.Conflicts) > 0:
		return fault.Refusef("change %s conflicts with %s", plan.Conflicts[0].ID, o.Branch).
			WithCode(string(oplog.Conflicted)).
			Hintf("name the changes that it builds on too; or in a clone that is on %s, run\n"+
				"git cherry-pick -x -m 1 %s, resolve the conflict, and push", o.Branch,
				plan.Conflicts[0].Commit.Short())
	case o.Pick && plan.Commit.IsZero():
		return fault.Refusef("%s has all of that already", o.Branch)
	case len(plan.Conflicts) > 0 && (!o.skipConflicts || plan.Commit.IsZero()):
		return fault.Refusef("%s cannot be undone alone, since later ones edit or use the same symbols",
			text.Count(len(plan.Conflicts), "change")).
			WithCode(string(oplog.Conflicted)).
			Hintf("%s;\nor add --skip-conflicts and undo these by hand", o.hintBlockers(plan.Blockers, repo))
	case plan.Commit.IsZero():
		return fault.Refusef("%s no longer holds anything of that", cmp.Or(plan.Target, "trunk")).
			Hintf("lonca log shows what has landed since")
	}
	return nil
}

// hintBlockers says how to undo the later changes too. Repo is what --repo was given.
func (o revertOptions) hintBlockers(blockers []wire.Landed, repo string) string {
	if len(blockers) == 0 {
		return "name the later changes too (lonca blame finds them)"
	}
	words := []string{"to undo what is in the way too, run lonca revert"}
	for _, l := range blockers {
		words = append(words, string(l.ID))
	}
	for _, id := range o.Changes {
		words = append(words, text.Quote(string(id)))
	}
	for _, flag := range [][2]string{
		{"--session", string(o.Session)}, {"--agent", o.Agent}, {"--branch", o.Branch}, {"--repo", repo},
	} {
		if flag[1] != "" {
			words = append(words, flag[0], text.Quote(flag[1]))
		}
	}
	return strings.Join(words, " ")
}

func (a *app) printRevert(plan wire.RevertPlan) {
	verb := "undo"
	if plan.Pick {
		verb = "pick"
	}
	for _, l := range plan.Changes {
		a.Printf("%s %s by %s: %s", verb, l.ID, l.Author, l.Subject)
	}
	for _, file := range plan.Files {
		a.Printf("  %s %s (%s)", file.Edit, file.Path, text.Count(file.Lines, "line"))
		for _, s := range file.Symbols {
			a.Printf("    %s %s", s.Edit, s.Symbol)
		}
	}
	a.Print(view.Patches(plan.Patches))
	for _, c := range plan.Conflicts {
		edited := cmp.Or(plan.Target, "trunk") + " has since changed " + text.List(c.Symbols)
		a.Printf("cannot %s %s by %s: %s", verb, c.ID, c.Author, cmp.Or(c.Why, edited))
	}
	for _, l := range plan.Blockers {
		a.Printf("in the way is %s by %s: %s", l.ID, l.Author, l.Subject)
	}
}
