package wire

import (
	"crypto/ed25519"
	"time"

	"lonca.dev/lonca/internal/git/object"
	"lonca.dev/lonca/internal/oplog"
)

// Calls about backups and the daemon's key.
var (
	// Backup takes a person's signature on an oplog.Backup, and sends the file in pieces.
	// Each is an item that holds its size, followed by raw bytes.
	Backup = Method[oplog.Proof, Receipt]{Name: "backup.take"}
	// StageRestore is followed by a backup, which it audits.
	StageRestore = Method[GreetParams, StagedRestore]{Name: "restore.stage", Last: true}
	// Restore makes the staged repository with a signed oplog.RecoverDaemonKey.
	Restore = Method[DaemonKeyParams, Receipt]{Name: "restore"}
	// NewDaemonKey makes a key for RotateDaemonKey, which takes a signed oplog.RotateDaemonKey.
	NewDaemonKey    = Method[None, ed25519.PublicKey]{Name: "daemon-key.new"}
	RotateDaemonKey = Method[DaemonKeyParams, Receipt]{Name: "daemon-key.rotate"}
)

// StagedRestore is a backup that has passed its audit.
type StagedRestore struct {
	Greeting
	// Last is the head of its log, and Time that of the last entry.
	Last oplog.Head `json:"last"`
	Time time.Time  `json:"time"`
	// Import is the commit that it was imported at, if it was.
	Import object.ID `json:"import,omitzero"`
	// Private says whether private data came with it.
	Private   bool              `json:"private"`
	Mirrors   []string          `json:"mirrors,omitempty"`
	DaemonKey ed25519.PublicKey `json:"daemon_key"`
	// Upstream is how changes land there, if it has one.
	Upstream oplog.LandBy `json:"upstream,omitempty"`
}

// DaemonKeyParams is the daemon's next key, signed for.
type DaemonKeyParams struct {
	Key ed25519.PublicKey `json:"key"`
	// Person is set where there is no token to tell.
	Person string       `json:"person,omitempty"`
	Proof  *oplog.Proof `json:"proof"`
}
