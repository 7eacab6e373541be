package integration

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestWatch drives the dashboard in a tmux server of its own, with these commands:
//
//	terminal COLUMNS ROWS  start lonca watch
//	keys KEY...            type, as tmux send-keys does
//	see REGEXP             wait until the screen matches, and leave it in stdout
func TestWatch(t *testing.T) {
	if _, err := exec.LookPath("tmux"); err != nil {
		t.Skip("tmux is not installed")
	}
	tmux := func(ts *testscript.TestScript, args ...string) []string {
		return append([]string{"-u", "-f", os.DevNull, "-S", ts.Getenv("TMUX_SOCKET")}, args...)
	}
	runScripts(t, "testdata/watch", map[string]command{
		"terminal": func(ts *testscript.TestScript, _ bool, args []string) {
			dir, err := os.MkdirTemp("", "tmux") // a socket's path must be short
			ts.Check(err)
			ts.Setenv("TMUX_SOCKET", filepath.Join(dir, "socket"))
			kill := exec.Command("tmux", tmux(ts, "kill-server")...)
			ts.Defer(func() {
				_ = kill.Run()
				_ = os.RemoveAll(dir)
			})
			ts.Check(ts.Exec("tmux", tmux(ts, "new-session", "-d", "-x", args[0], "-y", args[1], "sh", "-c",
				`lonca watch; echo "left with $?"; exec cat`)...))
		},
		"keys": func(ts *testscript.TestScript, _ bool, args []string) {
			ts.Check(ts.Exec("tmux", tmux(ts, append([]string{"send-keys"}, args...)...)...))
		},
		"see": func(ts *testscript.TestScript, neg bool, args []string) {
			cmdEventually(ts, neg, append([]string{args[0], "tmux"}, tmux(ts, "capture-pane", "-p")...))
		},
	})
}
