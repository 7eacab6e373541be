package integration

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestManners(t *testing.T) { runScripts(t, "testdata/manners", nil) }

func TestInit(t *testing.T) { runScripts(t, "testdata/init", nil) }

// TestUpgrade puts another release's command beside a running daemon.
func TestUpgrade(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	newer := filepath.Join(t.TempDir(), "lonca")
	build := exec.Command("go", "build", "-ldflags",
		"-s -w -X lonca.dev/lonca/internal/base/version.Version=v99.0.0", "-o", newer, "../lonca")
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	w.run("", "lonca", "init", "shop")
	const notice = "this is lonca v99.0.0, and the daemon still runs"
	for _, args := range [][]string{{"status"}, {"pending"}, {"daemon", "status"}} {
		if out := w.run("", append([]string{newer}, args...)...); strings.Count(out, notice) != 1 {
			t.Errorf("%s does not explain the upgrade once:\n%s", args, out)
		}
	}
	if out := w.run("", "lonca", "status"); strings.Contains(out, "still runs") {
		t.Errorf("the daemon's own release speaks of an upgrade:\n%s", out)
	}
}
