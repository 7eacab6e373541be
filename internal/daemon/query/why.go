package query

import (
	"slices"

	"lonca.dev/lonca/internal/base/fault"
	"lonca.dev/lonca/internal/daemon/gate"
	"lonca.dev/lonca/internal/daemon/history"
	"lonca.dev/lonca/internal/wire"
)

// Why explains the decision that p names.
func (svc *Service) Why(c gate.Caller, p wire.WhyParams) (wire.Why, error) {
	if err := svc.history.Update(); err != nil {
		return wire.Why{}, err
	}
	record, err := svc.findDecision(c, p.ID)
	if err != nil {
		return wire.Why{}, err
	}
	why := wire.Why{Entry: svc.describeEntry(c, record)}
	if why.Grounds, why.Facts, err = svc.history.Explain(record, why.Entry.Notes, svc.reader(c, record)); err != nil ||
		len(record.Pushes) != 1 {
		return why, err
	}
	_, change, err := svc.gate.Recall(record.Pushes[0])
	why.Change = new(svc.gate.DescribeChange(c, &change))
	why.Facts = slices.Concat(why.Facts, history.ObservationFacts(change.Observed))
	return why, err
}

// findDecision returns the entry that id names, or the latest decision on the push that it names.
func (svc *Service) findDecision(c gate.Caller, id string) (history.Record, error) {
	if id == "" {
		q := history.Query{Keys: []history.Key{history.Stopped}}
		if c.Session != "" {
			q.Keys = append(q.Keys, history.OfSession(c.Session))
		}
		record, err := svc.history.First(q)
		if err == nil && record.Entry == nil {
			err = fault.Refusef("nothing has been denied or held for a person").
				Hintf("name a change or an entry: lonca log lists them")
		}
		return record, err
	}
	record, err := svc.findEntry(id)
	if err != nil || record.Entry != nil {
		return record, err
	}
	push, err := svc.findPush(id)
	if err != nil {
		return record, err
	}
	_, change, err := svc.gate.Recall(push)
	if err != nil {
		return record, err
	}
	return svc.history.At(change.Decided)
}
