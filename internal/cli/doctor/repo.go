package doctor

import (
	"slices"

	"lonca.dev/lonca/internal/base/text"
	"lonca.dev/lonca/internal/checks/toolchain"
	"lonca.dev/lonca/internal/client"
	"lonca.dev/lonca/internal/client/identity"
	"lonca.dev/lonca/internal/wire"
	"lonca.dev/lonca/policy/settings"
)

func (e *exam) checkRepo(g *Group, repo string) {
	if e.daemon == nil {
		g.add(Warning, "start the daemon, and run lonca doctor again", "not checked, since there is no daemon")
		return
	}
	status, set, err := e.readRepo(repo)
	if err != nil {
		g.fail(err, "see "+e.home.Log())
		return
	}
	g.okf("your key is enrolled; the log has %s", text.Count(int(status.Head.Seq), "entry"))
	change := "lonca policy set --repo " + repo + " "
	if status.DiskFull {
		g.add(Problem, "make room on the disk of "+string(e.home), "the disk is full, so it can only be read")
	}
	if status.Frozen {
		g.add(Warning, "lonca unfreeze --repo "+repo, "it is frozen, so nothing lands")
	}
	if len(status.TrunkFails) > 0 {
		g.add(Warning, "see why with lonca change ID, for a queued change, and land a change that mends it",
			"trunk itself fails %s, so changes stay queued", text.List(status.TrunkFails))
	}
	if len(status.NewDefaults) > 0 {
		g.add(Warning, "lonca policy upgrade --repo "+repo, "Lonca now ships safer or better defaults for %s",
			text.List(status.NewDefaults))
	}
	if len(set.Verification.Links) > 0 {
		install := "uv sync"
		if slices.Contains(toolchain.Linked(set.Verification.Links), "node_modules") {
			install = "npm ci"
		}
		g.add(Warning, change+"'verification.setup="+install+"' 'verification.links=[]', with your project's command",
			"checks use the packages in verification.links, so a dependency bump is tested with the old version")
	}
	switch {
	case len(status.Checks) == 0 && set.Verification.Untested == settings.Escalate:
		g.add(Warning, change+"verification.test=COMMAND", "there is no test, so sessions' changes wait for a person")
	case len(status.Checks) == 0:
		g.add(Warning, change+"verification.test=COMMAND", "changes land untested")
	default:
		g.okf("changes must pass: %s", text.List(status.Checks))
	}
	if set.Observation.Unobserved == settings.Allow {
		g.add(Warning, change+"observation.unobserved=escalate",
			"the changes of unobserved sessions land without a person")
	}
	for _, s := range status.Sessions {
		if s.Ended == "" && s.Launch.Harness != "" && s.Level == "unobserved" {
			g.add(Warning,
				"start "+s.Launch.Harness+" in its workspace, after lonca harness setup "+s.Launch.Harness+" there",
				"the hooks of session %s (%s) are not reporting", s.ID, s.Agent)
		}
	}
}

func (e *exam) readRepo(repo string) (wire.Status, *settings.Settings, error) {
	c, err := identity.Client(e.home, repo)
	if err != nil {
		return wire.Status{}, nil, err
	}
	defer c.Close()
	c.Start = false
	status, err := client.Call(e.ctx, c, wire.GetStatus, wire.None{})
	if err != nil {
		return status, nil, err
	}
	policy, err := client.Call(e.ctx, c, wire.GetPolicy, wire.None{})
	if err != nil {
		return status, nil, err
	}
	set, err := settings.Parse(policy.Settings)
	return status, set, err
}
