package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"lonca.dev/lonca/internal/base/disk"
	"lonca.dev/lonca/internal/base/fault"
	"lonca.dev/lonca/internal/base/text"
	"lonca.dev/lonca/internal/checks/environment"
	"lonca.dev/lonca/internal/cli/console"
	"lonca.dev/lonca/internal/cli/tasks"
	"lonca.dev/lonca/internal/cli/view"
	"lonca.dev/lonca/internal/client"
	"lonca.dev/lonca/internal/client/roster"
	"lonca.dev/lonca/internal/oplog"
)

// cleaning is what lonca clean did, or would do.
type cleaning struct {
	Deleted []cleaned `json:"deleted"`
	Kept    []cleaned `json:"kept"`
	// Environments is the bytes of the environments and caches that were deleted, and Freed all of them.
	Environments int64 `json:"environment_bytes"`
	Freed        int64 `json:"freed_bytes"`
	DryRun       bool  `json:"dry_run,omitempty"`
}

type cleaned struct {
	Session   oplog.SessionID `json:"session"`
	Agent     string          `json:"agent"`
	Workspace string          `json:"workspace,omitempty"`
	// Reason is why it was kept.
	Reason string `json:"reason,omitempty"`

	holdsWork bool
}

func (a *app) cleanCommand() *cobra.Command {
	var dryRun bool
	cmd := &cobra.Command{
		Use:   "clean",
		Short: "Delete what ended sessions have left, but never unpushed work",
		Long: "Delete the workspaces, homes and output of sessions that have ended, and the environments and caches\n" +
			"that neither trunk nor a box is using. A workspace goes with the files in it that Git ignores.",
		Example: "  lonca clean --dry-run\n  lonca clean",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return console.Perform(a.Console, a.Person,
				func(c *client.Client) (cleaning, error) { return a.clean(c, dryRun) }, a.printCleaning)
		},
	}
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "say which workspaces would go, and delete nothing")
	return cmd
}

func (a *app) clean(c *client.Client, dryRun bool) (cleaning, error) {
	done := cleaning{DryRun: dryRun}
	r := roster.For(c)
	entries, err := roster.Describe(a.Ctx, c, append(r.All(), r.Strays()...)...)
	for _, e := range entries {
		err = errors.Join(err, a.cleanSession(c, e, &done))
	}
	if err != nil || dryRun {
		return done, err
	}
	err = r.Tidy()
	store := c.Home.Own().Environments(c.Repo)
	before := disk.Usage(store)
	err = errors.Join(err, environment.Store(store).Clean())
	done.Environments = max(0, before-disk.Usage(store))
	done.Freed += done.Environments
	return done, err
}

func (a *app) cleanSession(c *client.Client, e roster.Entry, done *cleaning) error {
	hold, err := e.Record.Presence().Claim() // no lonca run --agent takes it up meanwhile
	if err != nil {
		return err
	}
	defer hold.Release()
	e.Running = hold == nil
	if !e.Running {
		e.Inspect(a.Ctx)
	}
	this := cleaned{Session: e.ID, Agent: e.Agent, Workspace: e.Workspace, Reason: whyKept(e)}
	if this.Reason != "" {
		this.holdsWork = e.Unpushed.Any()
		done.Kept = append(done.Kept, this)
		return nil
	}
	done.Deleted = append(done.Deleted, this)
	done.Freed += disk.Usage(e.Record.Paths()...)
	if done.DryRun {
		return nil
	}
	if e.Record.Task.Key != "" {
		if err := tasks.Finish(a.Ctx, c, e); err != nil {
			return err
		}
	}
	return e.Record.Remove()
}

// whyKept returns "" for a session of which nothing is needed. A task's is needed only while its tasks are being run.
func whyKept(e roster.Entry) string {
	task := e.Record.Task
	switch open := e.Open(); {
	case e.Running:
		return "its agent is running"
	case e.Record.TakenBy() != "":
		return "its workspace now belongs to " + string(e.Record.TakenBy())
	case e.Unpushed.Any():
		return "not pushed: " + e.Unpushed.String()
	case len(open) > 0:
		return fmt.Sprintf("its change %.8s is %s", open[0].ID, open[0].Status)
	case e.Ended == "" && task.Key == "":
		return "it is live, and expires " + view.FromNow(e.Expires)
	case e.Ended != "finished" && task.Key != "" && task.Batch.Presence().IsHeld():
		return "its tasks are being run"
	}
	return ""
}

func (a *app) printCleaning(done cleaning) {
	deleted, freed := "deleted", "freed"
	if done.DryRun {
		deleted = "would delete"
		freed = "would free"
	}
	var names []string
	for _, s := range done.Deleted {
		names = append(names, cmp.Or(s.Agent, string(s.Session)))
	}
	if len(names) > 0 {
		a.Printf("%s the workspaces and homes of %s: %s", deleted, text.Count(len(names), "session"), text.List(names))
	}
	if done.Environments > 0 {
		a.Printf("deleted %s of unused environments and caches", view.Bytes(done.Environments))
	}
	for _, s := range done.Kept {
		a.Printf("kept %s (%.8s): %s", s.Agent, s.Session, s.Reason)
	}
	if len(names) == 0 && done.Freed == 0 {
		a.Printf("there is nothing to delete")
	} else {
		a.Printf("%s %s", freed, view.Bytes(done.Freed))
	}
	if i := slices.IndexFunc(done.Kept, func(s cleaned) bool { return s.holdsWork }); i >= 0 {
		a.Printf("lonca session resume %s takes up the work of %s, and lonca session discard %[1]s deletes it",
			done.Kept[i].Session, done.Kept[i].Agent)
	}
}

func (a *app) sessionDiscardCommand() *cobra.Command {
	var consent console.Consent
	cmd := &cobra.Command{
		Use:     "discard ID...",
		Short:   "Revoke sessions and delete their workspaces, with any work that is not pushed",
		Example: "  lonca session discard cart",
		Args:    cobra.MinimumNArgs(1),
		RunE:    func(_ *cobra.Command, args []string) error { return a.discard(args, consent) },
	}
	consent.AddFlags(cmd)
	return cmd
}

func (a *app) discard(names []string, consent console.Consent) error {
	c, records, err := a.findRecords(names)
	if err != nil {
		return err
	}
	entries, err := roster.Describe(a.Ctx, c, records...)
	if err != nil {
		return err
	}
	var toRevoke []oplog.SessionID
	for i := range entries {
		e := &entries[i]
		e.Inspect(a.Ctx)
		a.Notef("to delete: %s; %s", e.Workspace, cmp.Or(whyKept(*e), "it holds nothing of its own"))
		if e.Ended == "" || len(e.Open()) > 0 {
			toRevoke = append(toRevoke, e.ID)
		}
	}
	if consent.DryRun {
		return console.Report(a.Console, entries, func() { a.Printf("dry run: nothing was deleted") })
	}
	if err := a.Insist(consent, "Delete for good?"); err != nil {
		return err
	}
	if err := a.signRevocation(c, toRevoke); err != nil {
		return err
	}
	if err := stopAll(a.Ctx, nil, records); err != nil {
		return err
	}
	for _, e := range entries {
		if commit, landed := e.Landed(); landed && e.Record.Task.Key != "" {
			err = errors.Join(err, e.Record.MarkLanded(commit))
		}
		err = errors.Join(err, e.Record.Remove())
	}
	if err != nil {
		return fault.Failf("delete: %w", err)
	}
	return console.Report(a.Console, entries, func() { a.Printf("deleted %s", text.Count(len(entries), "workspace")) })
}
