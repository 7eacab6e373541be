package policy

import (
	"cmp"
	"slices"
	"time"

	"lonca.dev/lonca/internal/oplog"
)

// Usage is what a tree of sessions has lately used.
type Usage struct {
	// Ops are the times of its operations in the last minute.
	Ops []oplog.Time `json:",omitempty"`
	// Checks are its shares of the checks that ended in the last hour.
	Checks []Charge `json:",omitempty"`
}

// Charge is time spent on checks.
type Charge struct {
	At    oplog.Time
	Spent time.Duration
}

// lastMinute returns the times in recent that are less than a minute before now.
func lastMinute(recent []oplog.Time, now oplog.Time) []oplog.Time {
	first, _ := slices.BinarySearch(recent, now.Add(-time.Minute)+1)
	return recent[first:]
}

// lastHour returns the charges that are less than an hour before now.
func lastHour(charges []Charge, now oplog.Time) []Charge {
	first, _ := slices.BinarySearchFunc(charges, now.Add(-time.Hour)+1, func(c Charge, t oplog.Time) int {
		return cmp.Compare(c.At, t)
	})
	return charges[first:]
}

func isMetered(op oplog.Op) bool {
	exempt, ok := op.(oplog.Unmetered)
	return !ok || !exempt.Unmetered()
}

// waitUntil returns how long it is to t, in whole seconds that are enough.
func (j *judgement) waitUntil(t oplog.Time) time.Duration {
	return oplog.SecondsOf(max(0, t.Sub(j.entry.Time))).Duration()
}

func (j *judgement) checkRate() {
	limit := j.Policy.Settings.Sessions.OpsPerMinute
	if recent := lastMinute(j.root(j.session).Usage.Ops, j.entry.Time); len(recent) >= limit && isMetered(j.entry.Op) {
		j.deny("rate_limited", "").
			sayf("the session has used its %d operations a minute (sessions.ops_per_minute)", limit).
			hintf("retry in %s", j.waitUntil(recent[len(recent)-limit].Add(time.Minute)))
	}
}

// countOperation takes whatever a live session asks as a sign of life, and
// counts it whatever the answer, unless the answer was to slow down.
func (s *State) countOperation(e *oplog.Entry) {
	session := s.Sessions[e.By.Session]
	if session == nil || session.Ended != "" {
		return
	}
	session.Active = e.Time
	session.Box.note(e)
	if isMetered(e.Op) && !slices.Contains(e.Decision.Reasons, "rate_limited") {
		usage := &s.root(session).Usage
		usage.Ops = append(lastMinute(usage.Ops, e.Time), e.Time)
	}
}

// checkQuota denies a push from a tree of sessions that has had its share of verification.
func (j *judgement) checkQuota() {
	quota := j.Policy.Settings.Sessions.CheckTimePerHour.Duration
	var spent time.Duration
	for _, charge := range slices.Backward(lastHour(j.root(j.session).Usage.Checks, j.entry.Time)) {
		spent += charge.Spent
		if quota > 0 && spent >= quota {
			j.deny("over_quota", "").
				sayf("the session has used its %s of checks an hour (sessions.check_time_per_hour)", quota).
				hintf("run the checks in your workspace, and push again in %s", j.waitUntil(charge.At.Add(time.Hour)))
			return
		}
	}
}

// chargeChecks shares the time of a run evenly among the changes that it tested.
func (s *State) chargeChecks(op *oplog.Check) {
	if op.Spare {
		return
	}
	var spent time.Duration
	for _, run := range op.Runs {
		spent += time.Duration(run.Millis) * time.Millisecond
	}
	for _, id := range op.Changes {
		if c := s.Changes[id]; c != nil && s.Sessions[c.Session] != nil {
			usage := &s.root(s.Sessions[c.Session]).Usage
			usage.Checks = append(lastHour(usage.Checks, s.Time),
				Charge{At: s.Time, Spent: spent / time.Duration(len(op.Changes))})
		}
	}
}
