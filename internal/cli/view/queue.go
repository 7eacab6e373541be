package view

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"lonca.dev/lonca/internal/base/text"
	"lonca.dev/lonca/internal/wire"
)

// Place says where a queued change stands.
func Place(c wire.Change) string {
	place := fmt.Sprint("number ", c.Place)
	if c.First {
		place += ", put first"
	}
	if left := time.Until(c.Expected); left > 0 {
		place += ", about " + Span(left) + " to go"
	}
	return place
}

// TestName names a test, by its ID if its name is private or has been redacted.
func TestName(t wire.Test) string { return cmp.Or(t.Name, string(t.ID), "the check "+t.Check) }

// TestRecord says how a test has behaved, and what has been done about it.
func TestRecord(t wire.Test) string {
	var parts []string
	if t.Flakes > 0 {
		parts = append(parts, fmt.Sprintf("flaky %s, last %s", text.Count(t.Flakes, "time"), FromNow(t.Flaked)))
	}
	if !t.Until.IsZero() {
		parts = append(parts, fmt.Sprintf("quarantined by %s, %s left", t.By, Span(max(0, time.Until(t.Until)))))
	}
	return cmp.Or(strings.Join(parts, "; "), "has lately failed")
}
