package box

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"time"

	"lonca.dev/lonca/internal/base/fault"
	"lonca.dev/lonca/internal/base/splice"
	"lonca.dev/lonca/internal/client"
	"lonca.dev/lonca/internal/client/identity"
	"lonca.dev/lonca/internal/wire"
	"lonca.dev/lonca/sandbox"
)

// proxyAddress is on the box's own loopback.
const proxyAddress, proxyPort = "127.0.0.1:3128", 3128

// addOutlets gives the box its two ways out. They exist only inside it, and
// this process carries each connection to the daemon under the person's token.
func (b *Box) addOutlets(ctx context.Context) (cleanUp func(), err error) {
	socket := b.person.Home.PlainSocket()
	proxy := proxyAddress
	cleanUp = func() {}
	if !sandbox.OwnNamespaces {
		if proxy, err = sandbox.FreeAddress(); err != nil {
			return nil, err
		}
		if b.Spec.Temp, err = os.MkdirTemp("/tmp", "lonca-box-"); err != nil {
			return nil, err
		}
		socket = filepath.Join(b.Spec.Temp, "daemon.sock")
		cleanUp = func() { _ = os.RemoveAll(b.Spec.Temp) }
		(*variables)(&b.Spec.Env).
			set(append(proxyEnv(proxy), b.javaEnv(proxy), "TMPDIR="+b.Spec.Temp, client.SocketVariable+"="+socket)...)
	}
	b.Spec.Outlets = []sandbox.Outlet{
		{Network: "unix", Address: socket, Serve: func(conn net.Conn) { b.relay(ctx, conn, false) }},
		{Network: "tcp", Address: proxy, Serve: func(conn net.Conn) { b.relay(ctx, conn, true) }},
	}
	return cleanUp, nil
}

func (b *Box) relay(ctx context.Context, conn net.Conn, proxy bool) {
	if proxy {
		b.usedProxy.Store(true)
	}
	c, err := identity.Client(b.person.Home, b.person.Repo)
	if err == nil {
		c.Start = false // nothing that an agent does starts the daemon
		_, err = client.Stream(ctx, c, wire.EnterBox, wire.EnterBoxParams{Session: b.Session, Proxy: proxy},
			&client.Events{
				Then: func(daemon *wire.Conn) error {
					splice.Join(conn, conn, daemon.Conn, daemon.In)
					return nil
				},
			})
	}
	if err != nil {
		refuse(conn, proxy, err)
	}
}

// Refused returns the hosts on no list that the agent has been refused, once it has run.
func (b *Box) Refused(ctx context.Context) (hosts []string) {
	if !b.usedProxy.Load() {
		return nil
	}
	c, err := identity.Client(b.person.Home, b.person.Repo)
	if err != nil {
		return nil
	}
	defer c.Close()
	c.Start = false
	refused, _ := client.Call(ctx, c, wire.GetRefusedHosts, wire.None{}) // the log has them too
	for _, r := range refused {
		if slices.Contains(r.Sessions, b.Session) {
			hosts = append(hosts, r.Host)
		}
	}
	return hosts
}

// refuse gives the reason in the protocol that the agent's program speaks.
func refuse(conn net.Conn, proxy bool, cause error) {
	_ = conn.SetDeadline(time.Now().Add(time.Second)) // a program that has gone needs no answer
	var err error
	if proxy {
		_, err = fmt.Fprint(conn, "HTTP/1.1 502 Bad Gateway\r\nConnection: close\r\n\r\n")
		fault.Print(conn, "lonca", cause)
	} else {
		err = wire.Send(wire.NewConn(conn), wire.Frame{Error: fault.From(cause)})
	}
	// Closing with the request unread would reset the connection, and lose the answer.
	if errors.Join(err, wire.NewConn(conn).CloseWrite()) == nil {
		_, _ = io.Copy(io.Discard, conn)
	}
}
