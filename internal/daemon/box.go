package daemon

import (
	"lonca.dev/lonca/internal/base/fault"
	"lonca.dev/lonca/internal/base/text"
	"lonca.dev/lonca/internal/daemon/gate"
	"lonca.dev/lonca/internal/daemon/repo"
	"lonca.dev/lonca/internal/harness/hardened"
	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/internal/wire"
	"lonca.dev/lonca/sandbox"
	"lonca.dev/lonca/sandbox/proxy"
)

func boxRoutes() []route {
	return []route{
		handle(wire.LocateSession, forOwner, (*call).locateSession),
		handle(wire.Diagnose, forOwner, (*call).diagnose),
		handle(wire.GetPlaces, forPeople, func(c *call, p wire.SessionRef) (oplog.Places, error) {
			return c.repo.Boxes.Places(p.Session)
		}),
		handle(wire.PlanBox, forPeople, func(c *call, p wire.PlanParams) (wire.BoxPlan, error) {
			return c.repo.Boxes.Plan(c.caller, p)
		}),
		handle(wire.GetRefusedHosts, forPeople, func(c *call, _ wire.None) ([]wire.RefusedHost, error) {
			return c.repo.Boxes.Refused(), nil
		}),
		handle(wire.EnterBox, forPeople, (*call).enterBox),
		handle(wire.Download, forPeople, (*call).download),
		handle(wire.LockSession, forReaders, (*call).lockSession),
	}
}

func (c *call) locateSession(p wire.SessionRef) (string, error) {
	var found []string
	for _, name := range c.home.Repos() {
		if repo, err := c.repos.get(name); err == nil {
			if _, err := repo.Queries.FindSession(gate.Caller{}, string(p.Session)); err == nil {
				found = append(found, name)
			}
		}
	}
	switch len(found) {
	case 0:
		return "", fault.Refusef("there is no session %.40s", p.Session).Hintf("lonca status lists the sessions")
	case 1:
		return found[0], nil
	}
	return "", fault.Failf("%.40s names a session in each of %s", p.Session, text.List(found)).
		Hintf("choose one with --repo")
}

// checkBox refuses a caller who cannot be running the box of a session.
func (c *call) checkBox(session oplog.SessionID) error {
	if !c.repo.Boxes.LaunchOf(session).Isolated || !c.entrance.owner {
		return fault.Refusef("session %.40s has no box here", session)
	}
	return nil
}

func (c *call) download(p wire.DownloadParams) (wire.None, error) {
	if err := c.checkBox(p.Session); err != nil {
		return wire.None{}, err
	}
	return wire.None{}, c.repo.Boxes.Download(gate.Caller{Session: p.Session, Door: oplog.DoorBox}, p.URL)
}

// enterBox serves one connection that lonca run accepted inside a box. The
// daemon keeps nothing of a box, so one that is running outlasts a restart.
func (c *call) enterBox(p wire.EnterBoxParams) (wire.None, error) {
	if err := c.checkBox(p.Session); err != nil {
		return wire.None{}, err
	}
	e := entrance{door: oplog.DoorBox, session: p.Session}
	c.then = func() {
		if !p.Proxy {
			c.serve(c.conn, e)
			return
		}
		c.serveProxy(bufferedConn{c.conn}, e, func(*proxy.Request) (*repo.Repo, gate.Caller, error) {
			return c.repo, gate.Caller{Session: p.Session, Door: e.door}, nil
		})
	}
	return wire.None{}, nil
}

// bufferedConn reads what its wire.Conn has read ahead before the rest.
type bufferedConn struct{ *wire.Conn }

func (c bufferedConn) Read(p []byte) (int, error) { return c.In.Read(p) }

func (c *call) lockSession(p wire.SessionRef) (wire.Locked, error) {
	if c.home.Install() == nil || c.repo.Boxes.LaunchOf(p.Session).Harness != hardened.Harness {
		return wire.Locked{}, nil
	}
	if gaps := c.hardeningGaps(); len(gaps) > 0 {
		return wire.Locked{Gaps: gaps}, nil
	}
	return wire.Locked{Locked: true}, c.repo.Boxes.Lock(c.caller, p.Session)
}

func (s *server) hardeningGaps() []wire.Note {
	gaps := hardened.Gaps(s.home.Install())
	if s.proxyAddress == "" {
		gaps = append(gaps, wire.Note{Message: "the shared proxy is not open", Hint: "the daemon's log says why"})
	}
	return gaps
}

func (c *call) diagnose(wire.None) (wire.Diagnosis, error) {
	d := wire.Diagnosis{Proxy: c.proxyAddress}
	if backend, err := sandbox.Detect(c.ctx); err != nil {
		d.SandboxProblem = wire.Note{Message: err.Error(), Hint: fault.From(err).Hint}
	} else {
		d.Sandbox = backend.Name
	}
	if c.home.Install() != nil {
		d.Gaps = c.hardeningGaps()
	}
	return d, nil
}
