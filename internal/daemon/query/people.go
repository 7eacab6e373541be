package query

import (
	"cmp"
	"slices"

	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/internal/oplog/sshsig"
	"lonca.dev/lonca/internal/wire"
	"lonca.dev/lonca/policy"
)

// People returns the enrolled keys by name, with the recovery key and the one that is to follow it.
func (svc *Service) People() ([]wire.Person, error) {
	var people []wire.Person
	now := oplog.TimeOf(svc.gate.Clock())
	err := svc.ledger.View(func(s *policy.State) {
		for _, p := range s.People {
			if p.IsRecovery() {
				p = s.RecoveryAt(now)
			}
			for ; p != nil; p = p.Successor {
				people = append(people, describePerson(p))
			}
		}
		for _, seat := range s.SeatsAt(now) {
			d := describePerson(&policy.Person{Name: seat.Name, Credential: seat.Credential, By: seat.By})
			d.Revoked = &wire.Revocation{Until: seat.Until.UTC(), Contested: seat.Contested}
			people = append(people, d)
		}
	})
	slices.SortFunc(people, func(a, b wire.Person) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), a.Since.Compare(b.Since))
	})
	return people, err
}

func describePerson(p *policy.Person) wire.Person {
	d := wire.Person{
		Name:        p.Name,
		Key:         p.Key,
		Fingerprint: sshsig.Fingerprint(p.Key),
		Presence:    "none",
		Since:       p.Since.UTC(),
		By:          p.By,
	}
	if sshsig.NeedsTouch(p.Key) {
		d.Presence = "touch"
	} else if p.Vouched {
		d.Presence = "vouched"
	}
	return d
}
