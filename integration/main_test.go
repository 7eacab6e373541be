// Package integration tests Lonca as its users meet it: the real binaries and real Git.
package integration

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"testing"

	"lonca.dev/lonca/integration/gatetest"
)

// bin is the directory of the binaries under test.
var bin string

// coverDir is where the binaries count what they run, under make cover.
var coverDir = os.Getenv("LONCA_TEST_COVER")

func TestMain(m *testing.M) {
	gatetest.ServeHelpers()
	if err := build(); err != nil {
		fmt.Fprintln(os.Stderr, "build:", err)
		os.Exit(1)
	}
	os.Exit(m.Run())
}

// build makes the binaries, with the race detector if the tests have it.
func build() (err error) {
	dir := "bin"
	args := []string{"-s", "-C", "..", "build"}
	if info, ok := debug.ReadBuildInfo(); ok &&
		slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		dir = ".cache/race"
		args = append(args, "RACE=1")
	}
	if coverDir != "" {
		dir = ".cache/cover/bin"
		args = append(args, "BUILDFLAGS=-coverpkg=./...")
	}
	if bin, err = filepath.Abs(filepath.Join("..", dir)); err != nil {
		return err
	}
	cmd := exec.Command("make", append(args, "BIN="+dir)...)
	cmd.Stdout = os.Stderr
	cmd.Stderr = os.Stderr
	return cmd.Run()
}

// environment returns the variables of a user whose whole world is in work.
func environment(work string) []string {
	return []string{
		"PATH=" + bin + string(os.PathListSeparator) + os.Getenv("PATH"),
		"HOME=" + filepath.Join(work, "home"), "LONCA_HOME=" + filepath.Join(work, "lonca"), "USER=owner",
		"GIT_CONFIG_NOSYSTEM=1", "LC_ALL=C", "GOCOVERDIR=" + coverDir, "GORACE=halt_on_error=1 atexit_sleep_ms=0",
	}
}

// prepareHome gives that user a home directory and a Git identity.
func prepareHome(work string) error {
	const config = "[user]\n\tname = Owner\n\temail = owner@example.com\n[init]\n\tdefaultBranch = main\n"
	if err := os.MkdirAll(filepath.Join(work, "home"), 0o700); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(work, "home", ".gitconfig"), []byte(config), 0o600)
}

// stopDaemon stops the daemon of that user, if there is one.
func stopDaemon(work string) {
	cmd := exec.Command(filepath.Join(bin, "lonca"), "daemon", "stop")
	cmd.Env = environment(work)
	_ = cmd.Run() // the test has already judged the daemon
}
