package ledger_test

import (
	"crypto/ed25519"
	"strings"
	"testing"

	"lonca.dev/lonca/integration/gatetest"
	"lonca.dev/lonca/internal/daemon/repo"
	"lonca.dev/lonca/internal/git/gitdir"
	"lonca.dev/lonca/internal/git/object"
	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/internal/store"
	"lonca.dev/lonca/internal/store/journal"
	"lonca.dev/lonca/policy"
)

// TestALogThatWasTamperedWithIsNotOpened puts one more block on a stopped store's log.
func TestALogThatWasTamperedWithIsNotOpened(t *testing.T) {
	t.Parallel()
	for want, tamper := range map[string]func(*oplog.Entry, *ed25519.PrivateKey){
		"signed head": func(_ *oplog.Entry, key *ed25519.PrivateKey) {
			*key = ed25519.NewKeyFromSeed(make([]byte, 32))
		},
		"is missing":    func(e *oplog.Entry, _ *ed25519.PrivateKey) { e.Seq++ },
		"does not fit":  func(e *oplog.Entry, _ *ed25519.PrivateKey) { e.Op = &oplog.Withdraw{Change: "none"} },
		"later release": func(e *oplog.Entry, _ *ed25519.PrivateKey) { e.Engine++ },
		"upgrade Lonca": func(e *oplog.Entry, _ *ed25519.PrivateKey) { e.Format++ },
	} {
		g := gatetest.New(t, repo.Config{}, start)
		tip, err := g.Ledger.Tip()
		g.Check(err)
		var state policy.State
		g.Ledger.Peek(func(s *policy.State) { state = *s })
		key, err := g.Keys.Signer(state.DaemonKey)
		g.Check(err)
		config, err := g.Config.Ledger(gatetest.Name, g.Store.Dir())
		g.Check(err)
		g.Check(g.Stop())

		e := &oplog.Entry{
			Seq:    state.Head.Seq + 1,
			Time:   state.Time,
			Format: state.Format,
			Engine: state.Engine,
			Op:     &oplog.Expire{},
		}
		e.Decision.Verdict = oplog.Allow
		tamper(e, &key)
		block := oplog.Block{Previous: tip, Time: e.Time, Lines: [][]byte{e.Bytes()}, Head: state.Head.Next(e.Bytes())}
		block.Sign(key)
		s, _, err := store.Open(config.Dir, config.VaultKey, config.Disk)
		g.Check(err)
		g.Check(s.Commit(&journal.Batch{
			Objects: []object.Object{block.Object()},
			Refs:    gitdir.Refs{oplog.Ref: block.Object().ID},
		}))
		g.Check(s.Close())

		if err := g.Reopen(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}
