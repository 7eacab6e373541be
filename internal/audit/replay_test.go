package audit_test

import (
	"crypto/ed25519"
	"fmt"
	"strings"
	"testing"

	"lonca.dev/lonca/integration/gatetest"
	"lonca.dev/lonca/internal/audit"
	"lonca.dev/lonca/internal/client/identity"
	"lonca.dev/lonca/internal/daemon/repo"
	"lonca.dev/lonca/internal/engine"
	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/internal/store/keyring"
	"lonca.dev/lonca/internal/wire"
	"lonca.dev/lonca/policy"
)

// writer appends blocks to a copy of a log, with whichever key it likes.
type writer struct {
	*gatetest.Gate
	log    memory
	state  *policy.State
	agent  oplog.Actor
	daemon ed25519.PrivateKey
	lines  [][]byte
}

func newWriter(t *testing.T) *writer {
	g := gatetest.New(t, repo.Config{}, map[string]string{"a.txt": "a\n"})
	w := &writer{Gate: g, agent: oplog.Actor{Session: g.Agents(1)[0].Session}, log: copyOf(g)}
	w.state = w.log.verify(g, audit.Options{}).State
	var err error
	w.daemon, err = keyring.At(g.Config.Home.Keys(gatetest.Name)).Signer(w.state.DaemonKey)
	g.Check(err)
	return w
}

// add appends an entry that is recorded as allowed.
func (w *writer) add(by oplog.Actor, op oplog.Op) {
	w.record(by, op, oplog.Decision{Verdict: oplog.Allow})
}

func (w *writer) record(by oplog.Actor, op oplog.Op, d oplog.Decision) {
	e := &oplog.Entry{
		Seq:      w.state.Head.Seq + 1,
		Time:     w.state.Time,
		Format:   oplog.Format,
		Engine:   engine.Version,
		By:       by,
		Op:       op,
		Decision: d,
	}
	w.lines = append(w.lines, e.Bytes())
	w.state.Head = w.state.Head.Next(e.Bytes())
}

// work appends an entry that the policy allows.
func (w *writer) work() { w.add(w.agent, &oplog.AcquireLeases{Symbols: []oplog.Symbol{"a.txt"}}) }

func (w *writer) person(op oplog.Op) oplog.Actor {
	key, err := identity.Load(w.Config.Home.PersonKey())
	w.Check(err)
	proof, err := key.Prove(w.Context(), wire.Repo{Genesis: w.state.Genesis, Head: w.state.Anchors.Latest()}, op)
	w.Check(err)
	return oplog.Actor{Person: "owner", Proof: proof}
}

func (w *writer) rotate(from, to ed25519.PrivateKey) {
	op := &oplog.RotateDaemonKey{Key: public(to)}
	op.Handover = ed25519.Sign(from, op.Statement(w.state.Head))
	w.add(w.person(op), op)
}

func (w *writer) recoverTo(to ed25519.PrivateKey) {
	op := &oplog.RecoverDaemonKey{Key: public(to), Signed: w.log.tip(w.Gate).Head}
	w.add(w.person(op), op)
}

func (w *writer) seal(key ed25519.PrivateKey) {
	block := &oplog.Block{Previous: w.log.refs[oplog.Ref], Time: w.state.Time, Lines: w.lines, Head: w.state.Head}
	block.Sign(key)
	w.log.end(block)
	w.lines = nil
}

func public(key ed25519.PrivateKey) ed25519.PublicKey {
	return ed25519.PublicKey(key[ed25519.SeedSize:])
}

func keyFrom(seed byte) ed25519.PrivateKey {
	return ed25519.NewKeyFromSeed(append(make([]byte, ed25519.SeedSize-1), seed))
}

type forgeryCase struct {
	write func(*writer)
	// want is in the findings, and empty if there are none.
	want string
}

func runCases(t *testing.T, cases map[string]forgeryCase) {
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			w := newWriter(t)
			saved, err := w.log.verify(w.Gate, audit.Options{}).Checkpoint()
			w.Check(err)
			checkpoint, err := audit.ParseCheckpoint(saved)
			w.Check(err)
			c.write(w)
			for _, from := range []*audit.Checkpoint{nil, checkpoint} {
				report := w.log.verify(w.Gate, audit.Options{From: from})
				if found := fmt.Sprint(report.Findings); report.Passed() != (c.want == "") ||
					!strings.Contains(found, c.want) {
					t.Errorf("after entry %d the findings are %s, want %q", report.Resumed, found, c.want)
				}
				if (report.Resumed > 0) != (from != nil) {
					t.Errorf("resumed after entry %d", report.Resumed)
				}
			}
		})
	}
}

// TestOnlyTheDaemonsKeyAppends holds every entry to the key of its time, though most signatures are never read.
func TestOnlyTheDaemonsKeyAppends(t *testing.T) {
	next := keyFrom(1)
	thief := keyFrom(2)
	runCases(t, map[string]forgeryCase{
		"the daemon":  {func(w *writer) { w.work(); w.seal(w.daemon) }, ""},
		"another key": {func(w *writer) { w.work(); w.seal(thief) }, "not signed by the daemon's key"},
		"an old signature on new entries": {func(w *writer) {
			old := w.log.tip(w.Gate)
			w.work()
			w.log.end(&oplog.Block{
				Previous:  w.log.refs[oplog.Ref],
				Time:      old.Time,
				Lines:     w.lines,
				Head:      w.state.Head,
				Signature: old.Signature,
			})
		}, "not signed by the daemon's key"},

		"a rotation": {func(w *writer) { w.work(); w.rotate(w.daemon, next); w.work(); w.seal(next) }, ""},
		"the old key afterward": {
			func(w *writer) { w.rotate(w.daemon, next); w.seal(next); w.work(); w.seal(w.daemon) }, "not signed",
		},
		"a rotation that the old key did not sign": {func(w *writer) {
			w.rotate(thief, thief)
			w.seal(thief)
		}, "bad_handover"},
		"a rotation that no person signed": {func(w *writer) {
			op := &oplog.RotateDaemonKey{Key: public(thief)}
			op.Handover = ed25519.Sign(w.daemon, op.Statement(w.state.Head))
			w.add(oplog.Actor{}, op)
			w.seal(thief)
		}, "needs_person"},
		"an entry slipped in before a rotation": {func(w *writer) {
			op := &oplog.RotateDaemonKey{Key: public(next)}
			op.Handover = ed25519.Sign(w.daemon, op.Statement(w.state.Head))
			w.work()
			w.add(w.person(op), op)
			w.seal(next)
		}, "bad_handover"},

		"a recovery": {func(w *writer) { w.recoverTo(next); w.work(); w.seal(next) }, ""},
		"an entry before a recovery": {
			func(w *writer) { w.work(); w.recoverTo(next); w.seal(next) }, "the old key did not sign",
		},
		"a block before a recovery": {
			func(w *writer) { w.work(); w.seal(next); w.recoverTo(next); w.seal(next) }, "the old key did not sign",
		},
		"a recovery with a swapped key": {func(w *writer) {
			w.add(w.person(&oplog.RecoverDaemonKey{Key: public(next)}),
				&oplog.RecoverDaemonKey{Key: public(thief), Signed: w.state.Head})
			w.seal(thief)
		}, "bad_signature"},
	})
}

// TestPrivateDecisions audits tool calls without their details, as on a mirror.
func TestPrivateDecisions(t *testing.T) {
	call := &oplog.ToolCall{Tool: "Bash", Does: "shell", Detail: oplog.Digest{1}}
	deny := oplog.Decision{Verdict: oplog.Deny, Reasons: []oplog.Reason{"outside_workspace:Bash"}}
	runCases(t, map[string]forgeryCase{
		"allowed": {func(w *writer) { w.add(w.agent, call); w.seal(w.daemon) }, ""},
		"denied":  {func(w *writer) { w.record(w.agent, call, deny); w.seal(w.daemon) }, ""},
		"by no session": {
			func(w *writer) { w.add(oplog.Actor{Session: "0123456789ab"}, call); w.seal(w.daemon) }, "unknown_session",
		},
		"by the daemon": {func(w *writer) { w.add(oplog.Actor{}, call); w.seal(w.daemon) }, "needs_session"},
		"with no verdict": {func(w *writer) {
			w.record(w.agent, call, oplog.Decision{Verdict: "perhaps"})
			w.seal(w.daemon)
		}, "recorded as perhaps"},
	})
	w := newWriter(t)
	w.add(w.agent, call)
	w.seal(w.daemon)
	if report := w.log.verify(w.Gate, audit.Options{}); report.Withheld != 1 {
		t.Errorf("%d entries are counted as private, want 1", report.Withheld)
	}
}

// TestLongLog replays a log that is too long to keep in memory from the walk to its start.
func TestLongLog(t *testing.T) {
	const blocks, perBlock, entryBytes = 9, 128, 64 << 10
	w := newWriter(t)
	call := &oplog.ToolCall{Tool: strings.Repeat("x", entryBytes), Detail: oplog.Digest{1}}
	for range blocks {
		for range perBlock {
			w.record(w.agent, call, oplog.Decision{Verdict: oplog.Deny, Reasons: []oplog.Reason{"bad_tool"}})
		}
		w.seal(w.daemon)
	}
	if report := w.log.verify(w.Gate, audit.Options{}); !report.Passed() || report.Head != w.state.Head ||
		report.Withheld != blocks*perBlock {
		t.Errorf("the audit ends at %s with %d private entries and the findings %.300v",
			report.Head, report.Withheld, report.Findings)
	}
}
