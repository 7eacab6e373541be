package gate_test

import (
	"encoding/json"
	"errors"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"lonca.dev/lonca/integration/gatetest"
	"lonca.dev/lonca/internal/base/disk"
	"lonca.dev/lonca/internal/base/fault"
	"lonca.dev/lonca/internal/client/identity"
	"lonca.dev/lonca/internal/daemon/gate"
	"lonca.dev/lonca/internal/daemon/repo"
	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/internal/store/vault"
	"lonca.dev/lonca/internal/wire"
	"lonca.dev/lonca/policy"
)

// signer is a key and the name that it claims.
type signer struct {
	g    *gatetest.Gate
	name string
	key  identity.Key
}

func newSigner(g *gatetest.Gate, name string) signer {
	key, err := identity.Generate(filepath.Join(g.TempDir(), "key"))
	g.Check(err)
	return signer{g, name, key}
}

func (s signer) enrolment() *oplog.Enrol {
	return &oplog.Enrol{Name: s.name, Credential: s.key.Credential()}
}

func (s signer) operation(op oplog.Op) wire.Operation {
	repo, err := s.g.Describe(gate.Caller{Person: s.name})
	s.g.Check(err)
	o := wire.Operation{Kind: op.Kind()}
	o.Op, err = json.Marshal(op)
	s.g.Check(err)
	o.Proof, err = s.key.Prove(s.g.Context(), repo, op)
	s.g.Check(err)
	return o
}

// expect submits o, and fails the test unless it is denied with code, or allowed if that is empty.
func (s signer) expect(code string, o wire.Operation) {
	s.g.Helper()
	if _, err := s.g.Submit(gate.Caller{Person: s.name}, o); code == "" && err != nil ||
		code != "" && !fault.HasCode(err, code) {
		s.g.Fatalf("%s by %s: %v, want %q", o.Kind, s.name, err, code)
	}
}

func (s signer) try(code string, op oplog.Op) {
	s.g.Helper()
	s.expect(code, s.operation(op))
}

func notesOnly(t *testing.T, cfg repo.Config, pairs ...string) *gatetest.Gate {
	return gatetest.New(t, cfg, map[string]string{"notes": "1\n"}, pairs...)
}

func TestASignatureIsForOneUseInOneLog(t *testing.T) {
	g := notesOnly(t, repo.Config{})
	twin := notesOnly(t, repo.Config{})
	here := newSigner(g, "reviewer")
	there := signer{twin, here.name, here.key}
	g.Check(errors.Join(g.Sign(here.enrolment()), twin.Sign(here.enrolment())))

	freeze := here.operation(&oplog.Freeze{})
	there.expect("stale_signature", freeze)
	moved, proof := freeze, *freeze.Proof
	moved.Proof = &proof
	proof.Head = there.operation(&oplog.Freeze{}).Proof.Head
	there.expect("bad_signature", moved)

	other := here.operation(&oplog.Freeze{})
	other.Kind = new(oplog.Unfreeze).Kind()
	here.expect("bad_signature", other)
	signer{g, "owner", here.key}.try("bad_signature", &oplog.Freeze{})

	here.expect("", freeze)
	here.try("", &oplog.Unfreeze{})
	here.expect("replayed_signature", freeze)
	g.Audit()
}

func TestANewKeyMustShowThatItSigns(t *testing.T) {
	g := notesOnly(t, repo.Config{})
	err := g.Sign(&oplog.RotateKey{Credential: newSigner(g, "owner").key.Credential()})
	if !fault.HasCode(err, "lockout") {
		t.Fatal(err)
	}
	g.Check(g.Sign(&oplog.Freeze{}))
}

func TestAThiefCannotTakeAwayTheRecoveryKey(t *testing.T) {
	var ahead atomic.Int64
	g := notesOnly(t, repo.Config{Clock: func() time.Time { return time.Now().Add(time.Duration(ahead.Load())) }})
	const week = int64(7 * 24 * time.Hour)
	first := newSigner(g, oplog.Recovery)
	thiefs := newSigner(g, oplog.Recovery)
	next := newSigner(g, oplog.Recovery)
	g.Check(g.Sign(&oplog.SetRecovery{Key: first.key.Public}))
	first.try("recovery_only", &oplog.Unfreeze{})

	g.Check(g.Sign(&oplog.SetRecovery{Key: thiefs.key.Public}))
	thiefs.try("bad_signature", &oplog.Freeze{})
	owner := newSigner(g, "owner")
	first.try("", owner.enrolment())
	ahead.Add(week)
	thiefs.try("bad_signature", &oplog.Freeze{})

	// A recovery key that is merely lost can be replaced, by waiting.
	owner.try("", &oplog.SetRecovery{Key: next.key.Public})
	g.Check(g.Reopen())
	ahead.Add(week)
	first.try("bad_signature", &oplog.Freeze{})
	next.try("", &oplog.Freeze{})
	g.Audit()
}

func TestARedactionIsFinishedAfterACrash(t *testing.T) {
	var broken atomic.Bool
	g := notesOnly(t, repo.Config{Disk: disk.Disk{Fault: func(_, path string) error {
		if broken.Load() && strings.Contains(path, vault.Dir) {
			return errors.New("no power")
		}
		return nil
	}}}, "observation.unobserved", "escalate")
	var contents []oplog.Private
	var changes []oplog.ChangeID
	for i, agent := range g.Agents(2) {
		agent.Commit(map[string]string{string(agent.Session): "private\n"})
		pushed, err := agent.Queue(t.Context())
		g.Check(err)
		changes = append(changes, pushed.Change)
		g.Ledger.Peek(func(s *policy.State) { contents = append(contents, s.Changes[changes[i]].Content) })
	}
	g.Check(g.Ledger.Checkpoint(t.Context()))

	broken.Store(true)
	g.Check(g.Sign(&oplog.Redact{Changes: changes[:1]}))
	if err := g.Incidents.FinishRedactions(t.Context()); err == nil {
		t.Fatal("the redaction is said to be done")
	}
	_ = g.Stop() // the disk is still broken
	broken.Store(false)
	g.Check(g.Reopen())
	g.Check(g.Ledger.Await(t.Context(), func(s *policy.State) bool { return len(s.Incidents.Redactions) == 0 }))

	g.Check(g.Reopen())
	if _, err := g.Store.Vault.ReadObjects(contents[0]); !errors.Is(err, vault.ErrGone) {
		t.Errorf("the redacted content: %v", err)
	}
	if _, err := g.Store.Vault.ReadObjects(contents[1]); err != nil {
		t.Errorf("the other content: %v", err)
	}
	g.Audit()
}
