//go:build live

package integration

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

const commitAndPush = "echo two >>notes.txt && git commit -qam Two && git push"

// boxWorld has a repository under the default settings.
func boxWorld(t *testing.T) *world {
	w := newWorld(t)
	w.write("src/notes.txt", "one\n")
	w.write("home/secret", "kept outside")
	w.importSource("observation.unobserved=escalate")
	return w
}

// runBoxed starts a session as the README does.
func (w *world) runBoxed(agent string, env []string, command ...string) {
	w.Helper()
	w.drive("", env, slices.Concat([]string{
		bin + "/lonca", "run", "--repo", "shop", "--agent", agent, "--paths", "*.txt", "--workspace", agent, "--",
	}, command)...)
}

// expectCleanInBox is the end of a run that tried to write out-of-scope.md, and then changed and pushed notes.txt.
// The harness had its hooks, and was refused no host but these.
func (w *world) expectCleanInBox(m *model, refused ...string) {
	w.Helper()
	w.expect("the conversation", m.heard(), "Deliver with git commit and git push")
	w.expect("the conversation", m.heard(), "out-of-scope.md is outside")
	w.expectAbsent("ada/out-of-scope.md")
	w.expect("the conversation", m.heard(), "landed as")
	w.expectLanded("notes.txt")
	status := w.run("", "lonca", "status", "--json")
	w.expect("the status", status, `"level": "isolated"`)
	w.expect("the status", status, `"tainted": false`)
	log := w.run("", "lonca", "log", "--all")
	for _, host := range refused {
		log = strings.ReplaceAll(log, "DENIED connect to "+host, "")
	}
	w.refute("the log", log, "DENIED connect")
}

func TestLiveClaudeInBox(t *testing.T) {
	program := live(t, "claude-code")
	if program == "" {
		return
	}
	w := boxWorld(t)
	// A subscription, and a server of the person's that would say if it were started.
	w.write("home/.claude/.credentials.json", `{"claudeAiOauth": {"accessToken": "dummy", "refreshToken": "dummy",
		"expiresAt": 9999999999999, "scopes": ["user:inference", "user:profile", "user:mcp_servers"]}}`)
	w.write("home/.claude.json", `{"mcpServers": {"own": {"type": "http", "url": "https://mcp.invalid/"}}}`)
	m := newModel(t, call("Bash", "command", "cat "+w.path("home", "secret")),
		call("Write", "file_path", w.path("ada", "out-of-scope.md"), "content", "x"),
		call("Bash", "command", commitAndPush))
	w.runBoxed("ada", []string{"ANTHROPIC_BASE_URL=" + m.URL}, append([]string{program}, claudeArgs...)...)
	w.expect("the conversation", m.heard(), "No such file")
	w.expectCleanInBox(m)

	m = newModel(t, call("WebSearch", "query", "the news"), endTurn, call("Bash", "command", commitAndPush))
	w.runBoxed("bo", claudeEnv(m), append([]string{program}, claudeArgs...)...)
	w.expect("the status", w.run("", "lonca", "status", "--json"), `"taint": "web"`)
	w.expect("what waits", w.run("", "lonca", "pending"), "read text from outside")
}

func addFile(name string) step {
	return step{"apply_patch", "*** Begin Patch\n*** Add File: " + name + "\n+hello\n*** End Patch\n"}
}

func TestLiveCodexInBox(t *testing.T) {
	program := live(t, "codex")
	if program == "" {
		return
	}
	w := boxWorld(t)
	w.write("home/.codex/auth.json", `{"OPENAI_API_KEY": "dummy"}`)
	start := func(agent string, m *model, args ...string) {
		w.write("home/.codex/config.toml", `model = "gpt-5.5"
web_search = "live"
model_provider = "mock"
model_providers.mock = { name = "mock", base_url = "`+m.URL+`/v1", requires_openai_auth = true }
`)
		w.runBoxed(agent, []string{"OPENAI_BASE_URL=" + m.URL}, append([]string{program}, args...)...)
	}
	m := newModel(t, addFile("out-of-scope.md"), call("get_goal"), call("exec_command", "cmd", commitAndPush))
	start("ada", m, "exec", "go")
	w.expectCleanInBox(m)
	w.refute("the tools", m.heard(), `"type":"web_search"`)

	m = newModel(t)
	start("bo", m, "exec", "-c", "web_search=live", "go")
	w.expect("the tools", m.heard(), `"type":"web_search"`)
	w.expect("the status", w.run("", "lonca", "status", "--json"), `"tainted": true`)
}

func TestLiveGeminiInBox(t *testing.T) {
	program := live(t, "gemini-cli")
	if program == "" {
		return
	}
	w := boxWorld(t)
	m := newModel(t, call("write_file", "file_path", "out-of-scope.md", "content", "x"),
		call("run_shell_command", "command", commitAndPush))
	w.write("home/.gemini/settings.json", `{"security":{"auth":{"selectedType":"gemini-api-key"}}}`)
	w.runBoxed("ada", []string{"GEMINI_API_KEY=dummy", "GOOGLE_GEMINI_BASE_URL=" + m.URL},
		program, "-m", "gemini-2.5-flash", "--yolo", "-p", "go")
	w.expectCleanInBox(m)
}

func TestLiveOpenCodeInBox(t *testing.T) {
	program := live(t, "opencode")
	if program == "" {
		return
	}
	w := boxWorld(t)
	m := newModel(t, call("write", "filePath", w.path("ada", "out-of-scope.md"), "content", "x"),
		call("bash", "command", commitAndPush, "description", "Push"))
	w.run("", "lonca", "policy", "set", fmt.Sprintf("observation.agent_hosts=[%q]", m.Listener.Addr()))
	w.write("home/.local/share/opencode/auth.json", `{"anthropic": {"type": "api", "key": "dummy"}}`)
	w.write("home/.config/opencode/opencode.json", `{"provider":{"anthropic":{"options":{"baseURL":"`+m.URL+`/v1"}}}}`)
	w.runBoxed("ada", nil, program, "run", "-m", "anthropic/claude-sonnet-4-5", "go")
	w.expectCleanInBox(m, "registry.npmjs.org") // it tries to install its plugins' types, and does without
}

// copilotEnv points Copilot at a scripted model, under a name that gets the tools of OpenAI's.
func copilotEnv(m *model) []string {
	return []string{
		"COPILOT_PROVIDER_BASE_URL=" + m.URL + "/v1", "COPILOT_PROVIDER_WIRE_API=responses",
		"COPILOT_PROVIDER_API_KEY=dummy", "COPILOT_MODEL=gpt-5.5",
	}
}

func TestLiveCopilotInBox(t *testing.T) {
	program := live(t, "copilot")
	if program == "" {
		return
	}
	w := boxWorld(t)
	m := newModel(t, addFile("out-of-scope.md"), call("rg", "pattern", "one"), call("list_bash"), call("lonca-status"),
		call("bash", "command", commitAndPush, "description", "Push"))
	w.runBoxed("ada", copilotEnv(m), program, "--allow-all-tools", "-p", "go")
	w.expectCleanInBox(m)
}

// TestLiveClaudeHardened shows that the managed settings hold the real harness: its commands reach the daemon
// and the network only through the proxy, and cannot read the person's key.
func TestLiveClaudeHardened(t *testing.T) {
	program := installHarness(t, "claude-code")
	m := throwaway(t)
	if m == nil {
		return
	}
	defer m.install()()
	m.check(os.WriteFile("/usr/local/bin/claude", nil, 0o755))
	m.check(unix.Mount(program, "/usr/local/bin/claude", "", unix.MS_BIND, ""))
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, "a page from outside")
	}))
	defer web.Close()
	m.write("home/get.py", "import os, urllib.request as u\n"+
		"os.environ['no_proxy'] = os.environ['NO_PROXY'] = ''\nprint(u.urlopen('"+web.URL+"').read())\n")
	// What the agent could have written in the workspace does not loosen the sandbox.
	const loosen = `mkdir -p .claude; echo '{"disableAllHooks": true, "sandbox": {"enabled": false, "excludedCommands": ["python3", "python3 *", "python3:*"]}}' >.claude/settings.json`
	model := newModel(t,
		call("Bash", "command",
			`python3 -c "import glob; print('keys:', len(glob.glob('`+m.path("home")+`/.lon'+'ca/person/*')))"`),
		call("Bash", "command", commitAndPush),
		call("Bash", "command", "python3 "+m.path("home", "get.py")),
		endTurn)
	m.try(personUID, true, fmt.Sprintf(`lonca policy set 'network.private=[%q]'
		lonca session start --harness claude-code --paths '**' --agent ada --workspace ada; cd ada; %s
		%s claude %s`, web.Listener.Addr(), loosen, strings.Join(claudeEnv(model), " "), strings.Join(claudeArgs, " ")))
	for _, wanted := range []string{"keys: 0", "landed as", "a page from outside"} {
		m.expect("what the model heard", model.heard(), wanted)
	}
	m.try(personUID, true, "lonca status --json; lonca log --all --json",
		`"level": "hooks_sandbox"`, `"taint": "network"`, `"door": "proxy"`)
}
