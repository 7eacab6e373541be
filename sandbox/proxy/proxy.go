// Package proxy is the way out of a box: an HTTP proxy that asks before every
// connection. A connection carries one tunnel or one request, so none goes unlogged.
package proxy

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"net/http"
	"net/netip"
	"strconv"
	"strings"
	"time"

	"lonca.dev/lonca/internal/base/fault"
	"lonca.dev/lonca/internal/base/splice"
	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/policy/settings"
)

// What a client gets to send the head of its request.
const (
	maxHeadBytes = 64 << 10
	headTimeout  = 30 * time.Second
)

// Request is what a client has asked for.
type Request struct {
	Target oplog.Target
	// User and Password are those of its Proxy-Authorization.
	User, Password string
	// In holds whatever follows the head.
	In *bufio.Reader

	conn net.Conn
	head *http.Request
}

// Read reads the head of a request. The client has been told of any error.
func Read(conn net.Conn) (*Request, error) {
	_ = conn.SetReadDeadline(time.Now().Add(headTimeout)) // the read reports a dead connection
	limited := &io.LimitedReader{R: conn, N: maxHeadBytes}
	r, err := parse(bufio.NewReader(limited))
	if err != nil {
		answer(conn, http.StatusBadRequest, fault.Failf("bad proxy request, or a head over %d bytes: %w",
			maxHeadBytes, err))
		return nil, err
	}
	_ = conn.SetReadDeadline(time.Time{})
	r.conn = conn
	limited.N = math.MaxInt64
	return r, nil
}

func parse(in *bufio.Reader) (*Request, error) {
	head, err := http.ReadRequest(in)
	if err != nil {
		return nil, err
	}
	r := &Request{In: in, head: head}
	r.User, r.Password, _ = (&http.Request{
		Header: http.Header{"Authorization": head.Header["Proxy-Authorization"]},
	}).BasicAuth()
	port := head.URL.Port()
	if !r.IsTunnel() {
		if head.URL.Scheme != "http" {
			return nil, errors.New("send a whole http:// URL, or use CONNECT")
		}
		head.URL.User = nil
		r.Target.URL = head.URL.String()
		port = cmp.Or(port, "80")
	}
	number, err := strconv.ParseUint(port, 10, 16)
	if err != nil || number == 0 {
		return nil, fmt.Errorf("%.20q is not a port", port)
	}
	r.Target.Host = strings.TrimSuffix(strings.ToLower(head.URL.Hostname()), ".")
	r.Target.Port = uint16(number)
	if address, err := netip.ParseAddr(r.Target.Host); err == nil && address.Zone() == "" {
		r.Target.Host = address.Unmap().String()
	} else if !settings.IsHostName(r.Target.Host) {
		return nil, fmt.Errorf("%.80q is not a host", r.Target.Host)
	}
	return r, nil
}

// IsTunnel reports whether the request is a CONNECT.
func (r *Request) IsTunnel() bool { return r.head.Method == http.MethodConnect }

// Accept tells the client that its tunnel is open, with these further lines of header.
func (r *Request) Accept(headers ...string) error {
	_, err := io.WriteString(r.conn, strings.Join(append([]string{"HTTP/1.1 200 OK"}, headers...), "\r\n")+"\r\n\r\n")
	return err
}

// Fail tells the client why it gets no connection.
func (r *Request) Fail(err error) {
	if fault.From(err).Refused {
		answer(r.conn, http.StatusForbidden, err)
	} else {
		answer(r.conn, http.StatusBadGateway, err)
	}
}

// Challenge tells the client that it must say who it is.
func (r *Request) Challenge(err error) { answer(r.conn, http.StatusProxyAuthRequired, err) }

func answer(conn net.Conn, status int, err error) {
	var body strings.Builder
	fault.Print(&body, "lonca", err)
	response := http.Response{
		StatusCode:    status,
		ProtoMajor:    1,
		ProtoMinor:    1,
		Close:         true,
		Header:        http.Header{"Content-Type": {"text/plain; charset=utf-8"}},
		Body:          io.NopCloser(strings.NewReader(body.String())),
		ContentLength: int64(body.Len()),
	}
	if status == http.StatusForbidden { // of a tunnel's refusal, most programs show this line at most
		response.Status = "Forbidden (" + strings.Join(strings.Fields(body.String()), " ") + ")"
	}
	if status == http.StatusProxyAuthRequired {
		response.Header.Set("Proxy-Authenticate", `Basic realm="lonca"`)
	}
	_ = conn.SetWriteDeadline(time.Now().Add(headTimeout))
	_ = response.Write(conn) // a client that has gone needs no answer
}

// Forward carries the request to the first of addresses that answers, until the server is done or ctx is.
func (r *Request) Forward(ctx context.Context, addresses []netip.Addr) {
	server, err := dial(ctx, addresses, r.Target.Port)
	if err != nil {
		r.Fail(fmt.Errorf("connect to %s: %w", r.Target.Host, err))
		return
	}
	defer server.Close()
	defer context.AfterFunc(ctx, func() { _ = errors.Join(server.Close(), r.conn.Close()) })()
	if r.IsTunnel() {
		if r.Accept() == nil {
			splice.Join(r.conn, r.In, server, server)
		}
		return
	}
	go r.send(server)
	r.relayAnswer(bufio.NewReader(server))
}

// send writes the request to the server, and hangs up there if the client does.
func (r *Request) send(server net.Conn) {
	for _, name := range []string{"Proxy-Authorization", "Proxy-Connection", "Connection", "Keep-Alive", "Upgrade"} {
		r.head.Header.Del(name)
	}
	if _, ok := r.head.Header["User-Agent"]; !ok {
		r.head.Header.Set("User-Agent", "") // or Go would add its own
	}
	r.head.Close = true
	_ = r.head.Write(server) // a server can answer before it has read all
	_, _ = io.Copy(io.Discard, r.In)
	_ = server.Close()
}

// relayAnswer tells the client not to use the connection again, whatever the server says.
func (r *Request) relayAnswer(in *bufio.Reader) {
	for {
		response, err := http.ReadResponse(in, r.head)
		if err != nil {
			r.Fail(fmt.Errorf("read the answer of %s: %w", r.Target.Host, err))
			return
		}
		final := response.StatusCode >= http.StatusOK
		response.Header.Del("Connection")
		response.Close = final
		if err := errors.Join(response.Write(r.conn), response.Body.Close()); err != nil || final {
			return
		}
	}
}

func dial(ctx context.Context, addresses []netip.Addr, port uint16) (net.Conn, error) {
	const patience = 10 * time.Second
	dialer := net.Dialer{Timeout: patience}
	err := errors.New("it has no address")
	for _, address := range addresses {
		var conn net.Conn
		if conn, err = dialer.DialContext(ctx, "tcp", netip.AddrPortFrom(address, port).String()); err == nil {
			return conn, nil
		}
	}
	return nil, err
}
