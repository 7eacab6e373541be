package daemon

import (
	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/internal/wire"
)

func peopleRoutes() []route {
	return []route{
		handle(wire.GetPeople, forReaders, func(c *call, _ wire.None) ([]wire.Person, error) {
			return c.repo.Queries.People()
		}),
		handle(wire.GetAmendments, forPeople, func(c *call, _ wire.None) ([]wire.Amendment, error) {
			return c.repo.Queries.Amendments()
		}),
		handle(wire.CheckPolicy, forPeople, func(c *call, files oplog.PolicyFiles) (wire.PolicyCheck, error) {
			c.cancelOnHangup()
			return c.repo.Queries.CheckPolicy(c.ctx, files)
		}),
		handle(wire.PlanRevert, forPeople, func(c *call, p wire.RevertParams) (wire.RevertPlan, error) {
			return c.repo.Incidents.PlanRevert(c.ctx, c.caller, p)
		}),
		handle(wire.Revert, forPeople, func(c *call, p wire.SignedRevert) (wire.Pushed, error) {
			c.cancelOnHangup()
			return c.repo.Incidents.Revert(c.ctx, c.caller, p, c.progress)
		}),
		handle(wire.PlanRedaction, forPeople, func(c *call, op oplog.Redact) (wire.RedactionPlan, error) {
			return c.repo.Incidents.PlanRedaction(c.ctx, op)
		}),
		handle(wire.FinishRedactions, forPeople, func(c *call, _ wire.None) (wire.None, error) {
			return wire.None{}, c.repo.Incidents.FinishRedactions(c.ctx)
		}),
	}
}
