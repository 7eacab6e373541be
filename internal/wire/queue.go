package wire

import (
	"time"

	"lonca.dev/lonca/internal/oplog"
)

// Calls about the queue and its tests, for people.
var (
	// ListTests returns the tests that are flaky, are in quarantine, or have lately failed.
	ListTests   = Method[None, []Test]{Name: "test.list"}
	GetExecutor = Method[None, Executor]{Name: "executor"}
)

// Test is what is known of one test, or with no ID of a check that reports none.
type Test struct {
	ID oplog.TestID `json:"id,omitempty"`
	// Name is only for people.
	Name  string `json:"name,omitempty"`
	Check string `json:"check,omitempty"`
	// Flakes is how often it has failed and also passed on one tree, last at Flaked. Runs is how often its check ran.
	Flakes int       `json:"flakes,omitempty"`
	Flaked time.Time `json:"flaked,omitzero"`
	Runs   int       `json:"runs,omitempty"`
	// Until is when its quarantine ends, which By began.
	Until time.Time `json:"quarantined_until,omitzero"`
	By    string    `json:"quarantined_by,omitempty"`
}

// FailedTest is a test that failed in a change's checks.
type FailedTest struct {
	Name   string `json:"name"`
	Output string `json:"output,omitempty"`
}

// Executor is where checks run. With no Name, that is the daemon's machine.
type Executor struct {
	Name  string `json:"name,omitempty"`
	Lanes int    `json:"lanes,omitempty"`
	URL   string `json:"url,omitempty"`
	// Platform are its properties, as NAME=value.
	Platform []string `json:"platform,omitempty"`
	// Error is why it cannot be used now.
	Error string `json:"error,omitempty"`
}
