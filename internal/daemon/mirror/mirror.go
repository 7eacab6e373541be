// Package mirror copies a repository to its mirrors, and brings in what was pushed to one directly.
package mirror

import (
	"sync"

	"lonca.dev/lonca/internal/daemon/gate"
	"lonca.dev/lonca/internal/daemon/ledger"
	"lonca.dev/lonca/internal/store"
	"lonca.dev/lonca/policy"
)

// Service keeps one repository's mirrors. It is safe for concurrent use.
type Service struct {
	gate   *gate.Gate
	ledger *ledger.Ledger
	store  *store.Store
	// dir is out of every agent's reach.
	dir string

	// pulling is held while a mirror's commits are fetched or read.
	pulling sync.Mutex

	mu sync.Mutex
	// states starts empty, and the first push to each mirror finds out how far it has got.
	states map[policy.Mirror]*mirrorState
}

// New returns the service of g's repository.
func New(g *gate.Gate) *Service {
	return &Service{
		gate:   g,
		ledger: g.Ledger,
		store:  g.Store,
		dir:    g.Home.Mirrors(g.Name),
		states: make(map[policy.Mirror]*mirrorState),
	}
}
