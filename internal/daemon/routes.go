package daemon

import (
	"os"
	"slices"

	"lonca.dev/lonca/internal/base/fault"
	"lonca.dev/lonca/internal/base/version"
	"lonca.dev/lonca/internal/daemon/gate"
	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/internal/wire"
)

func allRoutes() []route {
	return slices.Concat(coreRoutes(), provisionRoutes(), leaseRoutes(), peopleRoutes(), hookRoutes(),
		boxRoutes(), sessionRoutes(), doorRoutes(), mirrorRoutes(), upstreamRoutes(), branchRoutes(), queryRoutes())
}

func coreRoutes() []route {
	return []route{
		handle(wire.DaemonStatus, forOwner, (*call).daemonStatus),
		handle(wire.DaemonStop, forOwner, func(c *call, _ wire.None) (wire.None, error) {
			c.then = c.stop
			return wire.None{}, nil
		}),

		handle(wire.Greet, forEntry,
			func(c *call, p wire.GreetParams) (wire.Greeting, error) { return c.repo.Greet(p) }),
		handle(wire.Enter, forEntry, (*call).enter),

		handle(wire.Submit, forLogged, func(c *call, o wire.Operation) (wire.Receipt, error) {
			return c.repo.Submit(c.caller, o)
		}),
		handle(wire.Push, forReaders, (*call).push),
		handle(wire.GetFacts, forReaders, (*call).facts),
		handle(wire.Fetch, forReaders, (*call).fetch),
		handle(wire.Describe, forReaders, func(c *call, _ wire.None) (wire.Repo, error) {
			return c.repo.Describe(c.caller)
		}),
		handle(wire.GetStatus, forReaders, func(c *call, _ wire.None) (wire.Status, error) {
			return c.repo.Queries.Status(c.caller)
		}),
		handle(wire.GetPending, forReaders, func(c *call, _ wire.None) ([]wire.Change, error) {
			return c.repo.Queries.Pending(c.caller)
		}),
		handle(wire.GetChange, forReaders, func(c *call, p wire.ChangeParams) (wire.Change, error) {
			return c.repo.Change(c.caller, p.ID)
		}),
		handle(wire.AwaitChange, forReaders, func(c *call, p wire.ChangeParams) (wire.Change, error) {
			c.cancelOnHangup()
			return c.repo.AwaitChange(c.ctx, c.caller, p.ID, c.progress)
		}),
		handle(wire.GetPolicy, forReaders, func(c *call, _ wire.None) (wire.Policy, error) {
			return c.repo.Queries.Policy()
		}),
	}
}

func (c *call) daemonStatus(wire.None) (wire.Daemon, error) {
	return wire.Daemon{
		PID:     os.Getpid(),
		Version: version.Version,
		Home:    string(c.home),
		Repos:   append([]string{}, c.home.Repos()...),
	}, nil
}

func (c *call) enter(p wire.EnterParams) (wire.Receipt, error) {
	if err := oplog.CheckName("person", p.Person); err != nil {
		return wire.Receipt{}, fault.Refusef("%w", err)
	}
	return c.repo.Submit(gate.Caller{Person: p.Person, Door: c.entrance.door}, p.Operation)
}
