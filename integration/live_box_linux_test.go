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

func TestLiveClaudeInBox(t *testing.T) {
	program := live(t, "claude-code")
	if program == "" {
		return
	}
	for _, flags := range [][]string{nil, {"--harness", "claude-code"}} {
		w := newWorld(t)
		w.write("src/notes.txt", "one\n")
		w.write("home/secret", "kept outside")
		m := newModel(t, call("Bash", "command", "cat "+w.path("home", "secret")),
			call("Bash", "command", commitAndPush), endTurn)
		w.importSource("observation.unobserved=escalate", fmt.Sprintf("observation.agent_hosts=[%q]",
			strings.TrimPrefix(m.URL, "http://")))
		w.drive("", claudeEnv(m), slices.Concat(
			[]string{bin + "/lonca", "run", "--repo", "shop", "--agent", "ada", "--paths", "**"},
			flags, []string{"--", program}, claudeArgs)...)
		w.expect("what the model heard", m.heard(), "No such file")
		w.expect("trunk", w.run("", "git", "-C", w.store(), "show", "main:notes.txt"), "two")
		w.expect("the status", w.run("", "lonca", "status", "--json"), `"level": "isolated"`)
		w.run("", "lonca-audit", "verify", w.store())
	}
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
