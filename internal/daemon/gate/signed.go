package gate

import (
	"slices"
	"strings"

	"lonca.dev/lonca/internal/base/fault"
	"lonca.dev/lonca/internal/daemon/ledger"
	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/internal/wire"
	"lonca.dev/lonca/policy"
)

func (p Push) isCertified() bool { return p.Proof != nil && p.Proof.Certificate != "" }

// checkCertified keeps private text out of a push certificate, which goes into the log whole.
func (g *Gate) checkCertified(p Push) error {
	if !p.isCertified() {
		return nil
	}
	isIntent := func(option string) bool { return strings.HasPrefix(option, "intent=") }
	if slices.ContainsFunc(p.Options, isIntent) ||
		len(g.scanTexts([][]byte{[]byte(strings.Join(p.Options, "\n"))})) > 0 {
		return fault.Refusef("the options of a signed push are public, so they cannot hold an intent or a secret").
			Hintf("push without that option")
	}
	return nil
}

// countersign takes a certificate for a commit that its signer has pushed
// unsigned before as their approval of that change, which it returns.
func (g *Gate) countersign(p Push) (approved wire.Pushed, err error) {
	if !p.isCertified() {
		return approved, nil
	}
	var approve *oplog.Approve
	g.Ledger.Peek(func(s *policy.State) {
		if c := repeatedBy(s, p); c != nil && c.Topic == p.topic && c.AwaitsAuthor() && c.Status == oplog.Waiting {
			approve = &oplog.Approve{Changes: []oplog.ChangeRef{c.ChangeRef}}
			approved = pushedAgain(c)
		}
	})
	if approve == nil {
		return approved, nil
	}
	return approved, g.recordOrAsk(p, ledger.Request{By: p.Caller.Actor(p.Proof), Op: approve})
}
