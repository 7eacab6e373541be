package boxes

import (
	"cmp"
	"encoding/json"
	"slices"

	"lonca.dev/lonca/internal/base/fault"
	"lonca.dev/lonca/internal/daemon/gate"
	"lonca.dev/lonca/internal/daemon/ledger"
	"lonca.dev/lonca/internal/harness"
	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/internal/wire"
	"lonca.dev/lonca/policy"
	"lonca.dev/lonca/policy/settings"
)

// LaunchOf returns how a session is run, and false if there is no such session.
func (svc *Service) LaunchOf(id oplog.SessionID) (launch oplog.Launch, ok bool) {
	svc.ledger.Peek(func(s *policy.State) {
		if session := s.Sessions[id]; session != nil {
			launch, ok = session.Launch, true
		}
	})
	return launch, ok
}

// Descends reports whether the session id is root, or was started from it at any remove.
func (svc *Service) Descends(id, root oplog.SessionID) (ok bool) {
	svc.ledger.Peek(func(s *policy.State) { ok = s.InBoxOf(id, root) })
	return ok
}

// Plan returns what goes into a session's box.
func (svc *Service) Plan(c gate.Caller, p wire.PlanParams) (wire.BoxPlan, error) {
	found, err := svc.queries.FindSession(c, string(p.Session))
	if err != nil {
		return wire.BoxPlan{}, err
	}
	p.Session = found.ID
	var notes []oplog.Note
	var session policy.Session
	var set *settings.Settings // a policy is replaced, never changed
	var trusted settings.Hosts
	err = svc.ledger.View(func(s *policy.State) {
		notes = s.WhyNotRun(&oplog.RunSession{Session: p.Session, Confined: p.Confined})
		if len(notes) == 0 {
			session = *s.Sessions[p.Session]
			set = s.Policy.Settings
			trusted = s.TrustedHosts(p.Session)
		}
	})
	if err != nil {
		return wire.BoxPlan{}, err
	}
	if len(notes) > 0 {
		return wire.BoxPlan{}, svc.gate.Refusal(c, notes)
	}
	plan := wire.BoxPlan{
		Session:  session.ID,
		Agent:    session.Agent,
		Logged:   session.Launch.Isolated || session.Launch.Confined,
		Env:      set.Isolation.Env,
		ReadOnly: set.Isolation.ReadOnly,
		Links:    set.Verification.Links,
		Limits:   wire.Limits(set.Isolation.Limits),
	}
	if json.Unmarshal([]byte(svc.ledger.Text(session.Places)), &plan.Places) != nil || plan.Places.Workspace == "" {
		return wire.BoxPlan{}, fault.Refusef("session %s has no workspace on this machine", session.ID).
			Hintf("start one with lonca run --agent NAME --paths GLOB -- COMMAND")
	}
	if profile := svc.profileOf(set, session.Launch.Harness, p.Program); profile != nil && !p.Confined {
		plan.Harness = profile.Name
		plan.HomeFiles = profile.HomeFiles
		plan.Hosts = profile.Hosts
		plan.Env = slices.Concat(profile.Env, plan.Env)
	}
	added := slices.DeleteFunc(slices.Clone(plan.Hosts), func(host string) bool {
		return slices.Contains(trusted, host)
	})
	plan.Logged = plan.Logged && len(added) == 0
	plan.Network = describeNetwork(set.Network, append(trusted, added...))
	return plan, nil
}

func describeNetwork(n settings.Network, trusted settings.Hosts) wire.Network {
	return wire.Network{
		Trusted: trusted, Private: n.Private, Others: string(cmp.Or(n.Others, settings.Deny)),
		Loopback: trusted.HasLoopback() || n.Private.HasLoopback(),
	}
}

// profileSet is the harnesses of one policy.
type profileSet struct {
	of  *settings.Settings
	all []*harness.Profile
}

// profileOf returns the profile that the session was given, or else the one that program starts.
func (svc *Service) profileOf(set *settings.Settings, name, program string) *harness.Profile {
	profiles := svc.profiles.Load()
	if profiles == nil || profiles.of != set {
		all, _ := harness.All(set.Tools) // a broken profile starts nothing
		profiles = &profileSet{set, all}
		svc.profiles.Store(profiles)
	}
	for _, p := range profiles.all {
		if p.Name == name || name == "" && p.Program == program {
			return p
		}
	}
	return nil
}

// Lock logs that the session's hooks and sandbox are held in place.
func (svc *Service) Lock(c gate.Caller, id oplog.SessionID) error {
	_, err := svc.gate.Record(c, ledger.Request{Op: &oplog.LockSession{Session: id}})
	return err
}
