package query

import (
	"encoding/json"
	"fmt"

	"lonca.dev/lonca/internal/daemon/query/patch"
	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/internal/oplog/sshsig"
	"lonca.dev/lonca/internal/wire"
	"lonca.dev/lonca/policy"
)

// Amendments returns what waits for more people's signatures, oldest first.
func (svc *Service) Amendments() ([]wire.Amendment, error) {
	amendments := []wire.Amendment{}
	var current oplog.PolicyFiles
	now := oplog.TimeOf(svc.gate.Clock())
	err := svc.ledger.View(func(s *policy.State) {
		current = s.Policy.Files
		for _, a := range s.Quorum.Amendments {
			amendments = append(amendments, wire.Amendment{
				ID: a.ID, Kind: a.Kind, Op: json.RawMessage(a.Op), Since: a.Since.UTC(),
				Signers: a.Signers, Needed: s.SignaturesNeeded(now),
			})
		}
	})
	if err != nil {
		return nil, err
	}
	for i := range amendments {
		if err := describeAmendment(&amendments[i], current); err != nil {
			return nil, err
		}
	}
	return amendments, nil
}

func describeAmendment(a *wire.Amendment, current oplog.PolicyFiles) error {
	op, err := a.Operation()
	compare := func(file oplog.Path, before, after string) {
		if before != after {
			a.Patches = append(a.Patches, wire.Patch{Path: file, Lines: patch.Unified([]byte(before), []byte(after))})
		}
	}
	switch op := op.(type) {
	case *oplog.SetPolicy:
		a.Summary = "change the policy"
		compare("lonca.toml", current.Settings, op.Policy.Settings)
		compare("policy.cedar", current.Rules, op.Policy.Rules)
	case *oplog.Enrol:
		a.Summary = fmt.Sprintf("enrol %s with %s", op.Name, sshsig.Fingerprint(op.Key))
		if op.Vouched {
			a.Summary += ", vouching that it needs its holder present"
		}
	case *oplog.SetRecovery:
		a.Summary = fmt.Sprintf("make %s the recovery key, whose holder can then enrol anyone",
			sshsig.Fingerprint(op.Key))
	}
	return err
}
