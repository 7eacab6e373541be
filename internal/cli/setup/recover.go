package setup

import (
	"context"
	"path/filepath"

	"lonca.dev/lonca/internal/base/fault"
	"lonca.dev/lonca/internal/base/text"
	"lonca.dev/lonca/internal/client"
	"lonca.dev/lonca/internal/client/roster"
	"lonca.dev/lonca/internal/client/workspace"
	"lonca.dev/lonca/internal/wire"
)

// Recover returns the record that name means, for Resume. A restored home has none, and makes one from the log.
// That has the workspace's token, so that Furnish ties the workspace to this home and saves the record.
func Recover(ctx context.Context, c *client.Client, name string) (roster.Record, error) {
	record, missing := roster.For(c).Find(name)
	if missing == nil {
		if s := sessionIn(record); s != nil && s.Home != c.Home {
			record.Token = s.Token
		}
		return record, nil
	}
	if !fault.HasCode(missing, roster.CodeNoRecord) {
		return record, missing
	}
	session, err := client.Call(ctx, c, wire.FindSession, wire.SessionParams{Name: name})
	if err != nil {
		return record, fault.From(missing).Hintf("lonca session list lists them, and lonca session start makes another")
	}
	if session.Parent != "" { // an agent has chosen its places
		return record, fault.From(missing).Hintf("it is a sub-session: in its workspace, set LONCA_HOME=%s",
			text.Quote(string(c.Home)))
	}
	places, err := client.Call(ctx, c, wire.GetPlaces, wire.SessionRef{Session: session.ID})
	if err != nil {
		return record, err
	}
	record = roster.Record{
		Roster: roster.For(c), ID: session.ID, Agent: session.Agent,
		Workspace: places.Workspace, Scratch: places.Scratch,
	}
	if s := sessionIn(record); s != nil {
		record.Token = s.Token
	}
	return record, nil
}

// sessionIn returns what the workspace of a record knows, or nil if it is not that session's.
func sessionIn(record roster.Record) *workspace.Session {
	s, _ := workspace.ReadSession(filepath.Join(record.Workspace, ".git")) // Resume says that it is gone
	if s == nil || s.ID() != record.ID {
		return nil
	}
	return s
}
