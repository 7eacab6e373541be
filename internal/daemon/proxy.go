package daemon

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"strconv"

	"lonca.dev/lonca/internal/base/fault"
	"lonca.dev/lonca/internal/daemon/gate"
	"lonca.dev/lonca/internal/daemon/repo"
	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/internal/wire"
	"lonca.dev/lonca/sandbox/proxy"
)

// openProxy starts the shared proxy, if one is configured.
func (s *server) openProxy() {
	address := os.Getenv("LONCA_PROXY")
	if install := s.home.Install(); install != nil {
		address = install.Proxy
	}
	if address == "" {
		return
	}
	listener, err := listenForProxy(address)
	if err != nil {
		s.log.Error("open the proxy", "err", err)
		return
	}
	s.proxyAddress = listener.Addr().String()
	s.log.Info("proxy open", "address", s.proxyAddress)
	s.accept(listener, func(conn net.Conn) { s.serveProxy(conn, entrance{door: oplog.DoorProxy}, s.proxyCaller) })
}

// listenForProxy takes the socket from systemd if that holds it, which keeps
// every other program off the port while the daemon is down.
func listenForProxy(address string) (net.Listener, error) {
	if at, err := netip.ParseAddrPort(address); err != nil || !at.Addr().IsLoopback() {
		return nil, fmt.Errorf("%q is not a loopback address and port, such as 127.0.0.1:3128", address)
	}
	if os.Getenv("LISTEN_PID") == strconv.Itoa(os.Getpid()) && os.Getenv("LISTEN_FDS") == "1" {
		const firstPassed = 3
		file := os.NewFile(firstPassed, "proxy")
		defer file.Close()
		return net.FileListener(file)
	}
	return net.Listen("tcp", address)
}

// proxyCaller takes the repository and the session's token from a request's user and password.
func (s *server) proxyCaller(r *proxy.Request) (*repo.Repo, gate.Caller, error) {
	if repo, err := s.repos.get(r.User); err == nil {
		if caller, err := repo.Authenticate(oplog.Token(r.Password), oplog.DoorProxy); err == nil {
			return repo, caller, nil
		}
	}
	return nil, gate.Caller{}, fault.Refusef("the proxy serves only sessions").
		Hintf("give it the repository's name as the user, and the session's token as the password")
}

// serveProxy serves one connection, which leads out or else to the daemon by way of e.
func (s *server) serveProxy(conn net.Conn, e entrance, identify func(*proxy.Request) (*repo.Repo, gate.Caller, error)) {
	request, err := proxy.Read(conn)
	if err != nil {
		return
	}
	if request.Target.Host == wire.ProxyHost {
		if !request.IsTunnel() {
			request.Fail(errors.New("the daemon takes only CONNECT"))
		} else if request.Accept(wire.ProxyHeader) == nil {
			s.serve(wire.NewConn(bufferedConn{&wire.Conn{Conn: conn, In: request.In}}), e)
		}
		return
	}
	repo, caller, err := identify(request)
	if err != nil {
		request.Challenge(err)
		return
	}
	ctx, cancel := context.WithCancel(s.ctx)
	defer cancel()
	addresses, err := repo.Boxes.Connect(ctx, caller, request.Target)
	if err != nil {
		request.Fail(err)
		return
	}
	s.work.Go(func() {
		repo.Boxes.AwaitEnd(ctx, caller.Session)
		cancel()
	})
	request.Forward(ctx, addresses)
}
