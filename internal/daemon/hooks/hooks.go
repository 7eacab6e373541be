// Package hooks answers the events of agents' harnesses: it finds out what a
// tool call does, has that decided and logged, and notes what the tool left behind.
package hooks

import (
	lru "github.com/hashicorp/golang-lru/v2"

	"lonca.dev/lonca/internal/daemon/gate"
	"lonca.dev/lonca/internal/daemon/ledger"
	"lonca.dev/lonca/internal/oplog"
)

// Service answers the hooks of one repository's sessions. It is safe for concurrent use.
type Service struct {
	gate     *gate.Gate
	ledger   *ledger.Ledger
	sessions *lru.Cache[oplog.SessionID, *hookedSession]
}

// New returns the service of g's repository.
func New(g *gate.Gate) *Service {
	sessions, _ := lru.New[oplog.SessionID, *hookedSession](maxHookedSessions) // the size is above zero
	return &Service{gate: g, ledger: g.Ledger, sessions: sessions}
}
