// Package policy is Lonca's pure core. A State is a function of the log so
// far, Decide is a function of a State and a request, and Apply advances the
// State by one entry. Nothing here reads a clock, a file, the network or a
// source of randomness, so the auditor reaches every decision that the daemon did.
package policy

import (
	"crypto/ed25519"
	"maps"

	"lonca.dev/lonca/internal/git/object"
	"lonca.dev/lonca/internal/oplog"
)

// State is what the log so far amounts to. It keeps what later decisions
// need, so its size follows the work in hand and not the length of history.
// All of it survives encoding as JSON. It is not safe for concurrent use.
type State struct {
	// Genesis is the hash of the first entry, and names the repository for good.
	Genesis oplog.Digest
	// Import is the commit that trunk started at, if there is one.
	Import object.ID `json:",omitzero"`
	// Head, Time, Format and Engine are those of the last entry.
	Head   oplog.Head
	Time   oplog.Time
	Format int
	Engine int

	Name      string
	DaemonKey ed25519.PublicKey
	Policy    *Policy
	// Restored is whether the repository has ever come back from a copy, which may have lacked its latest landings.
	Restored bool `json:",omitempty"`

	People    map[string]*Person
	Quorum    Quorum
	Anchors   Anchors
	Sessions  map[oplog.SessionID]*Session
	Incidents Incidents
	Doors     Doors
	Mirrors   Mirrors
	Tests     Tests
	Executor  Executor
	// Branches are the gated ones: trunk, and then the others, oldest first.
	Branches []*Branch
	// Interests are in the order in which they are served.
	Interests []*Interest `json:",omitempty"`
	// Finishing are the tasks' sessions that end if their open changes land.
	Finishing []oplog.SessionID `json:",omitempty"`
	// Retired holds what it takes to resume a forgotten session. It grows with those that people have started.
	Retired map[oplog.SessionID]*Session `json:",omitempty"`
	// Changes holds those in Open and Ended, both oldest first.
	Changes map[oplog.ChangeID]*Change
	Open    []oplog.ChangeID
	Ended   []oplog.ChangeID
	// Topics are the branches that changes have been pushed to, oldest first.
	Topics []*Topic `json:",omitempty"`
	// Unwanted are the changes that people have rejected or redacted, oldest first.
	Unwanted []*Unwanted `json:",omitempty"`
	// Unanswered are the rejections that agents have not pushed since, oldest first.
	Unanswered []Rejection `json:",omitempty"`
	// CheckResults is the latest checks, oldest first.
	CheckResults []CheckResult
	// Deadline is no later than the first thing that will expire, or zero if nothing will.
	Deadline oplog.Time
}

// NewState returns the state before the first entry.
func NewState() *State {
	return &State{
		Branches: []*Branch{{}},
		People:   make(map[string]*Person),
		Sessions: make(map[oplog.SessionID]*Session),
		Changes:  make(map[oplog.ChangeID]*Change),
	}
}

// Refs returns where the log puts each ref other than its own. A zero ID is a ref that must not exist.
func (s *State) Refs() map[string]object.ID {
	refs := map[string]object.ID{oplog.PolicyRef: s.Policy.Commit}
	for _, b := range s.Branches {
		refs[b.Ref()] = b.Tip
	}
	maps.Copy(refs, s.Doors.Tags)
	return refs
}

// Apply advances s by e, whose encoding is line. The decision in e must be
// the one that Decide gives.
func (s *State) Apply(e *oplog.Entry, line []byte) {
	s.Head = s.Head.Next(line)
	s.Time = e.Time
	s.Format = e.Format
	s.Engine = e.Engine
	s.countOperation(e)
	r := rulebook[e.Op.Kind()]
	if e.Decision.Verdict != oplog.Deny || r.always {
		r.apply(s, e)
		s.settleFinishing()
	}
	if !r.routine {
		s.Anchors.spend(e.By)
		s.Anchors.add(e, s.Head)
	}
}
