package sandbox

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestOnlyADelegatedGroupIsUsed(t *testing.T) {
	mount := t.TempDir()
	slice := filepath.Join(mount, "user.slice", "app.slice")
	if err := os.MkdirAll(slice, 0o755); err != nil {
		t.Fatal(err)
	}
	ours := slice
	if os.Getuid() == 0 {
		ours = ""
	}
	for membership, want := range map[string]string{
		"0::/user.slice/app.slice/terminal.scope\n":              ours,
		"4:memory:/a\n0::/user.slice/app.slice/terminal.scope\n": "",
		"0::/\n": "", "0::/../outside\n": "", "0::/gone/scope\n": "", "": "",
	} {
		if got := delegated(mount, membership); got != want {
			t.Errorf("%q: got %q, want %q", membership, got, want)
		}
	}
}

// An ordinary directory stands in for the kernel's files.
func TestAGroupGetsItsLimits(t *testing.T) {
	parent := t.TempDir()
	stale := filepath.Join(parent, cgroupPrefix+"999999999-1")
	if err := errors.Join(os.WriteFile(filepath.Join(parent, "cgroup.subtree_control"), []byte("cpu\n"), 0o644),
		os.Mkdir(stale, 0o755)); err != nil {
		t.Fatal(err)
	}
	group, err := makeCgroup(parent, Limits{MemoryMiB: 3, Processes: 7})
	if err != nil {
		t.Fatal(err)
	}
	defer group.remove()
	for file, want := range map[string]string{
		"../cgroup.subtree_control": "+memory +pids",
		"memory.max":                "3145728",
		"memory.swap.max":           "0",
		"pids.max":                  "7",
	} {
		if got, _ := os.ReadFile(filepath.Join(group.dir.Name(), file)); string(got) != want {
			t.Errorf("%s holds %q, want %q", file, got, want)
		}
	}
	if _, err := os.Stat(stale); err == nil {
		t.Error("the group of a dead process was left")
	}
}

func TestRuntimesStartUnderLimits(t *testing.T) {
	backend, err := Detect(t.Context())
	if err != nil {
		t.Skip(err)
	}
	for _, argv := range [][]string{
		{"go", "version"}, {"node", "-e", "new WebAssembly.Memory({initial: 1})"}, {"java", "-Xms64m", "-version"},
	} {
		t.Run(argv[0], func(t *testing.T) {
			program, err := exec.LookPath(argv[0])
			program, _ = filepath.EvalSymlinks(program)
			if err != nil {
				t.Skip(err)
			}
			var out strings.Builder
			outcome, err := backend.Run(t.Context(), Spec{
				Argv:     append([]string{program}, argv[1:]...),
				Dir:      "/",
				Temp:     t.TempDir(),
				ReadOnly: []string{filepath.Dir(filepath.Dir(program))},
				Limits:   Limits{MemoryMiB: 1024, DiskMiB: 100, Processes: 512},
			}, &out)
			if err != nil || outcome.Exit != 0 || !strings.HasPrefix(outcome.Limits, "memory=") {
				t.Errorf("%+v, %v: %s", outcome, err, &out)
			}
		})
	}
}
