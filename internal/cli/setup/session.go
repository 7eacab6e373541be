package setup

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"lonca.dev/lonca/internal/base/disk"
	"lonca.dev/lonca/internal/base/fault"
	"lonca.dev/lonca/internal/base/glob"
	"lonca.dev/lonca/internal/client"
	"lonca.dev/lonca/internal/client/roster"
	"lonca.dev/lonca/internal/client/workspace"
	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/internal/wire"
)

// SessionOptions is a session to start.
type SessionOptions struct {
	Agent      string
	Task       string
	Capability oplog.Capability
	// TTL of zero means the policy's.
	TTL    time.Duration
	Launch oplog.Launch
	// Places may be relative. Without a workspace, the session gets one in the home.
	Places oplog.Places
	// Box, if set, makes them the sessions of tasks.
	Box *oplog.TaskBox
}

// Session is a session that has been started, with its workspace ready.
type Session struct {
	ID        oplog.SessionID `json:"id"`
	Agent     string          `json:"agent"`
	Repo      string          `json:"repo"`
	Workspace string          `json:"workspace"`
	Scratch   []string        `json:"scratch,omitempty"`
}

// SessionOf returns the session of a record.
func SessionOf(r roster.Record) Session {
	return Session{ID: r.ID, Agent: r.Agent, Repo: r.Roster.Repo, Workspace: r.Workspace, Scratch: r.Scratch}
}

// StartSession starts a session and makes its workspace. If that fails, it
// revokes the session again. If c is itself a session, the new one is its sub-session.
func StartSession(ctx context.Context, c *client.Client, o SessionOptions) (Session, error) {
	started, err := start(ctx, c, o, []Newcomer{{Agent: o.Agent, Places: o.Places}})
	if err != nil {
		return Session{}, err
	}
	return started[0], nil
}

// StartSessions is StartSession for count agents, in one operation. Their
// names are numbered, and their workspaces lie under the one in o.
func StartSessions(ctx context.Context, c *client.Client, o SessionOptions, count int) ([]Session, error) {
	const most = 200
	if count < 1 || count > most {
		return nil, fault.Refusef("cannot start %d sessions at once", count).Hintf("give a count from 1 to %d", most)
	}
	newcomers := make([]Newcomer, count)
	for i := range newcomers {
		n := Newcomer{Agent: fmt.Sprintf("%s-%d", o.Agent, i+1), Places: o.Places}
		if n.Places.Workspace != "" {
			n.Places.Workspace = filepath.Join(n.Places.Workspace, n.Agent)
		}
		newcomers[i] = n
	}
	return start(ctx, c, o, newcomers)
}

// Newcomer is a session on its way.
type Newcomer struct {
	Agent  string
	Places oplog.Places
	// Paths, if set, take the place of those that all have.
	Paths glob.List
	// Earlier, if set, is the record of the workspace that it takes up.
	Earlier roster.Record
	Task    roster.Task
}

// Target gives the branch in o the name that the log has for it, and returns the repository as it is seen from there.
func Target(ctx context.Context, c *client.Client, o *SessionOptions) (wire.Repo, error) {
	repo, err := client.Call(ctx, c, wire.Describe, wire.None{})
	if o.Capability.Target == repo.Branch { // the log has no name for trunk
		o.Capability.Target = repo.Target
	}
	if o.Capability.Target != "" {
		repo.Target = o.Capability.Target
		repo.Branch = repo.Target
	}
	return repo, err
}

func start(ctx context.Context, c *client.Client, o SessionOptions, newcomers []Newcomer) ([]Session, error) {
	if err := oplog.CheckName("agent", o.Agent); err != nil {
		return nil, fault.Refusef("%w", err)
	}
	repo, err := Target(ctx, c, &o)
	if err != nil {
		return nil, err
	}
	if !c.IsPerson() {
		parent, err := client.Call(ctx, c, wire.FindSession, wire.SessionParams{})
		if err != nil {
			return nil, err
		}
		if o.Launch.Harness != "" && o.Launch.Harness != parent.Launch.Harness {
			return nil, fault.Refusef("a sub-session has its parent's harness").Hintf("leave out --harness")
		}
		warnOfIdleRights(c, o.Capability, parent.Capability)
		o.Launch = parent.Launch
		for i := range newcomers {
			newcomers[i].Agent = oplog.SubAgent(parent.Agent, newcomers[i].Agent)
		}
	}
	records, err := authorize(ctx, c, o, newcomers)
	if err != nil {
		return nil, err
	}
	if err := furnish(ctx, c, repo, o.Launch, records); err != nil {
		for _, r := range records {
			_, revokeErr := c.Submit(ctx, &oplog.RevokeSession{Session: r.ID})
			err = errors.Join(err, revokeErr)
		}
		return nil, err
	}
	started := make([]Session, len(records))
	for i, r := range records {
		started[i] = SessionOf(r)
		if c.IsPerson() { // the roster is out of an agent's reach
			err = errors.Join(err, markFurnished(&r))
		}
	}
	return started, err
}

// enrol gives a newcomer its token and its places.
func (n Newcomer) enrol(c *client.Client, scratch []string) (roster.Record, error) {
	r := n.Earlier
	if r.ID != "" {
		r.Earlier = r.Sessions()
	}
	r.Roster = roster.For(c)
	r.Token = oplog.NewToken()
	r.ID = oplog.SessionOf(r.Token.Hash())
	r.Agent = n.Agent
	r.Task = n.Task
	r.Started = time.Now()
	for _, dir := range scratch {
		abs, err := filepath.Abs(dir)
		if err != nil {
			return r, err
		}
		if !slices.Contains(r.Scratch, abs) {
			r.Scratch = append(slices.Clip(r.Scratch), abs)
		}
	}
	if r.Earlier != nil {
		return r, makeScratch(r.Scratch)
	}
	r.Unmade = true
	var err error
	r.Workspace, err = filepath.Abs(cmp.Or(n.Places.Workspace, c.Home.Workspace(c.Repo, r.Agent+"-"+string(r.ID))))
	return r, cmp.Or(err, workspace.CheckFree(r.Workspace))
}

// authorize has the newcomers' sessions logged.
func authorize(ctx context.Context, c *client.Client, o SessionOptions, newcomers []Newcomer) ([]roster.Record, error) {
	records := make([]roster.Record, len(newcomers))
	sessions := make([]oplog.NewSession, len(newcomers))
	payloads := make([]oplog.Payload, len(newcomers))
	for i, n := range newcomers {
		r, err := n.enrol(c, o.Places.Scratch)
		if err != nil {
			return nil, err
		}
		encoded, err := json.Marshal(oplog.Places{Workspace: r.Workspace, Scratch: r.Scratch})
		if err != nil {
			return nil, err
		}
		records[i] = r
		payloads[i] = oplog.NewPayload(encoded)
		sessions[i] = oplog.NewSession{
			Agent: n.Agent, Token: r.Token.Hash(), Places: payloads[i].Digest(), Paths: n.Paths, Resumes: n.Earlier.ID,
		}
	}
	return records, submitStart(ctx, c, o, sessions, payloads)
}

func cleanPaths(patterns glob.List) glob.List {
	cleaned := make(glob.List, len(patterns))
	for i, pattern := range patterns {
		cleaned[i] = glob.Clean(pattern)
	}
	return cleaned
}

func submitStart(
	ctx context.Context, c *client.Client, o SessionOptions, sessions []oplog.NewSession, payloads []oplog.Payload,
) error {
	if err := warnOfIdleLimits(ctx, c, o.Capability); err != nil {
		return err
	}
	capability := o.Capability
	capability.Paths = cleanPaths(capability.Paths)
	ttl := oplog.SecondsOf(o.TTL)
	if c.IsPerson() {
		_, err := c.Submit(ctx, &oplog.StartSessions{
			Sessions:   sessions,
			Task:       o.Task,
			Capability: capability,
			TTL:        ttl,
			Launch:     o.Launch,
			Box:        o.Box,
		}, payloads...)
		return err
	}
	brief, words := oplog.TextPayload(o.Task)
	op := oplog.Delegate{Sessions: sessions, Brief: brief, Capability: capability, TTL: ttl}
	_, err := client.Call(ctx, c, wire.Delegate, wire.DelegateParams{Op: op, Payloads: append(payloads, words...)})
	return err
}

// furnish makes the records' workspaces, a few at a time. If it fails, it leaves their places free again.
func furnish(
	ctx context.Context, c *client.Client, repo wire.Repo, launch oplog.Launch, records []roster.Record,
) (err error) {
	const atOnce = 4
	made := make([]*workspace.Workspace, len(records))
	defer func() {
		for _, w := range made {
			if err != nil && w != nil {
				_ = disk.Empty(w.Root) // err is the one to report
			}
		}
	}()
	var clones errgroup.Group
	clones.SetLimit(atOnce)
	for i, r := range records {
		clones.Go(func() error {
			w, err := workspace.Create(ctx, workspace.Plan{
				Dir: r.Workspace, Session: workspace.Session{Home: c.Home, Repo: c.Repo, Token: r.Token},
				Agent: r.Agent, Branch: repo.Branch, Further: repo.Target != "", Linear: repo.Linear,
			})
			if err == nil { // else the directory may be another command's
				made[i] = w
			}
			return err
		})
	}
	if err := clones.Wait(); err != nil {
		return err
	}
	for i, r := range records {
		if err := equip(ctx, c, made[i], launch, r.Scratch); err != nil {
			return err
		}
	}
	return nil
}
