package cli

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"lonca.dev/lonca/internal/base/text"
	"lonca.dev/lonca/internal/cli/console"
	"lonca.dev/lonca/internal/cli/view"
	"lonca.dev/lonca/internal/client"
	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/internal/wire"
)

func (a *app) pendingCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "pending",
		Short:   "List the changes that wait for a person",
		Example: "  lonca pending --json",
		Args:    cobra.NoArgs,
		RunE:    func(*cobra.Command, []string) error { return a.pending() },
	}
}

func (a *app) pending() error {
	c, err := a.Caller()
	if err != nil {
		return err
	}
	changes, err := client.Call(a.Ctx, c, wire.GetPending, wire.None{})
	if err != nil {
		return err
	}
	var amendments []wire.Amendment
	if c.IsPerson() {
		if amendments, err = client.Call(a.Ctx, c, wire.GetAmendments, wire.None{}); err != nil {
			return err
		}
	}
	return console.Report(a.Console, changes, func() {
		for _, change := range changes {
			a.printPending(change)
		}
		a.Printf("%s waiting", text.Count(len(changes), "change"))
		for _, x := range amendments {
			a.Printf("waiting for signatures, with %d of %d: %s; run lonca cosign %s",
				len(x.Signers), x.Needed, x.Summary, x.ID)
		}
	})
}

func (a *app) printPending(c wire.Change) {
	a.Printf("%s  %s, %s, %d of %s",
		c.ID, c.Author(), view.FromNow(c.Time), len(c.Approvers), text.Count(c.Approvals, "approval"))
	if c.Task != "" {
		a.Printf("  task:    %s", c.Task)
	}
	if to := view.Destination(c); to != "" {
		a.Printf("  to:      %s", to)
	}
	a.Printf("  touches: %s (%s)", c.ListSymbols(), text.Count(c.Lines, "line"))
	for _, n := range c.Notes {
		a.Printf("  waits:   %s", n.Message)
	}
	if len(c.Notes) == 0 { // the words are for its author, and for people
		a.Printf("  waits:   %s", text.List(c.Reasons))
	}
	if checks := view.Checks(c); checks != "" {
		a.Printf("  checks:  %s", checks)
	}
	a.PrintQuoted(c.Detail)
	a.Printf("")
}

func (a *app) approveCommand() *cobra.Command {
	var wait bool
	cmd := &cobra.Command{
		Use:     "approve ID...",
		Short:   "Approve waiting changes, under one signature",
		Long:    "Approve waiting changes under one signature, and say where each stands after a second at most.",
		Example: "  lonca approve 3f9a1c 77b02e\n  lonca approve 3f9a1c --wait",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(_ *cobra.Command, ids []string) error {
			changes, err := a.decideChanges(ids, func(c *client.Client, refs []oplog.ChangeRef) error {
				if _, err := c.Submit(a.Ctx, &oplog.Approve{Changes: refs}); err != nil {
					return err
				}
				return a.awaitChanges(c, refs, wait)
			})
			if err != nil {
				return err
			}
			missed := slices.ContainsFunc(changes, func(c wire.Change) bool { return c.Status != oplog.Landed })
			err = console.Report(a.Console, changes, func() { a.printApproved(changes) })
			a.noteHoldsOn(changes)
			return console.Findings(err, wait && missed)
		},
	}
	cmd.Flags().BoolVar(&wait, "wait", false,
		"wait while they are merged and tested, and exit 1 unless all have landed")
	return cmd
}

// awaitChanges waits for changes to leave the queue: to the end, or as long as one that is already tested needs.
func (a *app) awaitChanges(c *client.Client, refs []oplog.ChangeRef, toTheEnd bool) error {
	ctx := a.Ctx
	if !toTheEnd {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Second)
		defer cancel()
	}
	c.Start = false // a daemon that is stopped meanwhile stays stopped
	for _, ref := range refs {
		if _, err := client.Call(ctx, c, wire.AwaitChange, wire.ChangeParams{ID: ref.ID}); err != nil && toTheEnd {
			return fmt.Errorf("your approval is logged, but %w", err)
		}
	}
	return nil
}

func (a *app) printApproved(changes []wire.Change) {
	for _, c := range changes {
		a.Printf("approved %s (%s); it is now %s", c.ID, c.Author(), view.ChangeStatus(c))
		if c.Status == oplog.Stacked {
			a.printParent(c)
		}
		if !c.Status.IsOpen() && c.Status != oplog.Landed {
			for _, n := range c.Notes {
				a.Printf("  - %s", n.Message)
			}
			a.PrintQuoted(c.Detail)
			a.Printf("  it has NOT landed; lonca change %s says why", c.ID)
		}
	}
}

// printParent says what a stacked change waits for.
func (a *app) printParent(child wire.Change) {
	c, err := a.Person()
	if err != nil {
		return
	}
	parent, err := client.Call(a.Ctx, c, wire.GetChange, wire.ChangeParams{ID: child.Parent})
	if err != nil { // the approval is logged, and the line above names the parent
		return
	}
	status := view.ChangeStatus(parent)
	if parent.Status == oplog.Draft {
		status = "a draft until its author pushes it without -o draft"
	}
	a.Printf("  it lands after that change (%s), which is %s", parent.Author(), status)
}

func (a *app) rejectCommand() *cobra.Command {
	var reason string
	cmd := &cobra.Command{
		Use:     "reject ID...",
		Short:   "Reject changes that have not landed",
		Example: "  lonca reject 3f9a1c --reason 'keep the old rounding'",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(_ *cobra.Command, ids []string) error {
			changes, err := a.decideChanges(ids, func(c *client.Client, refs []oplog.ChangeRef) error {
				digest, payloads := oplog.TextPayload(reason)
				_, err := c.Submit(a.Ctx, &oplog.Reject{Changes: refs, Reason: digest}, payloads...)
				return err
			})
			if err != nil {
				return err
			}
			return console.Report(a.Console, changes, func() {
				for _, c := range changes {
					a.Printf("rejected %s (%s)", c.ID, c.Author())
				}
			})
		},
	}
	cmd.Flags().StringVar(&reason, "reason", "", "what to tell the author")
	return cmd
}

func (a *app) firstCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "first ID...",
		Short: "Put changes ahead of the others in the queue",
		Long: "Put changes ahead of the others in the queue. Runs that do not hold them give way.\n" +
			"They still need their approvals, and must pass every check.",
		Example: "  lonca first 3f9a1c",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(_ *cobra.Command, ids []string) error {
			changes, err := a.decideChanges(ids, func(c *client.Client, refs []oplog.ChangeRef) error {
				_, err := c.Submit(a.Ctx, &oplog.PutFirst{Changes: refs})
				return err
			})
			if err != nil {
				return err
			}
			defer a.noteHoldsOn(changes)
			return console.Report(a.Console, changes, func() {
				for _, c := range changes {
					a.Printf("put %s (%s) first; it is %s", c.ID, c.Author(), view.ChangeStatus(c))
				}
			})
		},
	}
}

// decideChanges signs one operation on the exact content of the changes
// that ids name, and returns them as they then stand.
func (a *app) decideChanges(ids []string, sign func(*client.Client, []oplog.ChangeRef) error) ([]wire.Change, error) {
	c, err := a.Person()
	if err != nil {
		return nil, err
	}
	var refs []oplog.ChangeRef
	for _, id := range ids {
		change, err := client.Call(a.Ctx, c, wire.GetChange, wire.ChangeParams{ID: oplog.ChangeID(id)})
		if err != nil {
			return nil, a.explainUnknown(c, id, err)
		}
		if !slices.Contains(refs, change.ChangeRef) {
			refs = append(refs, change.ChangeRef)
		}
	}
	if err := sign(c, refs); err != nil {
		return nil, err
	}
	changes := make([]wire.Change, len(refs))
	for i, ref := range refs {
		if changes[i], err = client.Call(a.Ctx, c, wire.GetChange, wire.ChangeParams{ID: ref.ID}); err != nil {
			return nil, fmt.Errorf("your decision is logged, but %w", err)
		}
	}
	return changes, nil
}
