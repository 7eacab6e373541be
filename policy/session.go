package policy

import (
	"cmp"
	"slices"
	"time"

	"lonca.dev/lonca/internal/oplog"
)

var sessionRules = []rule{
	ruleFor(byPerson, (*judgement).startSessions, (*State).startSessions),
	ruleFor(bySession, (*judgement).delegate, (*State).delegate),
	ruleFor(byPerson, (*judgement).extendSession, (*State).extendSession),
	ruleFor(byPerson|bySession, (*judgement).revokeSession, (*State).revokeSession),
	ruleFor(byDaemon, (*judgement).finishSession, (*State).finishSession),
	ruleFor(bySession, (*judgement).readEvents, (*State).readEvents).asRoutine(),
}

// Session is one agent's authority, for a time.
type Session struct {
	ID oplog.SessionID
	// Parent is the session that started it, if one did.
	Parent   oplog.SessionID   `json:",omitempty"`
	Children []oplog.SessionID `json:",omitempty"`
	Agent    string
	// Task is a person's words, which a sub-session inherits. Brief is its parent's.
	Task        string
	Brief       oplog.Private `json:",omitzero"`
	Token       oplog.Digest
	StartedBy   string
	Started     oplog.Time
	Expires     oplog.Time
	Capability  oplog.Capability
	Launch      oplog.Launch
	Places      oplog.Private
	Observation Observation
	Box         Box `json:",omitzero"`
	// ForTask means that it was started in its box, and ends with its task.
	ForTask bool `json:",omitempty"`
	// KeyBoundBy is the person who last bound an SSH key to it.
	KeyBoundBy string `json:",omitempty"`
	// Ended says how the session ended, and is empty while it lives.
	Ended   Ending
	EndedAt oplog.Time
	// Change is its latest change.
	Change oplog.ChangeID
	// Active is the time of its latest operation. Beating means that silence after it is death.
	Active  oplog.Time
	Beating bool  `json:",omitempty"`
	Inbox   Inbox `json:",omitzero"`
	// Usage is that of the whole tree, and is kept at its root.
	Usage Usage `json:",omitzero"`
}

// Ending is how a session ended.
type Ending string

// The endings.
const (
	Expired Ending = "expired"
	Revoked Ending = "revoked"
	// Finished sessions were those of tasks. Like expired ones, they can be revived.
	Finished Ending = "finished"
)

// SessionWithToken returns the session that token belongs to, live or lately ended, or nil.
func (s *State) SessionWithToken(token oplog.Token) *Session {
	hash := token.Hash()
	if session := s.Sessions[oplog.SessionOf(hash)]; session != nil && session.Token == hash {
		return session
	}
	return nil
}

func (j *judgement) checkSession(id oplog.SessionID) {
	j.session = j.Sessions[id]
	switch {
	case j.session == nil:
		j.deny("unknown_session", "").sayf("there is no session %s", id)
	case j.session.Ended != "":
		j.denyEnded(j.session)
	case j.session.Expires <= j.entry.Time: // only a read can come before the Expire
		j.denyEnded(&Session{ID: id, Ended: Expired, EndedAt: j.session.Expires})
	default:
		j.checkDoor()
	}
}

func (j *judgement) denyEnded(session *Session) {
	j.deny("session_"+string(session.Ended), "").
		sayf("session %s is %s, since %s", session.ID, session.Ended, session.EndedAt).
		hintf("a person takes up its work with lonca session resume %s, or runs lonca session start", session.ID)
}

func (j *judgement) startSessions(op *oplog.StartSessions) {
	const maxTask = 500
	j.checkNewSessions(op.Sessions)
	if len(op.Task) > maxTask {
		j.deny("bad_task", "").sayf("the task is longer than %d bytes", maxTask).
			hintf("name the task here, and give the agent its details in the prompt")
	}
	j.checkCapability(op.Capability)
	j.openBranch(op.Capability.Target)
	j.checkSessionTTL(op.TTL)
	j.checkLaunch(op.Launch)
	j.checkOwnTerms(op)
}

// maxAtOnce is how many sessions one operation starts or revokes.
const maxAtOnce = 1000

func (j *judgement) checkNewSessions(sessions []oplog.NewSession) {
	if n := len(sessions); n < 1 || n > maxAtOnce {
		j.deny("bad_count", "").sayf("start from 1 to %d sessions at once", maxAtOnce)
		return
	}
	seen := make(map[oplog.SessionID]bool)
	for _, s := range sessions {
		j.checkName("agent", s.Agent)
		id := oplog.SessionOf(s.Token)
		if j.Sessions[id] != nil || seen[id] {
			j.deny("duplicate_session", string(id)).sayf("there is already a session %s", id).
				hintf("run the command again")
		}
		// The log shows the hash of a person's token. A session that had it would take over what they ask.
		if j.reader(s.Token) != nil {
			j.deny("bad_token", "").sayf("the session has no token of its own")
		}
		seen[id] = true
	}
}

func (j *judgement) checkSessionTTL(ttl oplog.Seconds) {
	j.checkTTL(ttl, j.Policy.Settings.Sessions.MaxTTL.Duration, "sessions.max_ttl")
}

func (j *judgement) checkTTL(ttl oplog.Seconds, longest time.Duration, setting string) {
	if ttl < 0 || ttl.Duration() > longest {
		n := j.deny("bad_ttl", "").sayf("the time to live must be above zero and at most %s (%s)", longest, setting)
		if ttl > 0 {
			n.hintf("give a shorter one, or have a person run lonca policy set --repo %s %s=%s",
				j.Name, setting, ttl.Duration())
		}
	}
}

// sessionTTL returns how long a session lasts that asked for ttl.
func (s *State) sessionTTL(ttl oplog.Seconds) time.Duration {
	limits := s.Policy.Settings.Sessions
	return cmp.Or(ttl.Duration(), min(limits.TTL.Duration, limits.MaxTTL.Duration))
}

func (s *State) startSessions(e *oplog.Entry, op *oplog.StartSessions) {
	for _, n := range op.Sessions {
		session := &Session{
			Task: op.Task, StartedBy: e.By.Person, Expires: e.Time.Add(s.sessionTTL(op.TTL)),
			Capability: op.CapabilityOf(n), Launch: op.Launch, Observation: newObservation(op.Launch),
		}
		s.addSession(e, n, session)
		if n.Resumes != "" {
			s.resume(e, session, n.Resumes)
		}
		if op.Box != nil {
			s.startTask(session, op.Box)
		}
	}
}

// addSession gives session the identity n, and starts it.
func (s *State) addSession(e *oplog.Entry, n oplog.NewSession, session *Session) {
	session.ID = oplog.SessionOf(n.Token)
	session.Agent = n.Agent
	session.Token = n.Token
	session.Places = e.Private(n.Places)
	session.Started = e.Time
	session.Active = e.Time
	session.Expires = s.schedule(session.Expires)
	s.Sessions[session.ID] = session
	for _, rejection := range s.Inherited(session.ID) {
		s.tell(session.ID, rejection)
	}
}

// namedSession returns the session id unless it is unknown or revoked, and then denies.
func (j *judgement) namedSession(id oplog.SessionID) *Session {
	switch session := j.Sessions[id]; {
	case session == nil:
		j.deny("unknown_session", "").sayf("there is no session %.40s", id).hintf("lonca status lists the sessions")
	case session.Ended == Revoked:
		j.denyEnded(session)
	default:
		return session
	}
	return nil
}

func (j *judgement) extendSession(op *oplog.ExtendSession) {
	j.checkSessionTTL(op.TTL)
	session := j.namedSession(op.Session)
	if j.denied() {
		return
	}
	expires := j.entry.Time.Add(j.sessionTTL(op.TTL))
	if expires <= session.Expires {
		j.deny("not_longer", "").sayf("session %s already lasts until %s", session.ID, session.Expires).
			hintf("--ttl counts from now: give a longer one")
	}
	if parent := j.Sessions[session.Parent]; parent != nil && expires > parent.Expires {
		j.deny("wider", "ttl").
			sayf("session %s cannot outlast its parent, which ends at %s", session.ID, parent.Expires).
			hintf("first run lonca session extend %s", parent.ID)
	}
}

// extendSession takes along the live descendants that were to last as long as the session.
func (s *State) extendSession(e *oplog.Entry, op *oplog.ExtendSession) {
	session := s.Sessions[op.Session]
	was := session.Expires
	expires := s.schedule(e.Time.Add(s.sessionTTL(op.TTL)))
	session.Ended = ""
	session.EndedAt = 0
	for member := range s.Subtree(session) {
		if member.Ended == "" && member.Expires == was {
			member.Expires = expires
		}
	}
}

func (j *judgement) revokeSession(op *oplog.RevokeSession) {
	if len(op.Others) >= maxAtOnce {
		j.deny("bad_count", "").sayf("revoke at most %d sessions at once", maxAtOnce)
		return
	}
	for _, id := range op.All() {
		if j.namedSession(id) != nil && j.session != nil && !j.answersFor(j.session, j.Sessions[id].Parent) {
			j.deny("not_yours", string(id)).sayf("session %s is not a sub-session of yours", id).
				hintf("ask a person to revoke it")
		}
	}
}

func (s *State) revokeSession(e *oplog.Entry, op *oplog.RevokeSession) {
	var revoked []*Session
	for _, id := range op.All() {
		revoked = slices.AppendSeq(revoked, s.Subtree(s.Sessions[id]))
	}
	for _, session := range revoked {
		if session.Ended != Revoked {
			s.endSession(session, Revoked)
		}
	}
	// All have ended first, so that none is handed what another gives up.
	for _, session := range revoked {
		for _, c := range slices.Backward(s.OpenChangesOf(oplog.Author{Session: session.ID})) {
			s.endChange(c, oplog.Cancelled, e)
		}
	}
	s.serveInterests()
}

// endSession leaves the session's changes, and the leases that they took, to their own end.
// The caller serves the interests.
func (s *State) endSession(session *Session, how Ending) {
	session.Ended = how
	session.EndedAt = s.Time
	session.Beating = false
	if how == Revoked { // an expired one can be revived, and must not come back with a fresh allowance
		session.Usage = Usage{}
	}
	s.schedule(s.Time.Add(rememberSessions))
	leases := s.LeasesFor(session.ID)
	for _, l := range leases.Of(session.ID) {
		leases.Remove(l)
	}
	s.dropInterests(func(i *Interest) bool { return i.Session == session.ID })
	s.tell(session.Parent, Event{Kind: EventSubsession, From: session.ID, Cause: string(how)})
}
