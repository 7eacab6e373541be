package provision

import (
	"testing"
	"time"

	"lonca.dev/lonca/internal/checks"
	"lonca.dev/lonca/internal/oplog"
)

func TestASlowSuiteGetsTheTimeThatItNeeds(t *testing.T) {
	for took, want := range map[time.Duration]time.Duration{
		time.Second: 0, 5 * time.Minute: 0, 6 * time.Minute: 15 * time.Minute, 20 * time.Minute: 40 * time.Minute,
	} {
		if got := timeoutFor(checks.Run{Run: oplog.Run{Millis: took.Milliseconds()}}, 10*time.Minute); got != want {
			t.Errorf("after %s: got %s, want %s", took, got, want)
		}
	}
}
