package gate

import (
	"slices"

	"lonca.dev/lonca/internal/base/fault"
	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/internal/wire"
	"lonca.dev/lonca/policy"
	"lonca.dev/lonca/policy/settings"
)

// Caller is someone whom a door has authenticated: a session or a person.
type Caller struct {
	Session oplog.SessionID
	Person  string
	Door    oplog.Door
}

// Actor drops a session's proof, which proves nothing and would bring any text into the log.
func (c Caller) Actor(proof *oplog.Proof) oplog.Actor {
	if c.Person == "" {
		proof = nil
	}
	return oplog.Actor{Session: c.Session, Person: c.Person, Proof: proof, Door: c.Door}
}

// Author returns whose changes and topics the caller's are.
func (c Caller) Author() oplog.Author { return oplog.Author{Session: c.Session, Person: c.Person} }

// Owns reports whether the caller may see what is private to a session.
func (c Caller) Owns(session oplog.SessionID) bool { return c.Person != "" || c.Session == session }

// Authenticate returns whose token this is. Its session may have ended: what
// it asks for is then denied and logged, and Admit keeps it from reading.
func (g *Gate) Authenticate(token oplog.Token, door oplog.Door) (Caller, error) {
	c := Caller{Door: door}
	g.Ledger.Peek(func(s *policy.State) {
		if session := s.SessionWithToken(token); session != nil {
			c.Session = session.ID
		} else if person := s.PersonWithToken(token); person != nil && door == oplog.DoorSocket {
			c.Person = person.Name
		}
	})
	if c.Session == "" && c.Person == "" {
		return Caller{}, fault.Refusef("the token belongs to no session of %s", g.Name).WithCode(wire.CodeUnknownToken).
			Hintf("it has been forgotten, or was started after the copy that the repository was restored from;\n" +
				"a person can start another with lonca session start, and take this one's commits with git fetch")
	}
	return c, nil
}

// Admit returns an error unless c may read the repository now.
func (g *Gate) Admit(c Caller) error {
	var notes []oplog.Note
	now := oplog.TimeOf(g.Clock())
	g.Ledger.Peek(func(s *policy.State) {
		notes = s.WhyNotRead(c.Actor(nil), now)
		if c.Person != "" && s.People[c.Person] == nil {
			notes = []oplog.Note{{Reason: "unknown_person", Message: c.Person + " is no longer enrolled in " + s.Name}}
		}
	})
	if len(notes) == 0 {
		return nil
	}
	// The refusal tells of an entry, so that must be on disk.
	if err := g.Ledger.Sync(); err != nil {
		return err
	}
	return g.Refusal(c, notes)
}

// Describe returns what c needs in order to push and to sign.
func (g *Gate) Describe(c Caller) (wire.Repo, error) {
	var d wire.Repo
	err := g.Ledger.View(func(s *policy.State) {
		b := s.BranchOf(c.Session)
		d = wire.Repo{
			Name: s.Name, Genesis: s.Genesis, Head: s.Anchors.Latest(), Branch: b.Name, Trunk: b.Tip,
			Linear: s.Policy.Settings.Queue.History == settings.Linear, Person: c.Person, Target: b.Target,
		}
	})
	return d, err
}

// Greet tells a person which of their keys is enrolled. The recovery key comes next,
// and last that of someone who may contest being revoked.
func (g *Gate) Greet(p wire.GreetParams) (wire.Greeting, error) {
	var signer policy.Person
	now := oplog.TimeOf(g.Clock())
	g.Ledger.Peek(func(s *policy.State) {
		if i := slices.IndexFunc(p.Keys, func(key string) bool { return s.PersonWithKey(key) != nil }); i >= 0 {
			signer = *s.PersonWithKey(p.Keys[i])
		} else if recovery := s.RecoveryAt(now); recovery != nil && slices.Contains(p.Keys, recovery.Key) {
			signer = *recovery
		}
		for _, seat := range s.SeatsAt(now) {
			if signer.Name == "" && slices.Contains(p.Keys, seat.Key) {
				signer = policy.Person{Name: seat.Name, Credential: seat.Credential}
			}
		}
	})
	if signer.Name != "" {
		repo, err := g.Describe(Caller{Person: signer.Name})
		return wire.Greeting{Key: signer.Key, Repo: repo}, err
	}
	return wire.Greeting{}, fault.Refusef("none of your keys is enrolled in %s", g.Name).
		Hintf("a person sets LONCA_KEY to the key they enrolled; an agent works in its session's workspace\n" +
			"for a lost key, see lonca people recover --help")
}

// Identify returns who holds an SSH key, if it is anyone's. Admit says whether they may still read.
func (g *Gate) Identify(key string) (Caller, bool) {
	c := Caller{Door: oplog.DoorSSH}
	g.Ledger.Peek(func(s *policy.State) {
		if person := s.PersonWithKey(key); person != nil {
			c.Person = person.Name
		} else {
			c.Session = s.Doors.Keys[key]
		}
	})
	return c, c.Session != "" || c.Person != ""
}
