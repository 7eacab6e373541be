package cli

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"lonca.dev/lonca/internal/base/fault"
	"lonca.dev/lonca/internal/base/text"
	"lonca.dev/lonca/internal/cli/console"
	"lonca.dev/lonca/internal/cli/setup"
	"lonca.dev/lonca/internal/client"
	"lonca.dev/lonca/internal/client/box"
	"lonca.dev/lonca/internal/client/roster"
	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/sandbox"
)

func (a *app) sessionResumeCommand() *cobra.Command {
	var r runFlags
	cmd := &cobra.Command{
		Use:   "resume ID [-- COMMAND...]",
		Short: "Take up the workspace of a session that has ended, however long ago, and run a command there",
		Long: "Take up the workspace of a session that has expired, finished or been revoked, with the same rights.\n" +
			"Its work stays as tainted as it was. A session that is live is left as it is.\n" +
			"After a restore, this also ties the workspace to the new LONCA_HOME.",
		Example: "  lonca session resume cart -- claude --continue\n  lonca session resume 3f9a -- git push",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 1 && cmd.ArgsLenAtDash() != 1 {
				return fault.Failf("name one session, and give the command after --").
					Hintf("lonca session resume %s -- COMMAND", text.Quote(args[0]))
			}
			r.box.Command = args[1:]
			return a.resume(args[0], r)
		},
	}
	cmd.Flags().Var((*console.SpanFlag)(&r.session.TTL), "ttl", "how long it lasts, as in 90m (default: sessions.ttl)")
	r.backgroundFlags(cmd.Flags())
	r.boxFlags(cmd.Flags())
	return cmd
}

func (a *app) resume(name string, r runFlags) error {
	c, err := a.personFor(oplog.SessionID(name))
	if err != nil {
		return err
	}
	c.Start = true
	found, err := setup.Recover(a.Ctx, c, name)
	if err != nil {
		return err
	}
	e, err := roster.Look(a.Ctx, c, found)
	if err != nil {
		return err
	}
	r.box.Mode = sandbox.Closed
	if e.Launch.Confined {
		r.box.Mode = sandbox.Open
	}
	if err := r.checkBox(); err != nil {
		return err
	}
	record, err := a.takeUp(c, e, r.session)
	if err != nil {
		return err
	}
	inBox := e.Launch.Isolated || e.Launch.Confined
	if len(r.box.Command) > 0 && inBox {
		r.box.Session = record.ID
		return a.runSession(c, r)
	}
	if len(r.box.Command) > 0 {
		a.Notef("the command was not run, since this session has never had a box")
	}
	return console.Report(a.Console, setup.SessionOf(record), func() {
		a.Printf("session %s of %s is live in %s", record.ID, record.Agent, record.Workspace)
		if inBox {
			a.Printf("to run its agent: lonca run --session %s -- COMMAND", nameFor(record))
		}
	})
}

// takeUp returns the record of e with a live session and a workspace. What o leaves out stays as it was.
func (a *app) takeUp(c *client.Client, e roster.Entry, o setup.SessionOptions) (roster.Record, error) {
	record, err := setup.Resume(a.Ctx, c, e, o)
	switch {
	case err != nil:
	case record.ID != e.ID:
		a.Notef("session %s of %s takes over from %s, in %s", record.ID, e.Agent, e.ID, e.Workspace)
		if n := len(e.Open()); n > 0 {
			a.Notef("what that one had pushed is cancelled; the commits are still there, for the next push")
		}
	case e.Ended != "":
		a.Notef("session %s of %s had %s, and goes on in %s", e.ID, e.Agent, e.Ended, e.Workspace)
	}
	return record, err
}

// prepareAgain is box.Prepare for a session that may have ended. A revoked one takes
// a command of its own, or a script that runs its agent in a loop would undo that.
func (a *app) prepareAgain(c *client.Client, r runFlags) (*box.Agent, error) {
	b, refusal := box.PrepareAgent(a.Ctx, c, r.box)
	if refusal == nil || r.explain {
		return b, refusal
	}
	record, err := roster.For(c).Find(string(r.box.Session))
	if err != nil {
		return nil, refusal
	}
	e, err := roster.Look(a.Ctx, c, record)
	if err != nil {
		return nil, refusal
	}
	if e.Ended == string(roster.Revoked) {
		return nil, fault.Refusef("session %s of %s is revoked", e.ID, e.Agent).
			Hintf("to take up its workspace: lonca session resume %s -- COMMAND", e.ID)
	}
	if e.Ended != "" && !e.Launch.Isolated && !e.Launch.Confined {
		return nil, refusal
	}
	if record, err = a.takeUp(c, e, setup.SessionOptions{}); err != nil {
		return nil, err
	}
	r.box.Session = record.ID
	return box.PrepareAgent(a.Ctx, c, r.box)
}

// claimEarlier returns the latest workspace of the agent, if running it again means to go on there: its session
// is live, or has ended by itself with work that has not landed. Without one the hold is nil.
func (a *app) claimEarlier(c *client.Client, r runFlags) (roster.Entry, *roster.Hold, error) {
	o := r.session
	for _, record := range slices.Backward(roster.For(c).All()) {
		if r.fresh || record.Agent != o.Agent || !record.HasWorkspace() || !isAt(record, o.Places) {
			continue
		}
		e, err := roster.Look(a.Ctx, c, record)
		if err != nil {
			return e, nil, err
		}
		holdsWork := e.Unpushed.Any() || len(e.Open()) > 0
		switch {
		case e.Launch.Isolated == r.confine || e.Launch.Confined != r.confine || !isOnBranch(e, o):
			continue
		case e.Ended == string(roster.Revoked) && e.Unpushed.Any():
			a.Notef("the revoked session %s of %s holds unpushed work (%s); see lonca session resume --help",
				e.ID, e.Agent, e.Unpushed)
			continue
		case e.Ended != "" && !holdsWork:
			continue
		}
		hold, err := record.Presence().Claim()
		if hold != nil || err != nil {
			return e, hold, err
		}
		if !hasScope(o) {
			return e, nil, errRunning(record)
		}
		a.Notef("%s is running in session %s, so this is another; tell them apart by their ids", e.Agent, e.ID)
	}
	return roster.Entry{}, nil, nil
}

func hasScope(o setup.SessionOptions) bool {
	return len(o.Capability.Paths)+len(o.Capability.Symbols) > 0
}

func isOnBranch(e roster.Entry, o setup.SessionOptions) bool { return e.Target == o.Capability.Target }

// isAt reports whether the record has the places that were asked for, if any were.
func isAt(record roster.Record, asked oplog.Places) bool {
	dir, _ := filepath.Abs(cmp.Or(asked.Workspace, record.Workspace)) // what has no path is elsewhere
	return dir == record.Workspace
}

// reportUnpushed says, as a run ends, what its agent has left that exists nowhere else.
func (a *app) reportUnpushed(c *client.Client, record roster.Record) {
	c.Start = false
	entries, err := roster.Describe(context.WithoutCancel(a.Ctx), c, record)
	e := roster.Entry{Record: record} // without the daemon, what waits counts as unpushed
	if err == nil {
		e = entries[0]
	}
	e.Inspect(context.WithoutCancel(a.Ctx))
	if !e.Unpushed.Any() {
		return
	}
	a.Notef("%s has work that is not pushed (%s) in %s", record.Agent, e.Unpushed, record.Workspace)
	a.Notef("to go on with it, now or at any time: lonca session resume %s -- COMMAND", record.ID)
}
