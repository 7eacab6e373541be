package client

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"syscall"
	"time"

	"lonca.dev/lonca/internal/base/fault"
	"lonca.dev/lonca/internal/base/home"
	"lonca.dev/lonca/internal/base/text"
	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/internal/wire"
)

// CodeNoDaemon marks the error of a client that found no daemon listening.
const CodeNoDaemon = "no_daemon"

// SocketVariable names the socket of a box that cannot have it in the usual place.
const SocketVariable = "LONCA_SOCKET"

func (c *Client) connect(ctx context.Context) (*wire.Conn, error) {
	if c.Dial != nil {
		return wire.NewConn(c.Dial()), nil
	}
	const patience, poll = 10 * time.Second, 10 * time.Millisecond
	start := time.Now()
	conn, err := c.dial()
	// A daemon makes its socket again if that is deleted. One that is stopping lets go of the home.
	for fault.HasCode(err, CodeNoDaemon) && c.daemonHasHome() {
		if time.Since(start) > patience || ctx.Err() != nil {
			if c.Start {
				break
			}
			return nil, fault.Failf("the daemon for %s is running, and does not answer at %s", c.Home, c.Home.Socket()).
				Hintf("it may be stopping; see %s", c.Home.Log())
		}
		time.Sleep(poll)
		conn, err = c.dial()
	}
	if c.Start && fault.HasCode(err, CodeNoDaemon) && c.Home.Install() == nil {
		return c.startDaemon(ctx)
	}
	return conn, err
}

// daemonHasHome reports whether a daemon is known to hold its lock on the home.
func (c *Client) daemonHasHome() bool {
	dir, err := os.Open(string(c.Home))
	if err != nil {
		return false
	}
	defer dir.Close()
	return errors.Is(syscall.Flock(int(dir.Fd()), syscall.LOCK_SH|syscall.LOCK_NB), syscall.EWOULDBLOCK)
}

// dial connects, and makes sure of who is listening before any token is sent.
func (c *Client) dial() (*wire.Conn, error) {
	if _, err := home.Installed(); err != nil {
		return nil, err
	}
	path := c.Home.Socket()
	daemon := c.Home.DaemonUID()
	if own := os.Getenv(SocketVariable); own != "" && c.Home.Install() == nil {
		path = own
	}
	conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Net: "unix", Name: path})
	switch {
	case errors.Is(err, syscall.ENOENT) || errors.Is(err, syscall.ECONNREFUSED):
		return nil, c.errNoDaemon()
	case errors.Is(err, syscall.EPERM):
		return dialThroughProxy()
	case err != nil:
		return nil, fault.Failf("reach the daemon: %w", err)
	}
	if uid, err := wire.PeerUID(conn); err != nil || uid != daemon {
		return nil, errors.Join(
			fault.Failf("%s is not served by your daemon, which runs as user %d; no token was sent", path, daemon).
				Hintf("remove it, and start the daemon again"), err, conn.Close())
	}
	return wire.NewConn(conn), nil
}

func (c *Client) errNoDaemon() error {
	start := "lonca daemon start"
	if c.Home.Install() != nil {
		start = home.ServiceHint("start")
	} else if here, err := home.Find(); err == nil && here != c.Home { // a workspace has named it
		start = "LONCA_HOME=" + text.Quote(string(c.Home)) + " " + start
	}
	hint := "a person starts it with " + start
	if c.person == nil && c.token != "" {
		hint += fmt.Sprintf(";\nif %s has been restored to another home, they run there: lonca session resume %s",
			c.Repo, oplog.SessionOf(c.token.Hash()))
	}
	return fault.Failf("the daemon for %s is not running", c.Home).WithCode(CodeNoDaemon).Hintf("%s", hint)
}
