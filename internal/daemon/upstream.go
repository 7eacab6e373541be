package daemon

import "lonca.dev/lonca/internal/wire"

func upstreamRoutes() []route {
	return []route{
		handle(wire.GetUpstream, forReaders, func(c *call, _ wire.None) (*wire.Upstream, error) {
			return c.repo.Mirrors.Upstream.Describe(c.caller), nil
		}),
		handle(wire.SyncUpstream, forPeople, func(c *call, _ wire.None) (*wire.Upstream, error) {
			c.cancelOnHangup()
			return c.repo.Mirrors.Upstream.Sync(c.ctx, c.caller)
		}),
		handle(wire.ResetUpstream, forPeople, func(c *call, p wire.ResetUpstreamParams) (wire.Receipt, error) {
			return c.repo.Mirrors.Upstream.Reset(c.ctx, c.caller, p)
		}),
	}
}
