package sandbox_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"lonca.dev/lonca/sandbox"
)

func TestMain(m *testing.M) {
	if exit, handled := sandbox.Helper(); handled {
		os.Exit(exit)
	}
	// Run inside a sandbox, the test binary is a client for the test's own listeners.
	if len(os.Args) == 4 && os.Args[1] == "dial" {
		_, err := net.Dial(os.Args[2], os.Args[3])
		fmt.Println("dial error:", err)
		os.Exit(0)
	}
	if len(os.Args) == 2 && os.Args[1] == "pairs" {
		_, stream := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
		_, datagram := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_DGRAM|syscall.SOCK_CLOEXEC, 0)
		fmt.Print(stream, ", ", datagram)
		os.Exit(0)
	}
	os.Exit(m.Run())
}

type box struct {
	*testing.T
	backend *sandbox.Backend
	spec    sandbox.Spec
}

func eachBackend(t *testing.T, test func(box)) {
	for _, name := range []string{"bubblewrap", "landlock"} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("LONCA_SANDBOX", name)
			backend, err := sandbox.Detect(t.Context())
			if err != nil {
				t.Skip(err)
			}
			dir := t.TempDir()
			test(box{
				t, backend,
				sandbox.Spec{Dir: dir, Writable: []string{dir}, Temp: t.TempDir(), Env: []string{"PATH=/usr/bin:/bin"}},
			})
		})
	}
}

func (b box) run(script string, args ...string) (int, string) {
	b.Helper()
	var out strings.Builder
	b.spec.Argv = append([]string{"/bin/sh", "-c", script, "sh"}, args...)
	outcome, err := b.backend.Run(b.Context(), b.spec, &out)
	if err != nil {
		b.Fatal(err)
	}
	// Under make cover, the test binary says this when it runs in a sandbox.
	const uncounted = "warning: GOCOVERDIR not set, no coverage data emitted\n"
	return outcome.Exit, strings.ReplaceAll(out.String(), uncounted, "")
}

func (b box) write(path string) string {
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755),
		os.WriteFile(path, []byte("content"), 0o644)); err != nil {
		b.Fatal(err)
	}
	return path
}

func TestOnlyNamedFilesAreInReach(t *testing.T) {
	eachBackend(t, func(b box) {
		tools := b.TempDir()
		outside := b.write(filepath.Join(b.TempDir(), "secret"))
		tool := b.write(filepath.Join(tools, "tool"))
		hidden := b.write(filepath.Join(tools, "home", "key"))
		b.spec.ReadOnly = []string{tools}
		b.spec.Hidden = []string{filepath.Dir(hidden)}
		b.Setenv("TEST_SECRET", "value")
		if exit, out := b.run(`cat "$1" && echo x >made && echo y >"$TMPDIR/t" && echo "[$TEST_SECRET]"`,
			tool); exit != 0 || out != "content[]\n" {
			b.Errorf("allowed work: exit %d, %q", exit, out)
		}
		for _, attempt := range [][2]string{
			{`cat "$1"`, outside}, {`rm "$1"`, outside}, {`cat "$1"`, hidden}, {`echo x >"$1"`, tool},
		} {
			exit, _ := b.run(attempt[0], attempt[1])
			if content, _ := os.ReadFile(attempt[1]); exit == 0 || string(content) != "content" {
				b.Errorf("%v: exit %d, and the file holds %q", attempt, exit, content)
			}
		}
	})
}

func TestNoSocketIsInReach(t *testing.T) {
	eachBackend(t, func(b box) {
		program, _ := os.Executable()
		b.spec.ReadOnly = []string{program}
		for network, address := range map[string]string{"tcp": "127.0.0.1:0", "unix": filepath.Join(b.TempDir(), "s")} {
			listener, err := net.Listen(network, address)
			if err != nil {
				b.Fatal(err)
			}
			_, out := b.run(`"$@"`, program, "dial", network, listener.Addr().String())
			listener.Close()
			if !strings.Contains(out, "dial error: dial") {
				b.Errorf("%s: %s", network, out)
			}
		}
	})
}

func TestLandlockLeavesOnlyConnectedPairs(t *testing.T) {
	eachBackend(t, func(b box) {
		program, _ := os.Executable()
		b.spec.ReadOnly = []string{program}
		want := map[string]string{
			"bubblewrap": "<nil>, <nil>",
			"landlock":   "<nil>, operation not permitted",
		}[b.backend.Name]
		if _, out := b.run(`"$@"`, program, "pairs"); out != want {
			b.Errorf("got %q, want %q", out, want)
		}
	})
}

func TestMemoryIsLimitedInTotal(t *testing.T) {
	eachBackend(t, func(b box) {
		var out strings.Builder
		b.spec.Argv = []string{"/bin/sh", "-c", ":"}
		if outcome, err := b.backend.Run(b.Context(), b.spec, &out); err != nil ||
			outcome.Limits != "memory=watch" && outcome.Limits != "memory=cgroup" {
			b.Errorf("by default: %+v, %v", outcome, err)
		}
		// Each dd fills its buffer, which is within the limit, and then waits to be read.
		b.spec.Limits.MemoryMiB = 64
		b.spec.Argv[2] = `for i in $(seq 20); do dd if=/dev/zero bs=24M count=1 | sleep 20 & sleep 0.1; done; wait; exit 1`
		if outcome, err := b.backend.Run(b.Context(), b.spec, &out); err != nil ||
			outcome.Exceeded != sandbox.ExceededMemory {
			b.Errorf("%+v, %v: %s", outcome, err, &out)
		}
	})
}

func TestNothingOutlivesTheCommand(t *testing.T) {
	eachBackend(t, func(b box) {
		const leave = `setsid sh -c 'while :; do echo >>alive; sleep 0.02; done' & until [ -e alive ]; do :; done; `
		if exit, _ := b.run(leave + "exit 3"); exit != 3 {
			b.Errorf("exit %d", exit)
		}
		ctx, cancel := context.WithTimeout(b.Context(), 300*time.Millisecond)
		defer cancel()
		b.spec.Argv = []string{"/bin/sh", "-c", leave + "sleep 60"}
		if _, err := b.backend.Run(ctx, b.spec, &strings.Builder{}); !errors.Is(err, context.DeadlineExceeded) {
			b.Errorf("at the time limit: %v", err)
		}
		alive := filepath.Join(b.spec.Dir, "alive")
		if err := os.Remove(alive); err != nil {
			b.Fatal(err)
		}
		time.Sleep(100 * time.Millisecond)
		if _, err := os.Stat(alive); err == nil {
			b.Error("a background process is still writing")
		}
	})
}

func TestASandboxThatCannotStartIsNotAFailedCommand(t *testing.T) {
	eachBackend(t, func(b box) {
		b.spec.Dir = "/no/such/directory"
		b.spec.Argv = []string{"true"}
		if _, err := b.backend.Run(b.Context(), b.spec, &strings.Builder{}); err == nil {
			b.Error("no error")
		}
	})
}

func TestTheSystemsOwnTokensAreOutOfReach(t *testing.T) {
	eachBackend(t, func(b box) {
		if _, out := b.run(`cat /usr/etc/npmrc /usr/local/etc/npmrc 2>/dev/null; echo end`); out != "end\n" {
			b.Errorf("read %d bytes", len(out))
		}
	})
}
