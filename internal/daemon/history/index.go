// Package history answers questions about a log at the cost of their answers,
// and not of the log's length. It holds only what the log makes public.
package history

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"lonca.dev/lonca/internal/base/recent"
	"lonca.dev/lonca/internal/git/object"
	"lonca.dev/lonca/internal/oplog"
)

// Index says which blocks of a log hold what. It is safe for concurrent use.
type Index struct {
	objects object.Reader
	// logTip returns the log's last commit.
	logTip func() (object.ID, error)

	// updating is held by the only writer of the fields below.
	updating sync.Mutex
	file     cacheFile

	mu sync.RWMutex
	tables

	blamed  *recent.Cache[fileAt, blamed]
	decoded *recent.Cache[place, decoded]
}

// tables only ever grow at their ends, so a slice taken from them stays valid.
type tables struct {
	head   oplog.Head
	blocks []block
	// postings are positions in blocks.
	postings map[Key][]int32
	sessions map[oplog.SessionID]Session
	pushes   []Push
	// changes are positions in pushes, and so is landed, by the commit that each landed as.
	changes  map[oplog.ChangeID]int
	landed   map[object.ID]int
	landings map[oplog.Path][]Landing
	// order has the positions in pushes of those that have landed, in the order that they did.
	order []int
}

func newTables() tables {
	return tables{
		postings: make(map[Key][]int32), sessions: make(map[oplog.SessionID]Session),
		changes: make(map[oplog.ChangeID]int), landed: make(map[object.ID]int),
		landings: make(map[oplog.Path][]Landing),
	}
}

// block is a block of the log, with the position and time of its last entry.
type block struct {
	id   object.ID
	last oplog.Seq
	time oplog.Time
}

// Session is a session that the entry Seq started.
type Session struct {
	ID    oplog.SessionID
	Seq   oplog.Seq
	Agent string
	// Parent is the session that delegated to it, if one did.
	Parent oplog.SessionID `json:",omitempty"`
}

// Push is a proposal, whether or not it was denied.
type Push struct {
	oplog.ChangeRef
	Seq     oplog.Seq
	Time    oplog.Time
	Session oplog.SessionID `json:",omitempty"`
	Target  string          `json:",omitempty"`
	// Author is the agent or the person.
	Author string
	// Landed is its commit on trunk, whose first parent is Onto.
	Landed, Onto object.ID `json:",omitzero"`
}

// Landing is a commit of trunk, which changed Paths from the commit Onto.
type Landing struct {
	Seq          oplog.Seq
	Change       oplog.ChangeID
	Commit, Onto object.ID
	Paths        []oplog.Path
}

// summary is what one block adds to the index.
type summary struct {
	ID, Previous object.ID
	Head         oplog.Head
	Time         oplog.Time
	Keys         []Key
	Sessions     []Session `json:",omitempty"`
	Pushes       []Push    `json:",omitempty"`
	Landings     []Landing `json:",omitempty"`
}

// NewIndex returns an index that is empty until the first Update. It keeps a
// cache in the file at path, whose loss costs one slow Update.
func NewIndex(objects object.Reader, logTip func() (object.ID, error), path string) *Index {
	return &Index{
		objects: objects, logTip: logTip, file: cacheFile{path: path}, tables: newTables(),
		blamed:  recent.New[fileAt](4<<20, blamed.size),
		decoded: recent.New[place](24<<20, decoded.size),
	}
}

var errStale = errors.New("the index is not of this log")

// KeepUp bounds how much of the log a question has to index first, until ctx ends.
func (x *Index) KeepUp(ctx context.Context, log *slog.Logger) {
	ticker := time.NewTicker(time.Minute)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		if err := x.Update(); err != nil {
			log.Warn("index the log", "err", err)
		}
	}
}

// Update returns once the index holds every entry so far.
func (x *Index) Update() error {
	x.updating.Lock()
	defer x.updating.Unlock()
	tip, err := x.logTip()
	if err != nil {
		return err
	}
	if len(x.blocks) == 0 {
		for s := range x.file.load() {
			x.addSubjects(s)
			x.addBlock(s)
		}
	}
	defer x.file.flush()
	err = x.extend(tip)
	if errors.Is(err, errStale) {
		x.reset()
		err = x.extend(tip)
	}
	if err != nil {
		x.reset() // part of a block may have been added
	}
	return err
}

func (x *Index) reset() {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.tables = newTables()
	x.file.discard()
}

func (x *Index) tip() object.ID {
	if len(x.blocks) == 0 {
		return object.ID{}
	}
	return x.blocks[len(x.blocks)-1].id
}

func (x *Index) extend(tip object.ID) error {
	if x.tip() == tip {
		return nil
	}
	for b, err := range oplog.Forward(x.objects, tip, x.head.Seq) {
		if err != nil {
			return err
		}
		if b.Previous != x.tip() {
			return errStale
		}
		s, err := x.summarise(b)
		if err != nil {
			return fmt.Errorf("index entries %d to %d: %w", b.First(), b.Head.Seq, err)
		}
		x.addBlock(s)
		x.file.append(s)
	}
	if x.tip() != tip {
		return errStale
	}
	return nil
}

// summarise adds the sessions, pushes and landings of b as it meets them, since later entries name them.
func (x *Index) summarise(b oplog.Decoded) (summary, error) {
	s := summary{ID: b.ID, Previous: b.Previous, Head: x.head}
	for i, e := range b.Entries {
		s.Head = s.Head.Next(b.Lines[i])
		s.Time = e.Time // the block's own time is in whole seconds
		added, err := x.subjectsOf(e, s.Head)
		if err != nil {
			return s, err
		}
		x.addSubjects(added)
		s.Sessions = append(s.Sessions, added.Sessions...)
		s.Pushes = append(s.Pushes, added.Pushes...)
		s.Landings = append(s.Landings, added.Landings...)
		s.Keys = append(s.Keys, x.record(e).keys()...)
	}
	slices.Sort(s.Keys)
	s.Keys = slices.Compact(s.Keys)
	return s, b.Malformed
}

// subjectsOf returns the sessions, pushes and landings that begin with e, which leads to head.
func (x *Index) subjectsOf(e *oplog.Entry, head oplog.Head) (s summary, err error) {
	if op, ok := e.Op.(*oplog.Propose); ok {
		author := op.Author(e.By)
		s.Pushes = []Push{{
			ChangeRef: oplog.ChangeRef{ID: oplog.ChangeAt(head), Commit: op.Commit}, Seq: e.Seq, Time: e.Time,
			Target: op.Target, Session: author.Session, Author: x.sessions[author.Session].Agent + author.Person,
		}}
	}
	if e.Decision.Verdict == oplog.Deny {
		return s, nil
	}
	for _, n := range Fields[oplog.NewSession](e.Op) {
		s.Sessions = append(s.Sessions,
			Session{ID: oplog.SessionOf(n.Token), Seq: e.Seq, Agent: n.Agent, Parent: e.By.Session})
	}
	s.Landings, err = landingsOf(x.objects, e)
	return s, err
}

func landingsOf(objects object.Reader, e *oplog.Entry) ([]Landing, error) {
	var landings []Landing
	for _, m := range oplog.LandedBy(e.Op) {
		before, err := object.TreeOf(objects, m.Onto)
		if err != nil {
			return nil, err
		}
		deltas, err := object.Diff(objects, before, m.Tree, object.MaxVisited)
		if err != nil {
			return nil, err
		}
		l := Landing{Seq: e.Seq, Change: m.Change, Commit: m.Commit, Onto: m.Onto}
		for _, d := range deltas {
			l.Paths = append(l.Paths, oplog.PathOf(d.Path))
		}
		landings = append(landings, l)
	}
	return landings, nil
}

func (x *Index) addSubjects(s summary) {
	x.mu.Lock()
	defer x.mu.Unlock()
	for _, session := range s.Sessions {
		x.sessions[session.ID] = session
	}
	for _, p := range s.Pushes {
		x.changes[p.ID] = len(x.pushes)
		x.pushes = append(x.pushes, p)
	}
	for _, l := range s.Landings {
		if i, ok := x.changes[l.Change]; ok {
			if !x.pushes[i].Landed.IsZero() { // an upstream has dropped it, and taken it again
				x.order = slices.DeleteFunc(x.order, func(earlier int) bool { return earlier == i })
			}
			x.order = append(x.order, i)
			x.pushes[i].Landed = l.Commit
			x.pushes[i].Onto = l.Onto
			x.landed[l.Commit] = i
		}
		for _, path := range l.Paths {
			x.landings[path] = append(x.landings[path], l)
		}
	}
}

func (x *Index) addBlock(s summary) {
	x.mu.Lock()
	defer x.mu.Unlock()
	for _, key := range s.Keys {
		x.postings[key] = append(x.postings[key], int32(len(x.blocks)))
	}
	x.head = s.Head
	x.blocks = append(x.blocks, block{id: s.ID, last: s.Head.Seq, time: s.Time})
}
