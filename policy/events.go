package policy

import (
	"maps"
	"slices"

	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/policy/lease"
)

// What a session's inbox keeps: its latest events, and the first symbols of each.
const (
	maxEvents       = 256
	maxEventSymbols = 20
)

// EventKind is what an event is about.
type EventKind string

// The kinds of event, with the fields that each sets.
const (
	// EventChange: the session's Change has ended in Status.
	EventChange EventKind = "change"
	// EventReserved: Symbols, which it waited for, are its own until Until.
	EventReserved EventKind = "reserved"
	// EventWanted: From has an Interest in its Symbols, for Text, and gets them by Until.
	EventWanted EventKind = "wanted"
	// EventNegotiation: From made a Move on Symbols over an Interest, and said Text.
	EventNegotiation EventKind = "negotiation"
	// EventLeaseLost: its leases on Symbols have ended, for Cause.
	EventLeaseLost EventKind = "lease_lost"
	// EventInterestLapsed: it no longer waits for Symbols.
	EventInterestLapsed EventKind = "interest_lapsed"
	// EventSignature: Change, which is Agent's, has altered how Symbols are called, and what it holds mentions them.
	EventSignature EventKind = "signature"
	// EventCompany: From also works in Symbols, for Text or else its Task, and in Change if it has pushed.
	EventCompany EventKind = "company"
	// EventSubsession: its child From has ended, for Cause.
	EventSubsession EventKind = "subsession_ended"
	// EventFeedback: the pull request of its Change has comments or failed checks, which are in Detail.
	EventFeedback EventKind = "feedback"
	// EventRejected: the person Agent has rejected Change, of an earlier session of its agent's, as Detail says.
	EventRejected EventKind = "rejected_earlier"
)

// The causes of EventLeaseLost.
const (
	LostToTime    = "expired"
	LostToSilence = "silent"
	LostToWaiter  = "wanted"
)

// Event is something that a session is told. It is never modified once told.
type Event struct {
	// Cursor counts the session's events from 1. Time is that of the entry that caused it.
	Cursor uint64
	Time   oplog.Time
	Kind   EventKind
	// From is the other session that it concerns, and Agent that session's.
	From  oplog.SessionID `json:",omitempty"`
	Agent string          `json:",omitempty"`
	// Text and Task are From's own.
	Text oplog.Private `json:",omitzero"`
	Task string        `json:",omitempty"`
	// Detail is for the session to read whole.
	Detail oplog.Private `json:",omitzero"`
	// More is how many were left out of Symbols.
	Symbols  []oplog.Symbol `json:",omitempty"`
	More     int            `json:",omitempty"`
	Change   oplog.ChangeID `json:",omitempty"`
	Status   oplog.Status   `json:",omitempty"`
	Interest oplog.Seq      `json:",omitempty"`
	Move     oplog.Move     `json:",omitempty"`
	Until    oplog.Time     `json:",omitempty"`
	Cause    string         `json:",omitempty"`
}

// Inbox is a session's latest events.
type Inbox struct {
	// Cursor is that of the last of them, and Read that of the last that its agent has been given.
	Cursor uint64
	Read   uint64
	Events []Event
}

// After returns a copy of the events past cursor, oldest first, and how many more are no longer kept.
func (in *Inbox) After(cursor uint64) (events []Event, missed uint64) {
	unread := in.Cursor - min(cursor, in.Cursor)
	kept := min(unread, uint64(len(in.Events)))
	return slices.Clone(keepLast(in.Events, int(kept))), unread - kept
}

// tell gives e to a session, if that is live or can be revived. It sets Cursor, Time, Agent and More.
func (s *State) tell(to oplog.SessionID, e Event) {
	session := s.Sessions[to]
	if session == nil || session.Ended != "" && (session.Ended != Expired || s.Format < 2) {
		return
	}
	if from := s.Sessions[e.From]; from != nil {
		e.Agent = from.Agent
	}
	kept := min(len(e.Symbols), maxEventSymbols)
	e.More = len(e.Symbols) - kept
	e.Symbols = slices.Clone(e.Symbols[:kept])
	in := &session.Inbox
	in.Cursor++
	e.Cursor = in.Cursor
	e.Time = s.Time
	in.Events = keepLast(append(in.Events, e), maxEvents)
}

// tellHolders gives e once to each session that holds any of the leases. If
// e names no symbols, each is told of its own.
func (s *State) tellHolders(leases []*lease.Lease, e Event) {
	for _, held := range bySessions(leases) {
		told := e
		if told.Symbols == nil {
			told.Symbols = symbolsOf(held)
		}
		s.tell(held[0].Session, told)
	}
}

// tellCallers warns those who hold code that mentions what c has altered the signature of, renamed or removed.
func (s *State) tellCallers(c *Change) {
	altered := make(map[oplog.SessionID][]oplog.Symbol)
	for _, caller := range c.Facts.Callers {
		for _, l := range s.Branch(c.Target).Leases.Overlapping(&lease.Lease{Symbol: caller.Symbol}) {
			altered[l.Session] = append(altered[l.Session], caller.Of)
		}
	}
	delete(altered, c.Session)
	for _, holder := range slices.Sorted(maps.Keys(altered)) {
		s.tell(holder, Event{
			Kind:    EventSignature,
			Change:  c.ID,
			From:    c.Session,
			Agent:   c.Person,
			Symbols: sortedSet(altered[holder]),
		})
	}
}

func (j *judgement) readEvents(op *oplog.ReadEvents) {
	if in := j.session.Inbox; op.Cursor <= in.Read || op.Cursor > in.Cursor {
		j.deny("bad_cursor", "").sayf("event %d is not an unread one", op.Cursor)
	}
}

func (s *State) readEvents(e *oplog.Entry, op *oplog.ReadEvents) {
	s.Sessions[e.By.Session].Inbox.Read = op.Cursor
}
