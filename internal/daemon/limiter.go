package daemon

import (
	"bufio"
	"io"

	"lonca.dev/lonca/internal/base/fault"
	"lonca.dev/lonca/internal/daemon/connlimit"
	"lonca.dev/lonca/internal/wire"
)

const (
	// maxAnonymousConns is how many connections may have shown no token, and
	// maxSessionConns how many one session may have.
	maxAnonymousConns = 1024
	maxSessionConns   = 128
	// Of the requests that are longer than longRequest, maxLongRequests may be half sent.
	longRequest     = 128 << 10
	maxLongRequests = 32
)

// connLimiter bounds the connections, and the memory in requests that have not all arrived.
type connLimiter struct {
	anonymous, long *connlimit.Evicting
	sessions        *connlimit.PerClient
}

func newConnLimiter() connLimiter {
	return connLimiter{
		anonymous: connlimit.NewEvicting(maxAnonymousConns),
		long:      connlimit.NewEvicting(maxLongRequests),
		sessions:  connlimit.NewPerClient(maxSessionConns),
	}
}

// limitedConn is a connection that counts against the limits.
type limitedConn struct {
	limiter connLimiter
	in      io.Reader
	hangUp  func()
	// release frees its slot among the anonymous ones, or that of caller.
	release func()
	caller  string
	// receiving is set while a request arrives. It has brought received bytes, and releaseLong is set if that is long.
	receiving   bool
	received    int
	releaseLong func()
}

// admit takes conn in as anonymous, and from now on counts what is read from it.
func (l connLimiter) admit(conn *wire.Conn) *limitedConn {
	c := &limitedConn{limiter: l, in: conn.In, hangUp: func() { _ = conn.Close() }} // its reader reports it
	c.release = l.anonymous.Take("", c.hangUp)
	conn.In = bufio.NewReader(c)
	return c
}

// assignTo moves the connection to one of the slots of the session that it has shown itself to be.
func (c *limitedConn) assignTo(caller string) error {
	if caller == c.caller {
		return nil
	}
	release, ok := c.limiter.sessions.Take(caller)
	if !ok {
		return fault.Refusef("you have %d connections to the daemon already", maxSessionConns).
			Hintf("let some of your commands finish, and try again")
	}
	c.release()
	c.release = release
	c.caller = caller
	return nil
}

// receive reads a request from conn, which is the one that was admitted.
func (c *limitedConn) receive(conn *wire.Conn) (wire.Request, error) {
	c.receiving = true
	c.received = 0
	request, err := wire.Receive[wire.Request](conn, wire.MaxRequestBytes)
	if c.releaseLong != nil {
		c.releaseLong()
	}
	c.receiving = false
	c.releaseLong = nil
	return request, err
}

func (c *limitedConn) Read(p []byte) (int, error) {
	n, err := c.in.Read(p)
	c.received += n
	if c.receiving && c.received > longRequest && c.releaseLong == nil {
		c.releaseLong = c.limiter.long.Take(c.caller, c.hangUp)
	}
	return n, err
}
