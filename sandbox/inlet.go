package sandbox

import (
	"encoding/binary"
	"errors"
	"net"
	"os"
	"os/exec"
	"strconv"
	"sync"
	"syscall"

	"lonca.dev/lonca/internal/base/splice"
)

// Inlet carries the connections of a listener outside to a port on the command's own loopback.
type Inlet struct {
	// Listener is nil where the command has no loopback of its own, and listens on the machine's.
	Listener net.Listener `json:"-"`
	Port     uint16
}

// dialerName is the argument that makes this program a sandbox's dialer: a process inside that connects to
// a port when asked, and hands the connection out. No socket ever goes in, since one from
// outside could be connected again to anything on the machine's network.
const dialerName = "lonca-sandbox-dialer"

// startDialer starts the dialer, and returns the descriptor that it is asked by.
func startDialer() (int, error) {
	program, err := os.Executable()
	if err != nil {
		return 0, err
	}
	fds, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return 0, err
	}
	if err := closeOthersOnExec(); err != nil {
		return 0, err
	}
	theirs := os.NewFile(uintptr(fds[1]), "dialer")
	defer theirs.Close()
	// The shell ends at once, so that the command has no child that it did not start.
	cmd := exec.Command("/bin/sh", "-c", `"$@" &`, "sh", program, dialerName)
	cmd.ExtraFiles = []*os.File{theirs}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return fds[0], cmd.Run()
}

// serveDials answers each port that it is sent with a byte, and with a connection if something listens there.
func serveDials() error {
	socket := os.NewFile(entrySocket, "dialer")
	defer socket.Close()
	for {
		var port uint16
		if err := binary.Read(socket, binary.BigEndian, &port); err != nil {
			return err
		}
		var rights []byte
		file, dialErr := dialLoopback(port)
		if dialErr == nil {
			rights = syscall.UnixRights(int(file.Fd()))
		}
		err := syscall.Sendmsg(entrySocket, []byte{0}, rights, nil, 0)
		_ = file.Close() // there may be none
		if err != nil {
			return err
		}
	}
}

// dialLoopback tries both families, since a server that listens on "localhost" may have either.
func dialLoopback(port uint16) (file *os.File, err error) {
	for _, host := range []string{"127.0.0.1", "::1"} {
		var conn net.Conn
		if conn, err = net.Dial("tcp", net.JoinHostPort(host, strconv.Itoa(int(port)))); err == nil {
			tcp, _ := conn.(*net.TCPConn) // it was dialled as one
			file, err = tcp.File()
			return file, errors.Join(err, conn.Close())
		}
	}
	return nil, err
}

// dialer is the outer end of that process.
type dialer struct {
	mu   sync.Mutex
	conn *net.UnixConn
}

func (d *dialer) dial(port uint16) (net.Conn, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if err := binary.Write(d.conn, binary.BigEndian, port); err != nil {
		return nil, err
	}
	var handed handover
	err := handed.receive(d.conn, 1)
	for _, file := range handed.files {
		defer file.Close()
	}
	if err != nil || len(handed.files) == 0 {
		return nil, errors.Join(err, syscall.ECONNREFUSED)
	}
	return net.FileConn(handed.files[0])
}

// serveInlets serves inlets by the dialer behind file, until stop is called.
func serveInlets(file *os.File, inlets []Inlet) (stop func()) {
	defer file.Close()
	conn, err := net.FileConn(file)
	if err != nil {
		return func() {} // nothing answers, as if the command did not listen
	}
	d := new(dialer)
	d.conn, _ = conn.(*net.UnixConn) // it was made as one
	for _, inlet := range inlets {
		go accept(inlet.Listener, func(outer net.Conn) {
			if inner, err := d.dial(inlet.Port); err == nil {
				defer inner.Close()
				splice.Join(outer, outer, inner, inner)
			}
		})
	}
	return func() { _ = conn.Close() }
}

// needsDialer reports whether the inlets of s have to cross into namespaces.
func (s Spec) needsDialer() bool { return OwnNamespaces && len(s.Inlets) > 0 }
