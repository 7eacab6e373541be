package sshdoor

import (
	"net"
	"syscall"
)

// ackAtOnce makes conn acknowledge what it reads without the usual delay.
// OpenSSH's client holds a small packet back until the last one has been
// acknowledged, so each delay would add 40 ms to a push.
func ackAtOnce(conn net.Conn) net.Conn {
	if tcp, ok := conn.(*net.TCPConn); ok {
		if raw, err := tcp.SyscallConn(); err == nil {
			return promptConn{conn, raw}
		}
	}
	return conn
}

type promptConn struct {
	net.Conn
	raw syscall.RawConn
}

// Read sets the option each time, since the kernel keeps clearing it. A failure costs only the delay.
func (c promptConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	_ = c.raw.Control(func(fd uintptr) {
		_ = syscall.SetsockoptInt(int(fd), syscall.IPPROTO_TCP, syscall.TCP_QUICKACK, 1)
	})
	return n, err
}
