package policy_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"lonca.dev/lonca/internal/base/glob"
	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/policy"
)

func TestLimitsOfOneSession(t *testing.T) {
	s := newSim(t)
	ada, bo := s.start("ada"), s.start("bo")
	s.allow(bo, &oplog.AcquireLeases{Symbols: []oplog.Symbol{"a.go"}})
	interest := func(n int) oplog.Op {
		return &oplog.RegisterInterest{Symbols: []oplog.Symbol{oplog.Symbol(fmt.Sprint("a.go#F", n))}}
	}
	for n := range 16 {
		s.allow(ada, interest(n))
	}
	s.deny("too_many_interests", ada, interest(16))

	deepest := ada
	for range 4 {
		deepest = s.delegate(deepest)
	}
	_, op := s.delegation(deepest, everything)
	s.deny("too_deep", deepest, op)

	_, sessions := s.newSession("cy")
	long := strings.Repeat("x", 2000)
	s.deny("bad_task", byOwner, &oplog.StartSessions{Sessions: sessions, Capability: everything, Task: long})
	s.deny("bad_paths", byOwner, &oplog.StartSessions{
		Sessions:   sessions,
		Capability: oplog.Capability{Paths: glob.List{long}},
	})
}

func TestAnApprovalIsOfOneCommit(t *testing.T) {
	s := newSim(t)
	c := s.push(s.start("ada"), s.editing("a.go#F"))
	s.deny("wrong_content", byOwner, &oplog.Approve{Changes: []oplog.ChangeRef{{ID: c.ID, Commit: s.newObject()}}})
	if c.Status != oplog.Waiting {
		t.Errorf("the change is %s", c.Status)
	}
}

func TestNothingIsDecidedPastADeadline(t *testing.T) {
	s := newSim(t)
	ada := s.start("ada")
	s.now = s.Sessions[ada.Session].Expires
	if why := s.WhyNotRead(ada, s.now); len(why) == 0 {
		t.Error("it can read until its end is logged")
	}
	s.deny("overdue", ada, &oplog.AcquireLeases{Symbols: []oplog.Symbol{"a.go"}})
}

// An older release refused a setting that this one knows, and its log must still replay.
func TestAPolicyThatCouldNotBeReadStaysRefused(t *testing.T) {
	s := newSim(t)
	op := &oplog.SetPolicy{Replaces: s.Policy.Commit, Policy: s.Policy.Files}
	e := &oplog.Entry{
		Seq:    s.Head.Seq + 1,
		Time:   s.now,
		Format: s.Format,
		Engine: s.Engine,
		By:     s.sign(byOwner, op),
		Op:     op,
	}
	for _, recorded := range []oplog.Decision{
		{Verdict: oplog.Allow}, {Verdict: oplog.Deny, Reasons: []oplog.Reason{"bad_policy"}},
	} {
		e.Decision = recorded
		if got := policy.Decide(s.State, policy.Input{Entry: e}).Decision; !reflect.DeepEqual(got, recorded) {
			t.Errorf("%v is replayed as %v", recorded, got)
		}
	}
}

func TestAPanicDenies(t *testing.T) {
	s := newSim(t)
	e := &oplog.Entry{Seq: s.Head.Seq + 1, Time: s.now, Format: s.Format, Engine: s.Engine, Op: (*oplog.Land)(nil)}
	if got := policy.Decide(s.State, policy.Input{Entry: e}); got.Verdict != oplog.Deny ||
		got.Reasons[0] != "internal_error" {
		t.Errorf("got %v", got.Decision)
	}
}
