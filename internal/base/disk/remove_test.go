package disk_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"lonca.dev/lonca/internal/base/disk"
)

func TestEmptyUndoesModesAndFollowsNoLink(t *testing.T) {
	dir, outside := t.TempDir(), t.TempDir()
	script := `mkdir -p shut/in kept && touch shut/in/a kept/b "$0/c" && ln -s "$0" link && chmod 0 shut/in shut && chmod 500 .`
	cmd := exec.Command("sh", "-ec", script, outside)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	if err := disk.Empty(dir, filepath.Join(dir, "kept")); err != nil {
		t.Fatal(err)
	}
	left, _ := filepath.Glob(filepath.Join(dir, "*"))
	_, keptErr := os.Stat(filepath.Join(dir, "kept", "b"))
	_, outsideErr := os.Stat(filepath.Join(outside, "c"))
	if len(left) != 1 || keptErr != nil || outsideErr != nil {
		t.Errorf("left %v: %v, %v", left, keptErr, outsideErr)
	}
}
