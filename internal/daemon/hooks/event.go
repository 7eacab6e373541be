package hooks

import (
	"cmp"
	"encoding/json"
	"slices"

	"lonca.dev/lonca/internal/base/fault"
	"lonca.dev/lonca/internal/daemon/gate"
	"lonca.dev/lonca/internal/daemon/hooks/toolcall"
	"lonca.dev/lonca/internal/daemon/ledger"
	"lonca.dev/lonca/internal/git/object"
	"lonca.dev/lonca/internal/harness"
	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/internal/wire"
	"lonca.dev/lonca/policy"
	"lonca.dev/lonca/policy/settings"
	"lonca.dev/lonca/sandbox"
)

// hookContext is what it takes to watch one session's tools, and what that was made from.
type hookContext struct {
	params  wire.HookParams
	policy  object.ID
	profile *harness.Profile
	site    *toolcall.Site
}

// hookCall is one hook event being answered.
type hookCall struct {
	*Service
	*hookContext
	caller  gate.Caller
	session *hookedSession
	probe   toolcall.Prober
	event   harness.Event
}

// Answer answers one event of a session's harness. What the hook can do
// about an error is block, so a denial is an answer and not an error.
func (svc *Service) Answer(
	c gate.Caller, p wire.HookParams, data []byte, probe toolcall.Prober,
) (wire.HookAnswer, error) {
	if c.Door == oplog.DoorProxy { // hooks run outside the sandbox, so this would be a command posing as one
		return wire.HookAnswer{}, fault.Refusef("hook events cannot come through the proxy")
	}
	h := hookCall{Service: svc, caller: c, session: svc.sessionOf(c.Session), probe: probe}
	err := h.loadContext(p)
	if err != nil {
		return wire.HookAnswer{}, err
	}
	var answer wire.HookAnswer
	h.event, err = h.profile.Read(p.Event, data)
	switch {
	case err != nil:
	case h.event.Moment == settings.OnStart:
		answer, err = h.start()
	case h.event.Moment == settings.BeforeTool:
		err = h.before()
		answer = h.profile.Proceed(h.event, "")
	case h.event.Moment == settings.AfterTool:
		answer, err = h.after()
	case h.event.Moment == settings.OnStop:
		answer, err = h.stop()
	default:
		answer = h.profile.Proceed(h.event, "")
	}
	if err != nil {
		answer = h.profile.Refuse(h.event, err)
	}
	return answer, nil
}

func (h *hookCall) loadContext(p wire.HookParams) error {
	var current *policy.Policy
	var places oplog.Private
	var isolated bool
	h.ledger.Peek(func(s *policy.State) {
		if session := s.Sessions[h.caller.Session]; session != nil {
			current = s.Policy
			places = session.Places
			p.Harness = cmp.Or(p.Harness, session.Launch.Harness)
			isolated = session.Launch.Isolated
		}
	})
	if current == nil {
		return fault.Refusef("hooks are for sessions").Hintf("run the harness in a session's workspace")
	}
	p.Event = ""
	p.Size = 0
	h.hookContext = h.session.context.Load()
	if h.hookContext != nil && h.params == p && h.policy == current.Commit {
		return nil
	}
	tools := current.Settings.Tools
	profile, err := harness.Lookup(tools,
		cmp.Or(slices.Concat([]string{p.Harness}, tools.Lists.Shipped, tools.HarnessNames())...))
	if err != nil {
		return err
	}
	var given oplog.Places
	_ = json.Unmarshal([]byte(h.ledger.Text(places)), &given) // without them there is no scratch but the workspace's
	if isolated && sandbox.OwnNamespaces {
		given.Scratch = append(given.Scratch, "/tmp", "/var/tmp") // a box has its own
	}
	if isolated {
		given.Scratch = append(given.Scratch, "~") // likewise
	}
	site, err := toolcall.NewSite(h.probe, p, given.Scratch, profile, tools.Lists)
	if err != nil {
		return err
	}
	site.Boxed = isolated
	h.hookContext = &hookContext{params: p, policy: current.Commit, profile: profile, site: site}
	h.session.context.Store(h.hookContext)
	return nil
}

func (h *hookCall) record(op oplog.Op, payloads ...oplog.Payload) error {
	call, _ := op.(*oplog.ToolCall)
	_, err := h.gate.Record(h.caller, ledger.Request{
		By: h.caller.Actor(nil), Op: op, Payloads: payloads, ForgetIfDenied: call != nil && call.Secrets != nil,
	})
	return err
}
