package gate_test

import (
	"sync/atomic"
	"testing"
	"time"

	"lonca.dev/lonca/internal/daemon/repo"
	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/policy"
)

// pair is a repository whose only people are ada and bo, under a rule that asks for two.
type pair struct {
	ada, bo, recovery signer
	// loosen removes the rule.
	loosen *oplog.SetPolicy
	ahead  *atomic.Int64
}

func newPair(t *testing.T) pair {
	ahead := new(atomic.Int64)
	g := notesOnly(t, repo.Config{Clock: func() time.Time { return time.Now().Add(time.Duration(ahead.Load())) }})
	p := pair{ada: newSigner(g, "ada"), bo: newSigner(g, "bo"), recovery: newSigner(g, oplog.Recovery), ahead: ahead}
	g.Check(g.Sign(p.ada.enrolment()))
	p.ada.try("", &oplog.RevokePerson{Name: "owner"})
	p.ada.try("", &oplog.SetRecovery{Key: p.recovery.key.Public})
	p.ada.try("", p.bo.enrolment())
	loose, err := g.Queries.Policy()
	g.Check(err)
	strict := loose.PolicyFiles
	strict.Rules += `@escalate("2") forbid (principal is Agent, action == Action::"change", resource);`
	p.ada.try("", &oplog.SetPolicy{Replaces: loose.Commit, Policy: strict})
	current, err := g.Queries.Policy()
	g.Check(err)
	p.loosen = &oplog.SetPolicy{Replaces: current.Commit, Policy: loose.PolicyFiles}
	return p
}

func (p pair) passAWeek() { p.ahead.Add(int64(7 * 24 * time.Hour)) }

func TestOnePersonCannotStandInForTwo(t *testing.T) {
	const waits = policy.NeedsSignatures
	p := newPair(t)
	g := p.ada.g
	p.ada.try(waits, p.loosen)
	p.ada.try(waits, p.loosen)
	p.ada.try(waits, newSigner(g, "twin").enrolment())
	p.ada.try(waits, &oplog.SetRecovery{Key: newSigner(g, oplog.Recovery).key.Public})

	// Nor with a new key.
	rotated := newSigner(g, "ada")
	rotate := &oplog.RotateKey{Credential: rotated.key.Credential()}
	var genesis oplog.Digest
	g.Ledger.Peek(func(s *policy.State) { genesis = s.Genesis })
	var err error
	rotate.Possession, err = rotated.key.Sign(t.Context(), rotate.Statement(genesis, "ada"))
	g.Check(err)
	p.ada.try("", rotate)
	rotated.try(waits, p.loosen)

	// Nor with the recovery key, which was ada's alone.
	impostor := newSigner(g, "bo")
	p.recovery.try(waits, impostor.enrolment())
	p.bo.try("", &oplog.DropAmendment{ID: oplog.AmendmentOf(impostor.enrolment())})
	p.passAWeek()
	p.recovery.try(waits, impostor.enrolment())

	// Nor by revoking the other.
	rotated.try("", &oplog.RevokePerson{Name: "bo"})
	rotated.try(waits, p.loosen)
	rotated.try(waits, impostor.enrolment())
	p.bo.try("unknown_person", p.loosen)
	impostor.try("bad_signature", &oplog.Contest{})
	p.bo.try("", &oplog.Contest{})
	g.Check(g.Reopen())
	p.passAWeek()
	rotated.try(waits, p.loosen)
	p.recovery.try("contested", impostor.enrolment())

	rotated.try("", p.bo.enrolment())
	p.bo.try("", p.loosen)
	p.ada.g.Audit()
}

func TestNoOneIsLockedOutByARuleForTwo(t *testing.T) {
	t.Run("one has left", func(t *testing.T) {
		p := newPair(t)
		p.ada.try("", &oplog.RevokePerson{Name: "bo"})
		p.passAWeek()
		p.bo.try("unknown_person", &oplog.Contest{})
		p.ada.try("", p.loosen)
		p.ada.g.Audit()
	})
	t.Run("one has lost a key", func(t *testing.T) {
		p := newPair(t)
		found := newSigner(p.ada.g, "ada")
		p.recovery.try(policy.NeedsSignatures, found.enrolment())
		p.passAWeek()
		p.recovery.try("", found.enrolment())
		found.try(policy.NeedsSignatures, p.loosen)
		p.bo.try("", p.loosen)
		p.ada.g.Audit()
	})
	t.Run("a thief has one, and both signed for the recovery key", func(t *testing.T) {
		p := newPair(t)
		shared := newSigner(p.ada.g, oplog.Recovery)
		p.ada.try(policy.NeedsSignatures, &oplog.SetRecovery{Key: shared.key.Public})
		p.bo.try("", &oplog.SetRecovery{Key: shared.key.Public})
		p.passAWeek()
		p.bo.try(policy.NeedsSignatures, p.loosen)
		p.ada.try("", &oplog.RevokePerson{Name: "bo"})
		p.bo.try("", &oplog.Contest{})
		found := newSigner(p.ada.g, "bo")
		shared.try("", found.enrolment())
		// The thief's signature went with the key.
		p.ada.try(policy.NeedsSignatures, p.loosen)
		found.try("", p.loosen)
		p.ada.g.Audit()
	})
}
