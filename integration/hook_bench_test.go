package integration

import (
	"fmt"
	"os"
	"os/exec"
	"testing"
	"time"

	"lonca.dev/lonca/integration/gatetest"
)

const hookRounds = 100

// timeProcess returns how long a command that must succeed takes, from its start to its end, given input.
func (w *world) timeProcess(dir, input string, args ...string) time.Duration {
	w.Helper()
	w.write("input", input)
	stdin, err := os.Open(w.path("input"))
	w.check(err)
	defer stdin.Close()
	cmd := w.command(dir, args...)
	cmd.Stdin = stdin
	cmd.Stderr = os.Stderr
	start := time.Now()
	w.check(cmd.Run())
	return time.Since(start)
}

// hookedWorld has a session ada with Claude Code's hooks, and a shop.go of 2,000 lines.
func hookedWorld(b *testing.B) *world {
	w := newWorld(b)
	w.write("src/shop.go", gatetest.Functions(400, nil))
	w.importSource()
	w.agent("ada", "--harness", "claude-code")
	return w
}

// hookCases return the i-th event of each kind, and leave the workspace as it is before that event.
var hookCases = []struct {
	name  string
	event func(w *world, i int) string
}{
	{"shell", func(w *world, i int) string {
		return hookEvent(w.path("ada"), "PreToolUse", "Bash", "command",
			fmt.Sprintf("go test -run Test%d ./... 2>&1 | tail -20", i))
	}},
	{"read", func(w *world, _ int) string {
		return hookEvent(w.path("ada"), "PreToolUse", "Read", "file_path", w.path("ada", "shop.go"))
	}},
	// Each edit is to the file as the edit before it left it.
	{"edit", func(w *world, i int) string {
		edited := make(map[int]int)
		for n := range i {
			edited[n] = 1
		}
		return editEvent(w, gatetest.Functions(400, edited), i)
	}},
	// Each is to a version of the file that the daemon has not seen.
	{
		"first-edit",
		func(w *world, i int) string { return editEvent(w, gatetest.Functions(400, map[int]int{399: i}), i) },
	},
}

// benchmarkAfterShell times the hook that looks for what a command has written. Its workspace is new,
// and no Git of the agent's rewrites the index.
func benchmarkAfterShell(b *testing.B, program string) {
	w := newWorld(b)
	for i := range 2000 {
		w.write(fmt.Sprintf("src/p%d/f%d.go", i%100, i), gatetest.Functions(200, map[int]int{0: i}))
	}
	w.importSource()
	w.agent("ada", "--harness", "claude-code")
	var hook, empty, status []time.Duration
	for range hookRounds {
		w.timeProcess("ada", hookEvent(w.path("ada"), "PreToolUse", "Bash", "command", "make"), "lonca-hook")
		after := hookEvent(w.path("ada"), "PostToolUse", "Bash", "command", "make")
		hook = append(hook, w.timeProcess("ada", after, "lonca-hook"))
		empty = append(empty, w.timeProcess("ada", "", program))
		status = append(status, w.timeProcess("ada", "", "git", "--no-optional-locks", "status", "--porcelain"))
	}
	compare(b, hook, empty)
	b.ReportMetric(median(status).Seconds()*1000, "git-status-ms")
}

// editEvent makes src the content of shop.go, and returns an edit to its n-th function.
func editEvent(w *world, src string, n int) string {
	w.write("ada/shop.go", src)
	head := fmt.Sprintf("func F%d() int {\n\treturn ", n)
	return hookEvent(w.path("ada"), "PreToolUse", "Edit", "file_path", w.path("ada", "shop.go"),
		"old_string", head+"0", "new_string", head+"1")
}

// emptyProgram builds a Go program that does nothing, as the hook is built, and returns its path.
func emptyProgram(b *testing.B) string {
	w := newWorld(b)
	w.write("empty.go", "package main\n\nfunc main() {}\n")
	build := exec.Command("go", "build", "-ldflags=-s -w", "-o", w.path("empty"), w.path("empty.go"))
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	build.Stderr = os.Stderr
	w.check(build.Run())
	return w.path("empty")
}

// BenchmarkHook times the whole process of a logged hook, beside an empty Go program.
func BenchmarkHook(b *testing.B) {
	program := emptyProgram(b)
	for _, c := range hookCases {
		b.Run(c.name, func(b *testing.B) {
			w := hookedWorld(b)
			var hook, empty []time.Duration
			for i := range hookRounds {
				hook = append(hook, w.timeProcess("ada", c.event(w, i), "lonca-hook"))
				empty = append(empty, w.timeProcess("ada", "", program))
			}
			compare(b, hook, empty)
		})
	}
	b.Run("after-shell", func(b *testing.B) { benchmarkAfterShell(b, program) })
}

// BenchmarkHookCrowded times a hook among 200 live sessions that each hold a lease, beside the same hook alone.
func BenchmarkHookCrowded(b *testing.B) {
	alone := hookedWorld(b)
	crowded := hookedWorld(b)
	for i := range 199 {
		name := fmt.Sprint("agent", i)
		crowded.agent(name)
		edit := hookEvent(crowded.path(name), "PreToolUse", "Write", "file_path", name+".go",
			"content", "package shop\n")
		crowded.timeProcess(name, edit, "lonca-hook")
	}
	for _, c := range hookCases {
		b.Run(c.name, func(b *testing.B) {
			var many, one []time.Duration
			for i := range hookRounds {
				many = append(many, crowded.timeProcess("ada", c.event(crowded, i), "lonca-hook"))
				one = append(one, alone.timeProcess("ada", c.event(alone, i), "lonca-hook"))
			}
			compare(b, many, one)
		})
	}
}
