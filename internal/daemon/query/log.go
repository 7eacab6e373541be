package query

import (
	"cmp"
	"context"
	"encoding/json"
	"time"

	"lonca.dev/lonca/internal/daemon/gate"
	"lonca.dev/lonca/internal/daemon/history"
	"lonca.dev/lonca/internal/git/object"
	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/internal/wire"
	"lonca.dev/lonca/policy"
)

// Entries returns the entries that p selects.
func (svc *Service) Entries(ctx context.Context, c gate.Caller, p wire.LogParams) (wire.Log, error) {
	// Routine entries wake no one, so they are polled for. A short wait lets each call be admitted afresh.
	const poll, patience = 250 * time.Millisecond, 2 * time.Second
	if err := svc.history.Update(); err != nil {
		return wire.Log{}, err
	}
	q, err := svc.query(p)
	if err != nil {
		return wire.Log{}, err
	}
	deadline := time.Now().Add(patience)
	for {
		changed := svc.ledger.Changed()
		page, err := svc.logPage(c, q, p)
		if err != nil || len(page.Entries) > 0 || !q.Forward || time.Now().After(deadline) {
			return page, err
		}
		q.After = page.Next
		select {
		case <-ctx.Done():
			return page, nil
		case <-changed:
		case <-time.After(poll):
		}
		if err := svc.history.Update(); err != nil {
			return wire.Log{}, err
		}
	}
}

func (svc *Service) logPage(c gate.Caller, q history.Query, p wire.LogParams) (wire.Log, error) {
	limit := min(max(p.Limit, 1), wire.MaxLogPage)
	page := wire.Log{Next: svc.history.Head()}
	if q.Before == 0 || q.Before > page.Next {
		q.Before = page.Next + 1
	}
	records, err := svc.history.Take(q, limit)
	if q.Forward && len(records) == limit {
		page.Next = records[limit-1].Seq
	}
	describe := svc.describeEntry
	if p.Brief {
		describe = svc.describeBriefly
	}
	page.Entries = make([]wire.Entry, len(records))
	for i, record := range records {
		page.Entries[i] = describe(c, record)
	}
	return page, err
}

func (svc *Service) query(p wire.LogParams) (history.Query, error) {
	q := history.Query{After: p.After, Before: p.Before, Forward: p.After > 0}
	if !p.Since.IsZero() {
		q.Since = oplog.TimeOf(p.Since)
	}
	want := func(wanted bool, key history.Key) {
		if wanted {
			q.Keys = append(q.Keys, key)
		}
	}
	want(p.Kind != "", history.OfKind(p.Kind))
	want(p.Verdict != "", history.OfVerdict(p.Verdict))
	want(p.Who != "", history.OfName(p.Who))
	want(p.Path != "", history.OfPath(p.Path))
	want(p.Notable, history.Notable)
	if p.Branch != "" {
		on, err := svc.gate.FindBranch(gate.Caller{}, p.Branch)
		if err != nil {
			return q, err
		}
		want(true, history.OfBranch(on.Target))
	}
	if p.Session != "" {
		id, err := svc.history.FindSession(p.Session)
		if err != nil {
			return q, err
		}
		want(true, history.OfSession(id))
	}
	if p.Change != "" {
		push, err := svc.findPush(string(p.Change))
		if err != nil {
			return q, err
		}
		want(true, history.OfChange(push.ID))
	}
	return q, nil
}

func (svc *Service) describeEntries(c gate.Caller, records []history.Record) []wire.Entry {
	entries := make([]wire.Entry, len(records))
	for i, record := range records {
		entries[i] = svc.describeEntry(c, record)
	}
	return entries
}

func (svc *Service) describeEntry(c gate.Caller, record history.Record) wire.Entry {
	e := svc.describeBriefly(c, record)
	e.Op, _ = json.Marshal(record.Op) // it was read from JSON
	return e
}

func (svc *Service) describeBriefly(c gate.Caller, record history.Record) wire.Entry {
	e := wire.Entry{
		Seq: record.Seq, Time: record.Time.UTC(), Kind: record.Op.Kind(), Decision: record.Decision,
		Session: record.By.Session, Agent: record.Agent, Person: record.By.Person, Door: record.By.Door,
		Summary: record.Summary(svc.reader(c, record)),
	}
	for _, p := range record.Pushes {
		e.Changes = append(e.Changes, p.ID)
	}
	if c.Owns(record.Owner()) {
		e.Notes = svc.gate.RenderNotes(c, svc.ledger.Notes(record.Seq, record.Decision))
	}
	return e
}

// reader returns what gives c the payloads of an entry, if c may see them.
func (svc *Service) reader(c gate.Caller, record history.Record) func(oplog.Digest) string {
	return func(d oplog.Digest) string {
		if !c.Owns(record.Owner()) {
			return ""
		}
		return svc.ledger.Text(record.Private(d))
	}
}

// Blame returns who last changed each symbol of a file on a gated branch.
func (svc *Service) Blame(ctx context.Context, c gate.Caller, p wire.BlameParams) (wire.Blame, error) {
	on, err := svc.gate.FindBranch(c, p.Branch)
	if err != nil {
		return nil, err
	}
	branch := history.Branch{Name: cmp.Or(on.Target, "trunk")}
	var several bool
	err = svc.ledger.View(func(s *policy.State) {
		branch.Tip = s.Branch(on.Target).Tip
		branch.Seq = s.Head.Seq
		several = len(s.Branches) > 1
	})
	if err != nil {
		return nil, err
	}
	if err := svc.history.Update(); err != nil {
		return nil, err
	}
	branch.Has = func(id object.ID) (bool, error) {
		if ctx.Err() != nil { // it is asked before each version is read
			return false, context.Cause(ctx)
		}
		if !several {
			return true, nil
		}
		return svc.gate.HasLanded(on.Target, branch.Tip, id)
	}
	return svc.history.Blame(svc.gate.Outlines, branch, p.Path)
}

// Stats counts what has happened in a period.
func (svc *Service) Stats(ctx context.Context, c gate.Caller, p wire.StatsParams) (wire.Stats, error) {
	q, err := svc.query(wire.LogParams{Since: p.Since})
	if err == nil {
		err = svc.history.Update()
	}
	if err != nil {
		return wire.Stats{}, err
	}
	if c.Person == "" {
		return svc.history.Stats(ctx, q.Since, func(oplog.Private) string { return "" })
	}
	return svc.history.Stats(ctx, q.Since, svc.ledger.Text)
}
