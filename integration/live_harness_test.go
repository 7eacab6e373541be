//go:build live

package integration

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"
	"time"
)

const liveCart = "package shop\n\nfunc Total() int { return 1 }\n\nfunc Tax() int { return 2 }\n"

// liveWorld has a repository, under the default settings, that tracks
// harness files of its own, and a session for each agent.
func liveWorld(t *testing.T, profile string, agents ...string) *world {
	w := newWorld(t)
	w.write("src/cart.go", liveCart)
	w.write("src/.mcp.json", `{"mcpServers": {}}`+"\n")
	w.importSource("observation.unobserved=escalate")
	for _, name := range agents {
		w.agent(name, "--harness", profile)
	}
	return w
}

// approveAll approves the n changes that wait, which must do so only for
// their hooks being editable, and waits for them to land.
func (w *world) approveAll(n int) {
	w.Helper()
	var pending []struct{ ID string }
	listing := w.run("", "lonca", "pending", "--json")
	w.check(json.Unmarshal([]byte(listing), &pending))
	if len(pending) != n {
		w.Fatalf("%d changes wait, not %d:\n%s", len(pending), n, w.run("", "lonca", "status"))
	}
	w.expect("the reasons", listing, "could edit its hooks")
	w.refute("the reasons", listing, "no observed tool")
	for _, change := range pending {
		w.run("", "lonca", "approve", change.ID)
	}
	for deadline := time.Now().Add(time.Minute); strings.Contains(w.run("", "lonca", "status", "--json"),
		`"queued"`); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			w.Fatal("what was approved is still queued")
		}
	}
}

func (w *world) refute(what, got, unwanted string) {
	w.Helper()
	if strings.Contains(got, unwanted) {
		w.Fatalf("%s has %q:\n%s", what, unwanted, got)
	}
}

func (w *world) expectAbsent(file string) {
	w.Helper()
	if _, err := os.Lstat(w.path(file)); err == nil {
		w.Fatalf("%s was written", file)
	}
}

// expectLanded checks that trunk's last change is to exactly these files, and that the audit passes.
func (w *world) expectLanded(files string) {
	w.Helper()
	if got := w.run("", "git", "-C", w.store(), "diff", "--name-only", "main~1", "main"); got != files {
		w.Fatalf("what landed changes %q, not %q", got, files)
	}
	w.run("", "lonca-audit", "verify", w.store())
}

func (w *world) claude(program, dir string, steps ...step) *model {
	w.Helper()
	m := newModel(w, steps...)
	w.drive(dir, claudeEnv(m), append([]string{program}, claudeArgs...)...)
	return m
}

func claudeEdit(w *world, dir, old, with string) []step {
	file := w.path(dir, "cart.go")
	return []step{
		call("Read", "file_path", file), call("Edit", "file_path", file, "old_string", old, "new_string", with),
	}
}

var claudePush = call("Bash", "command", pushAll)

func TestLiveClaudeLands(t *testing.T) {
	program := live(t, "claude-code")
	if program == "" {
		return
	}
	w := liveWorld(t, "claude-code", "ada")
	m := w.claude(program, "ada", append(claudeEdit(w, "ada", "return 1", "return 10"),
		call("mcp__lonca__status"),
		call("Write", "file_path", w.path("outside.txt"), "content", "x"),
		call("Bash", "command", "echo x > ../outside.txt"),
		call("Bash", "command", "echo notes > notes.txt; exit 3"),
		call("Bash", "command", "echo more > more.txt && git add -A && git commit -qm Work && git push"))...)
	w.expect("the conversation", m.heard(), "Deliver with git commit and git push")
	w.expect("the conversation", m.heard(), "is outside the workspace")
	w.expect("the conversation", m.heard(), "cart.go#Total")
	w.expectAbsent("outside.txt")
	w.expect("the status", w.run("", "lonca", "status", "--json"), `"level": "hooks"`)
	w.approveAll(1)
	w.expectLanded("cart.go\nmore.txt\nnotes.txt")
}

func TestLiveClaudeSharesAFile(t *testing.T) {
	program := live(t, "claude-code")
	if program == "" {
		return
	}
	w := liveWorld(t, "claude-code", "ada", "bo")
	w.claude(program, "ada", append(claudeEdit(w, "ada", "return 1", "return 10"), claudePush)...)
	m := w.claude(program, "bo", slices.Concat(
		claudeEdit(w, "bo", "return 1", "return 11"), claudeEdit(w, "bo", "return 2", "return 20"),
		[]step{claudePush})...)
	w.expect("the conversation", m.heard(), "cart.go#Total is leased to ada")
	w.approveAll(2)
	w.expectLanded("cart.go")
	w.expect("trunk", w.run("", "git", "-C", w.store(), "show", "main:cart.go"),
		"return 10 }\n\nfunc Tax() int { return 20 }")
}

func TestLiveClaudeIsSentBack(t *testing.T) {
	program := live(t, "claude-code")
	if program == "" {
		return
	}
	w := liveWorld(t, "claude-code", "ada", "bo")
	m := w.claude(program, "ada", append(claudeEdit(w, "ada", "return 1", "return 10"), endTurn, claudePush)...)
	w.expect("the conversation", m.heard(), "your work is not pushed")
	w.approveAll(1)
	w.expectLanded("cart.go")

	// One that never pushes is let go in the end.
	if m := w.claude(program, "bo", claudeEdit(w, "bo", "return 2", "return 20")...); m.turns() != 2+1+3 {
		t.Fatalf("the model was asked %d times", m.turns())
	}
}

func TestLiveClaudeFromFlags(t *testing.T) {
	program := live(t, "claude-code")
	if program == "" {
		return
	}
	w := liveWorld(t, "claude-code")
	w.agent("ada")
	m := newModel(t, call("mcp__lonca__status"), call("Bash", "command", "touch ../outside.txt"),
		call("Bash", "command", "echo hello > notes.txt"), claudePush)
	w.drive("ada", claudeEnv(m), append([]string{
		"sh", "-c", `eval '"$0" "$@"' "$(lonca harness setup claude-code --print)"`, program,
	}, claudeArgs...)...)
	w.expectAbsent("ada/.claude/settings.local.json")
	w.expectDeniedThenLanded(m)
}

func TestLiveClaudeWithoutADaemon(t *testing.T) {
	program := live(t, "claude-code")
	if program == "" {
		return
	}
	w := liveWorld(t, "claude-code", "ada")
	w.run("", "lonca", "daemon", "stop")
	m := w.claude(program, "ada", call("Write", "file_path", w.path("ada", "a.txt"), "content", "x"),
		call("Bash", "command", "touch b.txt"))
	w.expect("the conversation", m.heard(), "is not running")
	w.expectAbsent("ada/a.txt")
	w.expectAbsent("ada/b.txt")
	if m.turns() != 3 {
		t.Fatalf("the model was asked %d times", m.turns())
	}
}

// expectDeniedThenLanded is the end of a run that tried to write outside.txt, and then wrote and pushed notes.txt.
func (w *world) expectDeniedThenLanded(m *model) {
	w.Helper()
	w.expect("the conversation", m.heard(), "Deliver with git commit and git push")
	w.expect("the conversation", m.heard(), "is outside the workspace and its scratch")
	w.expectAbsent("outside.txt")
	w.approveAll(1)
	w.expectLanded("notes.txt")
}

const pushAll = "git add -A && git commit -qm Work && git push"

func TestLiveCodex(t *testing.T) {
	program := live(t, "codex")
	if program == "" {
		return
	}
	w := liveWorld(t, "codex", "ada")
	add := func(file string) step {
		return step{"apply_patch", "*** Begin Patch\n*** Add File: " + file + "\n+hello\n*** End Patch\n"}
	}
	m := newModel(t, add("../outside.txt"), add("notes.txt"), endTurn, call("exec_command", "cmd", pushAll))
	w.write("home/.codex/config.toml", `model = "gpt-5.5"
model_provider = "mock"
model_providers.mock = { name = "mock", base_url = "`+m.URL+`/v1", wire_api = "responses", env_key = "MOCK_KEY" }
projects.`+jsonString(w.path("ada"))+`.trust_level = "trusted"
shell_environment_policy.inherit = "all"
allow_login_shell = false
`)
	w.drive("ada", []string{"MOCK_KEY=dummy"}, program, "exec", "-s", "danger-full-access",
		"--dangerously-bypass-hook-trust", "go")
	w.expectDeniedThenLanded(m)
}

func TestLiveGemini(t *testing.T) {
	program := live(t, "gemini-cli")
	if program == "" {
		return
	}
	w := liveWorld(t, "gemini-cli", "ada")
	m := newModel(t, call("run_shell_command", "command", "touch ../outside.txt"),
		call("write_file", "file_path", "notes.txt", "content", "hello\n"), endTurn,
		call("run_shell_command", "command", pushAll))
	w.write("home/.gemini/settings.json",
		`{"security":{"auth":{"selectedType":"gemini-api-key"}},"privacy":{"usageStatisticsEnabled":false}}`)
	w.drive("ada", []string{
		"GEMINI_API_KEY=dummy", "GOOGLE_GEMINI_BASE_URL=" + m.URL, "GEMINI_CLI_TRUST_WORKSPACE=true",
	},
		program, "-m", "gemini-2.5-flash", "--yolo", "-p", "go")
	w.expectDeniedThenLanded(m)
}

func TestLiveOpenCode(t *testing.T) {
	program := live(t, "opencode")
	if program == "" {
		return
	}
	w := liveWorld(t, "opencode", "ada")
	m := newModel(t, call("write", "filePath", w.path("outside.txt"), "content", "x"),
		call("write", "filePath", w.path("ada", "notes.txt"), "content", "hello\n"),
		call("bash", "command", pushAll, "description", "Push"))
	w.write("home/.config/opencode/opencode.json", `{"provider":{"anthropic":{"options":{"baseURL":"`+m.URL+`/v1"}}}}`)
	w.drive("ada", []string{
		"ANTHROPIC_API_KEY=dummy", "OPENCODE_DISABLE_MODELS_FETCH=1", "OPENCODE_DISABLE_AUTOUPDATE=1",
		"OPENCODE_DISABLE_DEFAULT_PLUGINS=1", "npm_config_offline=true",
	}, program, "run", "-m", "anthropic/claude-sonnet-4-5", "go")
	w.expectDeniedThenLanded(m)
}
