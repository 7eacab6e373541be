//go:build live

package integration

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/lockedfile"

	"lonca.dev/lonca/internal/harness"
)

// offlineVariable is set, to the harness's program, in the copy of a test that runs without a network.
const offlineVariable = "LONCA_LIVE_PROGRAM"

// npmPackages are the harnesses' packages, each with a pattern for its program among what npm installs.
var npmPackages = map[string]struct{ name, program string }{
	"claude-code": {"@anthropic-ai/claude-code", "@anthropic-ai/claude-code-linux-*/claude"},
	"codex":       {"@openai/codex", ".bin/codex"},
	"copilot":     {"@github/copilot", ".bin/copilot"},
	"gemini-cli":  {"@google/gemini-cli", ".bin/gemini"},
	"opencode":    {"opencode-ai", "opencode-linux-*/bin/opencode"},
}

// live installs a harness and runs the calling test again, with a cleared environment, in a
// network namespace that holds only loopback. There it returns the harness's program. Here it
// returns "" once that run has ended, and the test has nothing more to do.
func live(t *testing.T, profile string) (program string) {
	if program := os.Getenv(offlineVariable); program != "" {
		return program
	}
	for _, need := range []string{"npm", "unshare", "ip"} {
		if _, err := exec.LookPath(need); err != nil {
			t.Skipf("the live tests need %s", need)
		}
	}
	program = installHarness(t, profile)
	toolchain, err := exec.Command("go", "env", "GOCACHE", "GOMODCACHE").Output()
	if err != nil {
		t.Fatal(err)
	}
	caches := strings.Split(string(toolchain), "\n")
	// The second namespace gives up being root, which harnesses treat specially.
	cmd := exec.Command("unshare", "--map-root-user", "--net", "sh", "-c",
		`ip link set lo up && exec unshare --map-user=1000 --map-group=1000 "$@"`, "sh",
		os.Args[0], "-test.v", "-test.run=^"+regexp.QuoteMeta(t.Name())+"$")
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), offlineVariable + "=" + program,
		// TestMain builds again, which must find everything done.
		"GOCACHE=" + caches[0], "GOMODCACHE=" + caches[1], "GOFLAGS=" + os.Getenv("GOFLAGS"), "GOPROXY=off",
	}
	out, err := cmd.CombinedOutput()
	if err != nil || !strings.Contains(string(out), "--- PASS: "+t.Name()) {
		t.Fatalf("without a network: %v\n%s", err, out)
	}
	return ""
}

// installHarness returns the program of the version that the profile names, from the user's cache.
func installHarness(t *testing.T, profile string) string {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	p, err := harness.Shipped(profile)
	check(err)
	cache, err := os.UserCacheDir()
	check(err)
	pkg := npmPackages[profile]
	dir := filepath.Join(cache, "lonca-live", filepath.Base(pkg.name)+"@"+p.Tried)
	check(os.MkdirAll(dir, 0o755))
	unlock, err := lockedfile.MutexAt(filepath.Join(dir, "lock")).Lock()
	check(err)
	defer unlock()
	if _, err := os.Stat(filepath.Join(dir, "installed")); err != nil {
		npm := exec.Command("npm", "install", "--prefix", dir, "--ignore-scripts", "--no-audit",
			"--no-fund", pkg.name+"@"+p.Tried)
		if out, err := npm.CombinedOutput(); err != nil {
			t.Fatalf("npm install: %v\n%s", err, out)
		}
		check(os.WriteFile(filepath.Join(dir, "installed"), nil, 0o644))
	}
	programs, _ := filepath.Glob(filepath.Join(dir, "node_modules", pkg.program))
	if len(programs) == 0 {
		t.Fatalf("%s has no %s", dir, pkg.program)
	}
	return programs[0]
}

// drive runs a harness in a directory of the world until it ends, with these variables besides the world's.
func (w *world) drive(dir string, env []string, args ...string) {
	w.Helper()
	ctx, cancel := context.WithTimeout(w.Context(), 5*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Dir = w.path(dir)
	cmd.Env = slices.Concat(environment(w.dir), env, []string{"PWD=" + w.path(dir)})
	cmd.WaitDelay = 10 * time.Second
	if out, err := cmd.CombinedOutput(); err != nil {
		w.Fatalf("%s: %v\n%s", args, err, out)
	}
}

// claudeEnv points Claude Code at a scripted model.
func claudeEnv(m *model) []string {
	return []string{
		"ANTHROPIC_BASE_URL=" + m.URL, "ANTHROPIC_API_KEY=dummy", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
	}
}

// claudeArgs make Claude Code do one turn, and ask nothing, so that only a hook can stop a tool.
var claudeArgs = []string{"-p", "go", "--output-format", "json", "--dangerously-skip-permissions"}

func (w *world) expect(what, got, wanted string) {
	w.Helper()
	if !strings.Contains(got, wanted) {
		w.Fatalf("%s lacks %q:\n%s", what, wanted, got)
	}
}
