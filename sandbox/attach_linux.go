package sandbox

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"

	"github.com/landlock-lsm/go-landlock/landlock"
	landlocksys "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"
)

// OwnNamespaces is whether a closed box has addresses and a /tmp of its own.
const OwnNamespaces = true

const getModes, setModes, setModesAndFlush = unix.TCGETS, unix.TCSETS, unix.TCSETSF

func agentBackend(mode Mode) *Backend {
	if mode == Closed {
		return &backends[0]
	}
	return &Backend{Name: "landlock", command: func(ctx context.Context, spec Spec) (*exec.Cmd, error) {
		cmd := exec.CommandContext(ctx, spec.Argv[0], spec.Argv[1:]...)
		cmd.Env = []string{}
		cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL}
		cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
		return cmd, checkLandlock()
	}}
}

func agentRemedy(mode Mode) string {
	if mode == Closed {
		return remedy()
	}
	return "run Linux 6.2 or later with Landlock turned on, or leave out --confine"
}

// askForSender has the kernel say which process sent each message, as it is numbered here.
func askForSender(socket int) error {
	return syscall.SetsockoptInt(socket, syscall.SOL_SOCKET, syscall.SO_PASSCRED, 1)
}

func sender(m *syscall.SocketControlMessage) (pid int, ok bool) {
	credentials, err := syscall.ParseUnixCredentials(m)
	if err != nil || credentials.Pid == 0 {
		return 0, false
	}
	return int(credentials.Pid), true
}

// restrict does what the back end has left to the entry process, and returns the command to become.
func restrict(e entry) ([]string, error) {
	if e.Mode == Closed {
		// The login's keyring can hold credentials.
		// A kernel without keyrings has none to hide.
		_, _ = unix.KeyctlInt(unix.KEYCTL_JOIN_SESSION_KEYRING, 0, 0, 0, 0)
		return e.Spec.Argv, nil
	}
	// Landlock can only grant, so everything around the hidden paths is granted. The
	// right to list must hold from the root, or no directory above them could be read.
	rules := append(around(resolve(e.Spec.Hidden)), landlock.PathAccess(landlocksys.AccessFSReadDir, "/"),
		landlock.RWDirs(e.Spec.Writable...).WithRefer())
	if err := landlock.V5.BestEffort().RestrictPaths(rules...); err != nil {
		return nil, fmt.Errorf("apply Landlock: %w", err)
	}
	if err := dropCapabilities(); err != nil {
		return nil, fmt.Errorf("apply Landlock: %w", err)
	}
	return e.Spec.Argv, nil
}

// around returns rules that grant everything except the hidden paths.
func around(hidden []string) []landlock.Rule {
	var rules []landlock.Rule
	for _, dir := range append(ancestors(outermost(hidden)), "/") {
		entries, _ := os.ReadDir(dir) // what cannot be listed stays out
		for _, e := range entries {
			switch path := filepath.Join(dir, e.Name()); {
			case e.Type()&fs.ModeSymlink != 0 || holdsAny(path, hidden): // a link has the rights of what it leads to
			case e.IsDir():
				rules = append(rules, landlock.RWDirs(path).WithRefer().WithIoctlDev().IgnoreIfMissing())
			default:
				rules = append(rules, landlock.RWFiles(path).IgnoreIfMissing())
			}
		}
	}
	return rules
}
