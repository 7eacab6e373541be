package history

import (
	"cmp"
	"fmt"
	"slices"

	"lonca.dev/lonca/internal/base/text"
	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/internal/wire"
	"lonca.dev/lonca/policy"
	"lonca.dev/lonca/policy/rules"
)

// Explain returns the rules that decided r and the facts that they had. Notes
// are its reasons in words, for a reader who may have them.
func (x *Index) Explain(r Record, notes []wire.Note, read reader) ([]wire.Ground, []wire.Fact, error) {
	set, err := x.First(Query{Keys: []Key{SetsPolicy}, Before: max(r.Seq, 2)})
	if err != nil {
		return nil, nil, err
	}
	facts := factList{}
	facts.add("policy", "as set in entry %d by %s", set.Seq, set.By.Person)
	if err := x.addSessionFacts(&facts, r); err != nil {
		return nil, nil, err
	}
	if len(r.Pushes) == 1 {
		life, err := x.Life(r.Pushes[0])
		if err != nil {
			return nil, nil, err
		}
		facts.addPush(life.Proposal)
	}
	switch r.Op.(type) {
	case *oplog.Propose, *oplog.AddMirror, *oplog.SetExecutor: // these hold objects and credentials
	default:
		for _, digest := range Fields[oplog.Digest](r.Op) {
			facts.add("private", "%s", read(digest))
		}
	}
	cedar, err := rules.Parse(Fields[oplog.PolicyFiles](set.Op)[0].Rules)
	if err != nil {
		return nil, nil, err
	}
	return grounds(r, notes, cedar), facts, nil
}

// grounds gathers the reasons of a decision under their rules.
func grounds(r Record, notes []wire.Note, cedar *rules.Set) []wire.Ground {
	grounds := []wire.Ground{}
	for i, reason := range r.Decision.Reasons {
		note := wire.Note{Message: string(reason)}
		if len(notes) == len(r.Decision.Reasons) {
			note = notes[i]
		}
		at := slices.IndexFunc(grounds, func(g wire.Ground) bool { return g.Rule == reason.Code() })
		if at < 0 {
			at = len(grounds)
			grounds = append(grounds, wire.Ground{Rule: reason.Code(), Cedar: cedar.Source(reason.Code())})
		}
		g := &grounds[at]
		g.Messages = append(g.Messages, note.Message)
		for _, remedy := range []string{note.Hint, remedyFor(*g)} {
			if remedy != "" && !slices.Contains(g.Remedies, remedy) {
				g.Remedies = append(g.Remedies, remedy)
			}
		}
	}
	return grounds
}

// remedyFor returns what a person could change so that a rule no longer applies.
// A decision's own hint speaks to whoever was stopped.
func remedyFor(g wire.Ground) string {
	switch g.Rule {
	case "critical_path":
		return `exempt the file with lonca policy edit: add unless { context.path == "FILE" } to the rule critical_path`
	case "unobserved":
		return "start agents with lonca run or --harness, or run lonca policy set observation.unobserved=allow"
	case "editable_hooks", "unobserved_critical":
		return "start agents with lonca run, whose box they cannot edit"
	case "unobserved_write":
		return "have the agent write the file with a tool that its hooks see, or start it with lonca run"
	case "tainted", "tainted_critical":
		return "taint lasts as long as the session: have a new one, which reads nothing from outside, do the work"
	case "leased", "held_by_change":
		return "lonca status shows the holder; its leases end with lonca session revoke"
	case "out_of_scope":
		return "start a session whose --paths include it"
	case "too_large":
		return "raise the sessions.max_ limit with lonca policy set, and the session's own if it has one"
	case "not_leased":
		return "lonca policy set leases.on_push=take lets a push take free leases"
	case "rate_limited":
		return "raise sessions.ops_per_minute with lonca policy set"
	}
	if g.Cedar != "" {
		return "change the rule in policy.cedar, with lonca policy set --rules FILE"
	}
	return ""
}

type factList []wire.Fact

// add leaves out a fact with no value.
func (l *factList) add(name, format string, args ...any) {
	if value := fmt.Sprintf(format, args...); value != "" {
		*l = append(*l, wire.Fact{Name: name, Value: value})
	}
}

func (x *Index) addSessionFacts(facts *factList, r Record) error {
	session := x.Session(r.Owner())
	capability, task, err := x.grant(session.ID)
	if err != nil || session.ID == "" {
		return err
	}
	facts.add("session", "%s for %s, started in entry %d", session.ID, session.Agent, session.Seq)
	facts.add("task", "%s", task)
	facts.add("may change", "%s", scope(capability))
	facts.add("may not", "%s", text.List(capability.Without))
	return nil
}

func (l *factList) addPush(op *oplog.Propose) {
	f := &op.Facts
	l.add("commit", "%s", op.Commit)
	l.add("touches", "%s", text.List(f.Needs()))
	l.add("in passing", "%s", text.List(f.Passing))
	l.add("size", "%s, %s, %s, %s", text.Count(len(f.Files), "file"), text.Count(f.Lines(), "line"),
		text.Count(int(f.Bytes), "byte"), text.Count(f.Commits, "commit"))
	l.add("authors", "%s", text.List(f.Emails))
	l.add("claim", "%s", text.List(slices.Concat(op.Stated.Claim, f.Stated.Claim)))
}

// ObservationFacts returns, as facts, what had been seen of a session when it pushed.
func ObservationFacts(seen policy.Observed) []wire.Fact {
	var facts factList
	facts.add("observation", "%s", seen.Level)
	if seen.Level != "" {
		facts.add("tainted by", "%s", cmp.Or(seen.Source, "nothing"))
		facts.add("not by tools", "%s", text.List(seen.Unwritten))
	}
	return facts
}
