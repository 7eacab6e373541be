package sandbox

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"runtime"
	"slices"
	"syscall"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
	"golang.org/x/term"
)

// entryName is the argument that makes this program the first process of an agent's sandbox.
const entryName = "lonca-sandbox-entry"

// The entry process's descriptors: its socket to Attach, and then the command's three streams.
const (
	entrySocket  = 3
	entryStreams = 4
)

// entry is what that process is to set up.
type entry struct {
	Spec        Spec
	Mode        Mode
	Interactive bool

	streams []*os.File
}

// Helper does the work of this process if the sandbox started it, and reports
// whether it did. A program that uses the package calls it first in main.
func Helper() (exit int, handled bool) {
	exit, handled, err := platformHelper()
	if len(os.Args) == 2 && os.Args[1] == entryName {
		handled = true
		err = becomeCommand()
	}
	if len(os.Args) == 2 && os.Args[1] == dialerName {
		handled = true
		err = serveDials()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1, true
	}
	return exit, handled
}

// becomeCommand makes the listeners and the terminal, which must belong to the
// sandbox's namespaces, hands their far ends out, and runs the command.
func becomeCommand() error {
	runtime.LockOSThread()
	socket := os.NewFile(entrySocket, "attach")
	defer socket.Close()
	var e entry
	if err := json.NewDecoder(socket).Decode(&e); err != nil {
		return err
	}
	// A terminal takes injected input only from a process that it controls.
	_, _ = unix.Setsid() // it fails if this process leads a session already
	handed, err := openWays(e.Spec)
	if err != nil {
		return err
	}
	streams := []int{entryStreams, entryStreams + 1, entryStreams + 2}
	if terminals := slices.DeleteFunc(slices.Clone(streams), func(fd int) bool {
		return !term.IsTerminal(fd)
	}); len(terminals) > 0 {
		far, err := takeTerminal(terminals, e.Interactive)
		if err != nil {
			return fmt.Errorf("make a terminal: %w", err)
		}
		handed = append(handed, far)
	}
	argv, err := restrict(e)
	err = errors.Join(err, os.Chdir(e.Spec.Dir))
	if err != nil {
		return err
	}
	if err := unix.Sendmsg(entrySocket, []byte{0}, unix.UnixRights(handed...), nil, 0); err != nil {
		return err
	}
	for to, from := range streams {
		err = errors.Join(err, unix.Dup2(from, to))
	}
	err = errors.Join(err, closeOthersOnExec())
	if err != nil {
		return err
	}
	return syscall.Exec(argv[0], argv, e.Spec.Env)
}

// openWays returns a listener for each outlet, and then the dialer's socket if there are inlets.
func openWays(spec Spec) (fds []int, err error) {
	for _, outlet := range spec.Outlets {
		fd, err := listenOn(outlet)
		if err != nil {
			return nil, err
		}
		fds = append(fds, fd)
	}
	if !spec.needsDialer() {
		return fds, nil
	}
	fd, err := startDialer()
	return append(fds, fd), err
}

func listenOn(o Outlet) (fd int, err error) {
	listener, err := net.Listen(o.Network, o.Address)
	if err != nil {
		return 0, err
	}
	socket, _ := listener.(syscall.Conn) // both kinds of listener are
	raw, err := socket.SyscallConn()
	if err != nil {
		return 0, err
	}
	controlErr := raw.Control(func(own uintptr) { fd, err = unix.Dup(int(own)) })
	return fd, errors.Join(controlErr, err)
}

// takeTerminal puts a new terminal in the place of the caller's in streams, and returns its far end.
func takeTerminal(streams []int, interactive bool) (int, error) {
	far, near, err := pty.Open()
	if err != nil {
		return 0, err
	}
	defer far.Close()
	defer near.Close()
	own := int(near.Fd())
	if size, err := unix.IoctlGetWinsize(streams[0], unix.TIOCGWINSZ); err == nil {
		_ = unix.IoctlSetWinsize(own, unix.TIOCSWINSZ, size) // programs have a size to fall back on
	}
	if modes, err := unix.IoctlGetTermios(streams[0], getModes); err == nil {
		if !interactive { // the caller's terminal still turns line ends
			modes.Oflag &^= unix.OPOST
		}
		_ = unix.IoctlSetTermios(own, setModes, modes) // the default modes work too
	}
	if interactive {
		err = unix.IoctlSetInt(own, unix.TIOCSCTTY, 0)
	}
	for _, stream := range streams {
		err = errors.Join(err, unix.Dup2(own, stream))
	}
	if err != nil {
		return 0, err
	}
	return unix.Dup(int(far.Fd()))
}

// closeOthersOnExec keeps every descriptor but the streams from the
// command, also those that the user's shell left open.
func closeOthersOnExec() error {
	entries, err := os.ReadDir("/dev/fd")
	for _, e := range entries {
		var fd int
		if _, err := fmt.Sscan(e.Name(), &fd); err == nil && fd > syscall.Stderr {
			syscall.CloseOnExec(fd)
		}
	}
	return err
}
