package policy

import (
	"cmp"
	"net/url"
	"strings"

	"github.com/cedar-policy/cedar-go"

	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/policy/settings"
)

// toolCall is the guard. Its reasons are public, so their subject is the
// tool, and only their words name a path or a command.
func (j *judgement) toolCall(op *oplog.ToolCall) {
	detail, ok := readPayload[oplog.ToolDetail](j, op.Detail)
	if !ok {
		j.deny("no_detail", "").sayf("the call came without its details")
	}
	j.checkToolName(op.Tool)
	if j.denied() {
		return
	}
	if detail.Unclear != "" {
		j.deny("unclear_call", op.Tool).sayf("%s", detail.Unclear).hintf("correct it, or do it in smaller steps")
	}
	if detail.Reserved != "" {
		j.deny("reserved_command", op.Tool).sayf("%s is not for agents", detail.Reserved).
			hintf("if it is needed, ask a person to run it")
	}
	for _, file := range detail.Files {
		j.checkToolFile(op.Tool, file)
	}
	for _, file := range detail.Edited {
		j.checkScope(j.session, file)
	}
	j.checkSecrets(op.Secrets)
	if !j.denied() {
		j.applyToolRules(op, detail)
	}
	if !j.denied() && len(op.Leases) > 0 {
		j.checkTake(op.Leases)
		j.checkClashes(op.Clashes)
	}
}

func (j *judgement) checkToolFile(tool string, file oplog.ToolFile) {
	switch {
	case file.Place == oplog.InLonca:
		j.deny("lonca_file", tool).sayf("%s is Lonca's own", file.Path).
			hintf("use git and the lonca command; they need nothing from there")
	case !file.Write:
	case file.Place == oplog.InConfig:
		j.deny("harness_file", tool).sayf("%s holds the configuration of the harness or of Git", file.Path).
			hintf("if it must change, ask a person")
	case file.Place == oplog.Outside:
		j.deny("outside_workspace", tool).sayf("%s is outside the workspace and its scratch directories", file.Path).
			hintf("keep temporary files in %s, at the workspace's root", oplog.ScratchDir)
	}
}

// applyToolRules asks the Cedar rules about each file and each URL of a call, or once if it has neither.
func (j *judgement) applyToolRules(op *oplog.ToolCall, detail oplog.ToolDetail) {
	ask := func(file oplog.ToolFile, address string) {
		before := len(j.denials)
		j.applySessionRules(j.session, op.Tool, "tool", cedar.NewEntityUID("Tool", cedar.String(op.Tool)),
			cedar.RecordMap{
				"tool":       cedar.String(op.Tool),
				"kind":       cedar.String(op.Does),
				"taints":     cedar.Boolean(op.Taint != ""),
				"command":    cedar.String(detail.Command),
				"path":       cedar.String(file.Path),
				"place":      cedar.String(file.Place),
				"write":      cedar.Boolean(file.Write),
				"credential": cedar.Boolean(file.Credential),
				"critical":   cedar.Boolean(file.Place == oplog.InWorkspace && j.Policy.Critical.Names(file.Path)),
				"url":        cedar.String(address),
				"host":       cedar.String(hostOf(address)),
			})
		for _, n := range j.denials[before:] {
			if about := cmp.Or(file.Path, address); about != "" {
				n.sayf("%.300s: %s", about, n.Message)
			}
		}
	}
	for _, file := range detail.Files {
		ask(file, "")
	}
	for _, address := range detail.URLs {
		ask(oplog.ToolFile{}, address)
	}
	if len(detail.Files)+len(detail.URLs) == 0 {
		ask(oplog.ToolFile{}, "")
	}
	// A tool call cannot wait for people, and harnesses let one through that is neither allowed nor denied.
	for _, n := range j.escalations {
		j.deny(string(n.Reason), "").sayf("%s", n.Message).
			hintf("a tool call cannot wait for that: ask a person to do it")
	}
}

func hostOf(address string) string {
	parsed, err := url.Parse(address)
	if err != nil {
		return ""
	}
	return strings.TrimSuffix(strings.ToLower(parsed.Hostname()), ".")
}

func (s *State) toolCall(e *oplog.Entry, op *oplog.ToolCall) {
	session := s.Sessions[e.By.Session]
	session.Observation.noteHook()
	if op.Taint != "" {
		s.taint(session, op.Taint)
	}
	if op.Does == string(settings.ToolLonca) {
		session.Observation.Announced++
	}
	if len(op.Leases) > 0 {
		s.take(session, op.Leases)
	}
}
