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

// LaunchOf returns how a session is run. That is zero if there is no such session.
func (svc *Service) LaunchOf(id oplog.SessionID) (launch oplog.Launch) {
	svc.ledger.Peek(func(s *policy.State) {
		if session := s.Sessions[id]; session != nil {
			launch = session.Launch
		}
	})
	return launch
}

// Descends reports whether the session id is root, or was started from it at any remove.
func (svc *Service) Descends(id, root oplog.SessionID) (ok bool) {
	svc.ledger.Peek(func(s *policy.State) { ok = s.InBoxOf(id, root) })
	return ok
}

// Plan returns what goes into a session's box.
func (svc *Service) Plan(c gate.Caller, p wire.PlanParams) (wire.BoxPlan, error) {
	if p.New {
		return svc.planNew(p)
	}
	found, err := svc.queries.FindSession(c, string(p.Session))
	if err != nil {
		return wire.BoxPlan{}, err
	}
	p.Session = found.ID
	var notes []oplog.Note
	var session policy.Session
	var set *settings.Settings // a policy is replaced, never changed
	var trusted, admitted settings.Hosts
	err = svc.ledger.View(func(s *policy.State) {
		notes = s.WhyNotRun(&oplog.RunSession{Session: p.Session, Confined: p.Confined})
		if len(notes) == 0 {
			session = *s.Sessions[p.Session]
			set = s.SettingsOn(session.Capability.Target)
			trusted = s.TrustedHosts(p.Session)
			admitted = s.AdmittedHosts(p.Session)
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
		Rights:   session.Capability,
		Logged:   session.Launch.Isolated || session.Launch.Confined,
		Tainted:  found.Tainted,
		Env:      set.Isolation.Env,
		ReadOnly: slices.Concat(set.Verification.ReadOnly, set.Isolation.ReadOnly),
		Checks:   describeChecks(set.Verification),
		Limits:   wire.Limits(set.Isolation.Limits),
		Network: wire.Network{
			Trusted: trusted, Private: set.Network.Private, Admitted: admitted,
			Others: string(cmp.Or(set.Network.Others, settings.Deny)),
		},
	}
	if plan.Places, err = svc.placesOf(session); err != nil {
		return wire.BoxPlan{}, err
	}
	addProfile(&plan, svc.profileOf(set, session.Launch.Harness, p.Program), p.Confined)
	return plan, nil
}

// Places returns where a session was started.
func (svc *Service) Places(id oplog.SessionID) (oplog.Places, error) {
	session := policy.Session{ID: id}
	err := svc.ledger.View(func(s *policy.State) { session = *cmp.Or(s.Sessions[id], &session) })
	if err != nil {
		return oplog.Places{}, err
	}
	return svc.placesOf(session)
}

func (svc *Service) placesOf(session policy.Session) (places oplog.Places, err error) {
	if json.Unmarshal([]byte(svc.ledger.Text(session.Places)), &places) != nil || places.Workspace == "" {
		return places, fault.Refusef("session %s has no workspace on this machine", session.ID).
			Hintf("start one with %s", policy.RunAnew(session.Agent, session.Capability))
	}
	return places, nil
}

// planNew returns the part of a plan that is known before there is a session.
func (svc *Service) planNew(p wire.PlanParams) (wire.BoxPlan, error) {
	var set *settings.Settings
	if err := svc.ledger.View(func(s *policy.State) { set = s.Policy.Settings }); err != nil {
		return wire.BoxPlan{}, err
	}
	plan := wire.BoxPlan{Env: set.Isolation.Env}
	addProfile(&plan, svc.profileOf(set, p.Harness, p.Program), p.Confined)
	return plan, nil
}

func addProfile(plan *wire.BoxPlan, profile *harness.Profile, confined bool) {
	switch {
	case profile == nil:
	case confined: // it has the person's own home and variables, and needs only its hooks
		plan.Harness = profile.Name
		plan.Program = profile.Program
	default:
		plan.Harness = profile.Name
		plan.Profile = describeProfile(profile)
		plan.Env = slices.Concat(profile.Env, plan.Env)
	}
}

func describeProfile(p *harness.Profile) wire.Profile {
	described := wire.Profile{
		Program: p.Program, HomeFiles: p.HomeFiles, HomeKeys: p.HomeKeys, HomeSettings: p.HomeSettings,
		Hosts: p.Hosts, Args: p.Args, TaintArgs: p.TaintArgs,
	}
	for _, login := range p.Logins {
		described.Logins = append(described.Logins, wire.Login(login))
	}
	return described
}

// profileSet is the harnesses of one policy.
type profileSet struct {
	of  *settings.Settings
	all []*harness.Profile
}

// profileOf returns the profile that program starts, the session's before any other, or else the session's.
func (svc *Service) profileOf(set *settings.Settings, name, program string) *harness.Profile {
	profiles := svc.profiles.Load()
	if profiles == nil || profiles.of != set {
		all, _ := harness.All(set.Tools) // a broken profile starts nothing
		profiles = &profileSet{set, all}
		svc.profiles.Store(profiles)
	}
	var given, started *harness.Profile
	for _, p := range profiles.all {
		if p.Name == name {
			given = p
		}
		if p.Program == program && (started == nil || p == given) {
			started = p
		}
	}
	return cmp.Or(started, given)
}

// Lock logs that the session's hooks and sandbox are held in place.
func (svc *Service) Lock(c gate.Caller, id oplog.SessionID) error {
	_, err := svc.gate.Record(c, ledger.Request{Op: &oplog.LockSession{Session: id}})
	return err
}

func describeChecks(v settings.Verification) wire.BoxChecks {
	return wire.BoxChecks{
		Setup: v.Setup, Registries: v.Registries, Links: v.Links, Env: v.Env, ReadOnly: v.ReadOnly,
		Timeout: v.Timeout.Duration, Limits: wire.Limits(v.Limits),
	}
}
