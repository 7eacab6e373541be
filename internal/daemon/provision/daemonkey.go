package provision

import (
	"crypto/ed25519"

	"lonca.dev/lonca/internal/base/fault"
	"lonca.dev/lonca/internal/daemon/gate"
	"lonca.dev/lonca/internal/daemon/ledger"
	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/internal/wire"
	"lonca.dev/lonca/policy"
)

// RotateDaemonKey has the old key sign the log over to the new one, and then deletes it.
func RotateDaemonKey(g *gate.Gate, c gate.Caller, p wire.DaemonKeyParams) (wire.Receipt, error) {
	if _, err := g.Keys.Signer(p.Key); err != nil {
		return wire.Receipt{}, fault.Refusef("the daemon does not hold the new key").Hintf("run the command again")
	}
	var old ed25519.PublicKey
	g.Ledger.Peek(func(s *policy.State) { old = s.DaemonKey })
	signer, err := g.Keys.Signer(old)
	if err != nil {
		return wire.Receipt{}, err
	}
	op := &oplog.RotateDaemonKey{Key: p.Key}
	receipt, err := g.Record(c, ledger.Request{
		By: c.Actor(p.Proof),
		Op: op,
		Prepare: func(_ *ledger.Request, s *policy.State, _ oplog.Time) error {
			op.Handover = ed25519.Sign(signer, op.Statement(s.Head))
			return nil
		},
	})
	if err != nil {
		return wire.Receipt{}, err
	}
	return receipt, g.Keys.Retire(old)
}
