// Package incident is for when things go wrong: it calls a person, undoes landed changes, and erases private data.
package incident

import (
	"lonca.dev/lonca/internal/daemon/gate"
	"lonca.dev/lonca/internal/daemon/history"
	"lonca.dev/lonca/internal/daemon/ledger"
	"lonca.dev/lonca/internal/daemon/query"
	"lonca.dev/lonca/internal/store"
)

// Service handles one repository's incidents. It is safe for concurrent use.
type Service struct {
	gate    *gate.Gate
	ledger  *ledger.Ledger
	store   *store.Store
	history *history.Index
	queries *query.Service
}

// New returns the service of g's repository.
func New(g *gate.Gate, queries *query.Service) *Service {
	return &Service{gate: g, ledger: g.Ledger, store: g.Store, history: g.History, queries: queries}
}
