package policy

import (
	"slices"

	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/policy/settings"
)

var executorRules = []rule{
	setExecutorRule(),
	ruleFor(byPerson, (*judgement).removeExecutor, (*State).removeExecutor),
}

// Executor is the service that runs the checks. With no Name, the daemon's own sandbox does.
type Executor struct {
	Name   string        `json:",omitempty"`
	Lanes  int           `json:",omitempty"`
	Remote oplog.Private `json:",omitzero"`
	// Offered are where the addresses are of those that wait for more signatures. Only the first signer brings one.
	Offered []oplog.Private `json:",omitempty"`
}

// setExecutorRule asks for as many people as a change of the policy does, since an executor says what has passed.
func setExecutorRule() rule {
	const maxOffered = 32
	r := ruleFor(byPerson, (*judgement).setExecutor, (*State).setExecutor).cosigned()
	cosigned := r.apply
	r.apply = func(s *State, e *oplog.Entry) {
		op, _ := e.Op.(*oplog.SetExecutor) // the kind chose this rule
		s.Executor.Offered = keepLast(append(s.Executor.Offered, e.Private(op.Remote)), maxOffered)
		cosigned(s, e)
	}
	return r
}

func (j *judgement) setExecutor(op *oplog.SetExecutor) {
	j.checkName("executor", op.Name)
	if op.Lanes < 1 || op.Lanes > settings.MaxLanes {
		j.deny("bad_count", "").sayf("an executor has from 1 to %d lanes", settings.MaxLanes)
	}
	if op.Remote.IsZero() {
		j.deny("bad_remote", "").sayf("the executor has no address")
	}
}

func (s *State) setExecutor(_ *oplog.Entry, op *oplog.SetExecutor) {
	offered := s.Executor.Offered
	first := slices.IndexFunc(offered, func(p oplog.Private) bool { return p.Digest == op.Remote })
	s.Executor = Executor{Name: op.Name, Lanes: op.Lanes, Remote: offered[first], Offered: offered}
	s.CheckResults = nil // what passed elsewhere may not pass there
}

func (j *judgement) removeExecutor(*oplog.RemoveExecutor) {
	if j.Executor.Name == "" {
		j.deny("no_executor", "").sayf("no executor is set: checks run on the daemon's machine")
	}
}

func (s *State) removeExecutor(*oplog.Entry, *oplog.RemoveExecutor) {
	s.Executor = Executor{Offered: s.Executor.Offered}
	s.CheckResults = nil // it may have been removed because its word was no good
}
