package sandbox

import (
	"context"
	"net"
	"os/exec"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"
)

// OwnNamespaces is whether a closed box has addresses and a /tmp of its own.
const OwnNamespaces = false

const (
	seatbeltProgram                      = "/usr/bin/sandbox-exec"
	getModes, setModes, setModesAndFlush = unix.TIOCGETA, unix.TIOCSETA, unix.TIOCSETAF
)

var backends = []Backend{{Name: "seatbelt", command: seatbelt}}

// systemPaths returns the runtime that every command gets.
func systemPaths() []string {
	return []string{
		"/usr", "/bin", "/sbin", "/System/Library", "/System/Cryptexes", "/Library/Apple",
		"/Library/Developer", "/Library/Frameworks",
		"/Library/Java", "/Applications/Xcode.app", "/opt/homebrew", "/nix/store", "/private/var/select",
		"/private/var/db/timezone",
		"/private/var/db/xcode_select_link", "/private/etc/ssl", "/private/etc/hosts", "/private/etc/localtime",
		"/private/etc/protocols", "/private/etc/services",
	}
}

// seatbelt has a shell lead the command's process group, and kill the group when the command ends.
func seatbelt(ctx context.Context, spec Spec) (*exec.Cmd, error) {
	const leader = `"$@"; status=$?; trap '' TERM; kill -TERM 0; exit $status`
	cmd := exec.CommandContext(ctx, "/bin/sh", slices.Concat(
		[]string{
			"-c", leader, "sh", seatbeltProgram, "-p", spec.Profile(Closed), "/usr/bin/env",
			"-i", "TMPDIR=" + spec.Temp,
		}, spec.Env, spec.Argv)...)
	cmd.Dir = spec.Dir
	cmd.Env = []string{}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	return cmd, nil
}

// agentBackend runs the entry process as it is, since that applies the profile.
func agentBackend(Mode) *Backend {
	return &Backend{Name: "seatbelt", command: func(ctx context.Context, spec Spec) (*exec.Cmd, error) {
		_, err := exec.LookPath(seatbeltProgram)
		cmd := exec.CommandContext(ctx, spec.Argv[0], spec.Argv[1:]...)
		cmd.Env = []string{}
		return cmd, err
	}}
}

// restrict returns the command under its profile.
func restrict(e entry) ([]string, error) {
	return append([]string{seatbeltProgram, "-p", e.Spec.Profile(e.Mode)}, e.Spec.Argv...), nil
}

func remedy() string { return "run Lonca outside any other sandbox, since Seatbelt does not nest" }

func agentRemedy(Mode) string { return remedy() }

func platformHelper() (exit int, handled bool, err error) { return 0, false, nil }

// fromThisUser cannot tell: macOS does not say whose a TCP connection is.
func fromThisUser(net.Conn) bool { return true }

// The entry process is this one's child, so its number is known.

func askForSender(int) error { return nil }

func sender(*syscall.SocketControlMessage) (pid int, ok bool) { return 0, false }
