package cli

import (
	"github.com/spf13/cobra"

	"lonca.dev/lonca/internal/base/fault"
	"lonca.dev/lonca/internal/base/text"
	"lonca.dev/lonca/internal/cli/console"
	"lonca.dev/lonca/internal/cli/view"
	"lonca.dev/lonca/internal/client"
	"lonca.dev/lonca/internal/client/roster"
	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/internal/wire"
)

func (a *app) freezeCommand() *cobra.Command {
	var reason, recovery string
	cmd := &cobra.Command{
		Use:   "freeze",
		Short: "Stop all landings, sessions' pushes and new sessions",
		Long: "Stop all landings, sessions' pushes and new sessions. Revoking, rejecting, " +
			"reverting and redacting go on.",
		Example: "  lonca freeze --reason 'looking into the cart agent'",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			const said = "frozen: nothing lands until lonca unfreeze; agents go on working until lonca session revoke"
			digest, payloads := oplog.TextPayload(reason)
			return a.signWith(recovery, &oplog.Freeze{Reason: digest}, said, payloads...)
		},
	}
	cmd.Flags().StringVar(&reason, "reason", "", "what to tell those who are refused")
	recoveryFlag(cmd, &recovery)
	return cmd
}

func (a *app) unfreezeCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "unfreeze",
		Short:   "End a freeze, and let the queued changes land",
		Example: "  lonca unfreeze",
		Args:    cobra.NoArgs,
		RunE:    func(*cobra.Command, []string) error { return a.unfreeze() },
	}
}

func (a *app) unfreeze() error {
	c, err := a.Person()
	if err != nil {
		return err
	}
	receipt, err := c.Submit(a.Ctx, &oplog.Unfreeze{})
	if err != nil {
		return err
	}
	if err := console.Report(a.Console, receipt, func() { a.Printf("unfrozen") }); err != nil {
		return err
	}
	if a.noteHolds(c, view.Holds) && !a.JSON {
		a.Printf("queued changes land again")
	}
	return nil
}

func (a *app) redactCommand() *cobra.Command {
	var sessions []string
	var entries []uint
	var consent console.Consent
	cmd := &cobra.Command{
		Use:   "redact [CHANGE...]",
		Short: "Delete for good the private data of changes, sessions or entries",
		Long: "Delete unlanded content, commands, messages and test output from the daemon's store. The log keeps\n" +
			"their salted digests and still verifies. What has landed stays in Git's history, and is listed.",
		Example: "  lonca redact 3f9a1c\n  lonca redact --session 5d02c7a1e9b4 --dry-run",
		RunE: func(_ *cobra.Command, changes []string) error {
			op := oplog.Redact{Changes: convert[oplog.ChangeID](changes), Sessions: convert[oplog.SessionID](sessions)}
			for _, entry := range entries {
				op.Entries = append(op.Entries, oplog.Seq(entry))
			}
			if len(changes)+len(sessions)+len(entries) == 0 {
				return fault.Failf("nothing to redact").Hintf("name changes, or give --session or --entry")
			}
			return a.redact(op, consent)
		},
	}
	cmd.Flags().StringSliceVar(&sessions, "session", nil,
		"all that the session with this `id`, and its sub-sessions, have sent so far")
	cmd.Flags().UintSliceVar(&entries, "entry", nil, "the log entry with this `number`")
	consent.AddFlags(cmd)
	return cmd
}

func convert[ID ~string](args []string) []ID {
	var ids []ID
	for _, arg := range args {
		ids = append(ids, ID(arg))
	}
	return ids
}

func (a *app) redact(op oplog.Redact, consent console.Consent) error {
	c, err := a.Person()
	if err != nil {
		return err
	}
	for i, id := range op.Sessions {
		op.Sessions[i] = a.wholeID(c, id)
	}
	plan, err := client.Call(a.Ctx, c, wire.PlanRedaction, op)
	if err != nil {
		return err
	}
	if !a.JSON {
		a.printRedaction(plan)
	}
	if consent.DryRun {
		return console.Report(a.Console, plan, func() { a.Printf("dry run: nothing was deleted") })
	}
	if err := a.Confirm(consent, "Delete it for good?"); err != nil {
		return err
	}
	receipt, err := c.Submit(a.Ctx, &plan.Redact)
	if err == nil {
		_, err = client.Call(a.Ctx, c, wire.FinishRedactions, wire.None{})
	}
	for _, id := range plan.Redact.Sessions {
		if record, ok := roster.For(c).Of(id); ok && err == nil {
			err = record.DeleteOutput()
		}
	}
	if err != nil {
		return err
	}
	return console.Report(a.Console, plan, func() { a.Printf("deleted, by entry %d", receipt.Head.Seq) })
}

func (a *app) printRedaction(plan wire.RedactionPlan) {
	a.Printf("to delete: the private data of %s", text.Count(plan.Entries, "entry"))
	if len(plan.Cancels) > 0 {
		a.Printf("to cancel: %s", text.List(plan.Cancels))
	}
	a.Printf("what remains: paths, symbols' names and tasks in the log; the agent's own workspace; earlier backups")
	for _, id := range plan.Related {
		a.Printf("  change %s, another push of the same files, may hold the same content: redact it too", id)
	}
	for _, l := range plan.Remains {
		a.Printf("  change %s has LANDED as %s: %s", l.ID, l.Commit.Short(), l.Subject)
	}
	if len(plan.Remains) > 0 {
		a.Printf("landed content stays in trunk's history, in every clone and mirror, and in checks' build caches;")
		a.Printf("lonca revert takes it out of the files but not the history, so replace any credential in it")
	}
}
