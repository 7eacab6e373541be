package daemon

import (
	"lonca.dev/lonca/internal/checks/remote"
	"lonca.dev/lonca/internal/wire"
	"lonca.dev/lonca/policy"
)

// executor returns where checks run, and asks that service whether it is there.
func (c *call) executor(wire.None) (wire.Executor, error) {
	var set policy.Executor
	err := c.repo.Ledger.View(func(s *policy.State) { set = s.Executor })
	if err != nil || set.Name == "" {
		return wire.Executor{}, err
	}
	endpoint, trouble := remote.Probe(c.ctx, c.repo.Ledger.Text(set.Remote))
	e := wire.Executor{Name: set.Name, Lanes: set.Lanes, URL: endpoint.URL, Platform: endpoint.Platform}
	if trouble != nil {
		e.Error = "it " + trouble.Error()
	}
	return e, nil
}
