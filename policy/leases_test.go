package policy_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/policy"
)

const total, tax, cart oplog.Symbol = "cart.go#Total", "cart.go#Tax", "cart.go"

func (s *sim) expectHolds(want bool, by oplog.Actor, symbol oplog.Symbol) {
	s.Helper()
	if holds := s.LeasesFor(by.Session).Find(by.Session, symbol, "") != nil; holds != want {
		s.Fatalf("that %s holds %s is %v", s.Sessions[by.Session].Agent, symbol, holds)
	}
}

// expectTold checks a session's latest event.
func (s *sim) expectTold(by oplog.Actor, kind policy.EventKind, cause string, symbols ...oplog.Symbol) {
	s.Helper()
	events := s.Sessions[by.Session].Inbox.Events
	if len(events) == 0 {
		s.Fatalf("%s was told nothing", s.Sessions[by.Session].Agent)
	}
	if e := events[len(events)-1]; e.Kind != kind || e.Cause != cause || !slices.Equal(e.Symbols, symbols) {
		s.Fatalf("the latest event is %+v", e)
	}
}

// stayBusy has sessions do something every minute.
func (s *sim) stayBusy(minutes int, busy ...oplog.Actor) {
	for range minutes {
		s.pass(time.Minute)
		for _, by := range busy {
			s.allow(by, &oplog.MCPCall{Tool: "status"})
		}
	}
}

func TestDeadAgentsLoseLeasesSoonAndBusyOnesDoNot(t *testing.T) {
	s := newSim(t)
	dead := s.start("dead")
	busy := s.start("busy")
	plain := s.start("plain")
	s.allow(dead, acquire(total))
	s.allow(busy, acquire(tax))
	s.allow(busy, &oplog.AcquireLeases{Symbols: []oplog.Symbol{"b.go"}, TTL: 600})
	s.allow(plain, acquire("a.go"))
	s.allow(dead, &oplog.Heartbeat{})
	s.allow(busy, &oplog.Heartbeat{})
	s.deny("not_due", busy, &oplog.Heartbeat{})

	s.stayBusy(3, busy)
	s.expectTold(dead, policy.EventLeaseLost, policy.LostToSilence, total)
	s.stayBusy(26, busy)
	s.expectHolds(true, plain, "a.go")
	s.expectTold(busy, policy.EventLeaseLost, policy.LostToTime, "b.go")
	s.stayBusy(60, busy)
	s.expectHolds(false, plain, "a.go")
	s.expectHolds(true, busy, tax)
}

func TestWaitersAreServedInOrder(t *testing.T) {
	s := newSim(t)
	holder := s.start("holder")
	first := s.start("first")
	second := s.start("second")
	poller := s.start("poller")
	s.allow(holder, acquire(total))
	s.allow(first, await(total))
	s.allow(second, await(total))
	s.allow(first, await(total))  // keeps its place
	s.allow(second, await(total)) // and gains none
	s.allow(holder, release(total))
	s.expectTold(first, policy.EventReserved, "", total)
	for _, by := range []oplog.Actor{holder, second, poller} {
		s.deny("leased", by, acquire(total))
	}
	s.pass(5 * time.Minute) // it is not taken up
	s.expectHolds(false, first, total)
	s.allow(second, acquire(total))
	s.pass(10 * time.Minute)
	s.expectHolds(true, second, total)
}

func TestAWideLeaseDoesNotStarve(t *testing.T) {
	s := newSim(t)
	holder := s.start("holder")
	wide := s.start("wide")
	late := s.start("late")
	s.allow(holder, acquire(total))
	s.allow(wide, await(cart))
	s.deny("awaited", late, acquire(tax))
	s.deny("awaited", late, s.editing(tax))
	s.allow(late, await(tax))
	s.expectHolds(false, late, tax)

	// The holder may finish its work, but moving from symbol to symbol gains it no time.
	s.stayBusy(10, holder)
	s.allow(holder, acquire("cart.go#Fee"))
	s.allow(holder, release(total))
	s.allow(holder, &oplog.RenewLeases{TTL: 3600})
	s.stayBusy(9, holder)
	s.expectHolds(true, holder, "cart.go#Fee")
	s.stayBusy(1, holder)
	s.expectTold(holder, policy.EventLeaseLost, policy.LostToWaiter, "cart.go#Fee")

	// Whoever is served has a full turn, however long the next has waited.
	s.allow(wide, acquire(cart))
	s.stayBusy(19, wide, late)
	s.expectHolds(true, wide, cart)
	s.stayBusy(1, wide, late)
	s.expectHolds(true, late, tax)
}

func TestLeasesStayWhileAChangeAwaitsReview(t *testing.T) {
	s := newSim(t, "sessions.ttl=100h")
	author := s.start("author")
	waiter := s.start("waiter")
	s.allow(author, acquire(cart))
	c := s.push(author, s.editing(total))
	s.allow(waiter, await(total))
	s.stayBusy(120, waiter)
	s.deny("leased", waiter, acquire(total))
	s.allow(waiter, acquire(tax))
	s.land(c)
	s.expectTold(waiter, policy.EventReserved, "", total)
}

func TestHoldersHearOfChangedSignatures(t *testing.T) {
	s := newSim(t)
	author := s.start("author")
	caller := s.start("caller")
	other := s.start("other")
	s.allow(caller, acquire("order.go"))
	s.allow(other, acquire(tax))
	op := s.editing(total)
	op.Facts.Callers = []oplog.Caller{{Symbol: "order.go#Place", Of: total}}
	s.land(s.push(author, op))
	s.expectTold(caller, policy.EventSignature, "", total)
	if told := s.Sessions[other.Session].Inbox.Events; len(told) > 0 {
		t.Errorf("a session that holds no caller was told %+v", told)
	}
}

func TestAnInsertLeaseCoversOnlyAdding(t *testing.T) {
	s := newSim(t, "leases.on_push=require")
	ada := s.start("ada")
	s.allow(ada, &oplog.InsertLeases{Symbols: []oplog.Symbol{tax}})
	op := s.editing(tax)
	s.deny("not_leased", ada, op)
	op.Facts.Files[0].Symbols[0].Edit = oplog.Added
	s.allow(ada, op)
}

func TestAPersonsEditIsNeverJoinedByLine(t *testing.T) {
	s := newSim(t)
	ada := s.start("ada")
	s.allow(ada, &oplog.AcquireLeases{Symbols: []oplog.Symbol{cart}, Shared: true})
	c := s.push(ada, s.editing(total, tax))
	expect := func(want ...oplog.Symbol) {
		t.Helper()
		if got := s.Shared(c); !slices.Equal(got, want) {
			t.Fatalf("shared are %v, not %v", got, want)
		}
	}
	expect(total, tax)
	persons := s.push(byOwner, s.editing(tax))
	expect(total)
	s.land(persons)
	expect(total)
	s.land(s.push(byOwner, s.editing(cart)))
	expect()
}

func TestATreeOfSessionsSharesItsLimits(t *testing.T) {
	s := newSim(t, "sessions.ops_per_minute=3", "sessions.check_time_per_hour=10m", "sessions.max_subsessions=1")
	parent := s.start("parent")
	other := s.start("other")
	child := s.delegate(parent)
	s.allow(child, acquire(total))
	_, another := s.delegation(child, everything)
	s.deny("too_many_sessions", child, another)
	s.deny("rate_limited", parent, acquire(tax))
	s.allow(child, &oplog.Heartbeat{})
	s.pass(time.Minute)

	mine := s.push(child, s.editing(total))
	theirs := s.push(other, s.editing(tax))
	spend := func(d time.Duration, changes ...oplog.ChangeID) {
		s.allow(oplog.Actor{}, &oplog.Check{
			Tree:    s.newObject(),
			Changes: changes,
			Runs:    []oplog.Run{{Sandbox: "test", Millis: d.Milliseconds()}},
		})
	}
	spend(12*time.Minute, mine.ID, theirs.ID)
	s.allow(parent, s.editing("a.go"))
	spend(4*time.Minute, mine.ID)
	s.deny("over_quota", parent, s.editing("a.go"))
	s.allow(other, s.editing(tax))
	s.pass(time.Hour)
	s.allow(parent, s.editing("a.go"))
}

func TestExtendingASession(t *testing.T) {
	s := newSim(t)
	parent := s.start("parent")
	child := s.delegate(parent)
	const day = 24 * 3600
	s.deny("needs_person", parent, &oplog.ExtendSession{Session: parent.Session, TTL: day})
	s.deny("wider", byOwner, &oplog.ExtendSession{Session: child.Session, TTL: day})
	s.allow(byOwner, &oplog.ExtendSession{Session: parent.Session, TTL: day})
	s.pass(23 * time.Hour)
	s.allow(child, acquire(total))
	s.pass(2 * time.Hour)
	s.deny("session_expired", parent, acquire(total))
	s.allow(byOwner, &oplog.ExtendSession{Session: parent.Session})
	s.allow(parent, acquire(total))
	s.deny("session_expired", child, acquire(tax))
	s.pass(72 * time.Hour)
	if len(s.Sessions) > 0 {
		t.Errorf("%d sessions are remembered days after they ended", len(s.Sessions))
	}
}

func TestAnInboxIsBounded(t *testing.T) {
	s := newSim(t)
	ada := s.start("ada")
	const told = 300
	for range told {
		s.allow(ada, await(total))
	}
	inbox := &s.Sessions[ada.Session].Inbox
	if events, missed := inbox.After(0); len(events) != 256 || missed != told-256 || events[0].Cursor != missed+1 {
		t.Errorf("from the start: %d events, %d missed", len(events), missed)
	}
	if events, missed := inbox.After(told - 1); len(events) != 1 || missed != 0 || events[0].Cursor != told {
		t.Errorf("from the last but one: %+v, %d missed", events, missed)
	}
}

func TestAnExpiredSessionIsToldOfItsChange(t *testing.T) {
	s := newSim(t)
	ada := s.start("ada")
	c := s.push(ada, s.editing(total))
	s.pass(s.Sessions[ada.Session].Expires.UTC().Sub(s.Time.UTC()) + time.Second)
	s.allow(byOwner, &oplog.Reject{Changes: []oplog.ChangeRef{c.ChangeRef}})
	if ended := s.Sessions[ada.Session].Ended; ended != policy.Expired {
		t.Fatalf("the session is %q", ended)
	}
	s.expectTold(ada, policy.EventChange, "")
}

// cycle returns how long it takes to decide and apply the acquiring and releasing of one lease.
func (s *sim) cycle(by oplog.Actor) time.Duration {
	s.pass(time.Millisecond)
	s.lines = s.lines[:0]
	start := time.Now()
	s.allow(by, acquire("f0.go#Cart.Wanted"))
	s.allow(by, release("f0.go#Cart.Wanted"))
	return time.Since(start)
}

// compareCycles times two repositories in turn, and reports their medians and the ratio.
func compareCycles(b *testing.B, small, large *sim) {
	inSmall := small.start("timed")
	inLarge := large.start("timed")
	var smalls, larges []time.Duration
	for b.Loop() {
		smalls = append(smalls, small.cycle(inSmall))
		larges = append(larges, large.cycle(inLarge))
	}
	median := func(times []time.Duration) float64 { return float64(slices.Sorted(slices.Values(times))[len(times)/2]) }
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(smalls), "small-ns")
	b.ReportMetric(median(larges), "large-ns")
	b.ReportMetric(median(larges)/median(smalls), "ratio")
}

const unlimited = "sessions.ops_per_minute=100000000"

// BenchmarkAcquire compares 10 leases held with 10,000.
func BenchmarkAcquire(b *testing.B) {
	holding := func(n int) *sim {
		s := newSim(b, unlimited)
		var holders []oplog.Actor
		for range 10 {
			holders = append(holders, s.start("holder"))
		}
		for i := range n {
			s.allow(holders[i%len(holders)], acquire(oplog.Symbol(fmt.Sprintf("f%d.go#Cart.M%d", i/100, i))))
		}
		return s
	}
	compareCycles(b, holding(10), holding(10_000))
}

// BenchmarkDecideAsTheLogGrows compares a log of about 1,000 entries with one of
// 200,000, both of sessions that have come, landed changes and gone.
func BenchmarkDecideAsTheLogGrows(b *testing.B) {
	after := func(entries oplog.Seq) *sim {
		s := newSim(b, unlimited, "observation.unobserved=allow")
		for s.Head.Seq < entries {
			by := s.start("past")
			for range 100 {
				s.cycle(by)
				s.land(s.push(by, s.editing(total)))
			}
			s.pass(time.Hour)
		}
		return s
	}
	compareCycles(b, after(1000), after(200_000))
}
