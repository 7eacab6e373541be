package history

import (
	"cmp"
	"maps"
	"slices"

	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/internal/wire"
)

// counter adds entries up, oldest first.
type counter struct {
	total   wire.Tally
	authors map[string]*wire.Tally
	// rules are keyed with a zero Count.
	rules    map[wire.RuleTally]int
	approved map[oplog.ChangeID]oplog.Time

	landing, approval, checks []int64
}

// Stats counts what has happened since a moment. It reads only notable entries.
func (x *Index) Stats(since oplog.Time) (wire.Stats, error) {
	c := counter{
		authors:  make(map[string]*wire.Tally),
		rules:    make(map[wire.RuleTally]int),
		approved: make(map[oplog.ChangeID]oplog.Time),
	}
	for r, err := range x.Select(Query{Keys: []Key{Notable}, Since: since, Forward: true}) {
		if err != nil {
			return wire.Stats{}, err
		}
		c.countDecision(r)
		if !r.Denied() {
			c.countOutcome(r)
		}
	}
	stats := c.stats()
	first, err := x.First(Query{Since: since, Forward: true})
	if first.Entry != nil {
		stats.Entries = int(x.Head()-first.Seq) + 1
	}
	return stats, err
}

func (c *counter) count(author string, add func(*wire.Tally)) {
	add(&c.total)
	if author == "" {
		return
	}
	if c.authors[author] == nil {
		c.authors[author] = &wire.Tally{}
	}
	add(c.authors[author])
}

func (c *counter) countDecision(r Record) {
	actor := r.Agent + r.By.Person
	if _, ok := r.Op.(*oplog.Propose); ok {
		c.count(actor, func(t *wire.Tally) { t.Pushes++ })
		if r.Decision.Verdict == oplog.Escalate {
			c.count(actor, func(t *wire.Tally) { t.Escalated++ })
		}
	}
	if r.Denied() {
		c.count(actor, func(t *wire.Tally) { t.Denials++ })
	}
	var counted []string
	for _, reason := range r.Decision.Reasons {
		if rule := reason.Code(); !slices.Contains(counted, rule) {
			counted = append(counted, rule)
			c.rules[wire.RuleTally{Rule: rule, Verdict: r.Decision.Verdict}]++
		}
	}
}

func (c *counter) countOutcome(r Record) {
	if op, ok := r.Op.(*oplog.Check); ok {
		for _, run := range op.Runs {
			c.checks = append(c.checks, run.Millis)
		}
	}
	for _, p := range r.Pushes {
		switch op := r.Op.(type) {
		case *oplog.Approve:
			c.approved[p.ID] = r.Time
			c.approval = append(c.approval, r.Time.Sub(p.Time).Milliseconds())
		case *oplog.Land:
			c.count(p.Author, func(t *wire.Tally) { t.Landed++ })
			c.landing = append(c.landing, r.Time.Sub(max(p.Time, c.approved[p.ID])).Milliseconds())
		case *oplog.Reject:
			c.count(p.Author, func(t *wire.Tally) { t.Rejected++ })
		case *oplog.Fail:
			if op.Status() == oplog.Conflicted {
				c.count(p.Author, func(t *wire.Tally) { t.Conflicted++ })
			} else {
				c.count(p.Author, func(t *wire.Tally) { t.Failed++ })
			}
		}
	}
}

func (c *counter) stats() wire.Stats {
	s := wire.Stats{
		Tally: c.total, Authors: []wire.AuthorTally{}, Rules: []wire.RuleTally{},
		Landing: timing(c.landing), Approval: timing(c.approval), Checks: timing(c.checks),
	}
	for _, name := range slices.Sorted(maps.Keys(c.authors)) {
		s.Authors = append(s.Authors, wire.AuthorTally{Name: name, Tally: *c.authors[name]})
	}
	for rule, count := range c.rules {
		rule.Count = count
		s.Rules = append(s.Rules, rule)
	}
	slices.SortFunc(s.Rules, func(a, b wire.RuleTally) int {
		return cmp.Or(b.Count-a.Count, cmp.Compare(a.Rule, b.Rule), cmp.Compare(a.Verdict, b.Verdict))
	})
	return s
}

// timing takes its percentiles by nearest rank.
func timing(millis []int64) wire.Timing {
	if len(millis) == 0 {
		return wire.Timing{}
	}
	slices.Sort(millis)
	percentile := func(p int) int64 { return millis[(len(millis)*p+99)/100-1] }
	return wire.Timing{Count: len(millis), MedianMillis: percentile(50), P95Millis: percentile(95)}
}
