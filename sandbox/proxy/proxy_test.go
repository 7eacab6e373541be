package proxy

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"testing"

	"lonca.dev/lonca/policy/settings"
)

// exchange sends raw to a proxy that leads every host to loopback, and returns all that comes back.
func exchange(t *testing.T, raw string) string {
	client, server := net.Pipe()
	defer client.Close()
	go func() {
		defer server.Close()
		if r, err := Read(server); err == nil {
			r.Forward(t.Context(), []netip.Addr{netip.MustParseAddr("127.0.0.1")})
		}
	}()
	go func() { _, _ = io.WriteString(client, raw) }()
	answer, _ := io.ReadAll(client)
	return string(answer)
}

func TestAConnectionCarriesOneRequestToTheHostThatWasJudged(t *testing.T) {
	heard := make(chan string, 2)
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		heard <- fmt.Sprintf("%s %s %s %q", r.Host, r.URL, body, r.Header.Get("Proxy-Authorization"))
		fmt.Fprint(w, "answer")
	}))
	host := web.Listener.Addr().String()
	answer := exchange(t, "POST http://"+host+"/first HTTP/1.1\r\nHost: other.invalid\r\n"+
		"Proxy-Authorization: Basic YTpi\r\nContent-Length: 4\r\n\r\nbody"+
		"GET http://"+host+"/second HTTP/1.1\r\nHost: "+host+"\r\n\r\n")
	web.Close()
	if got, want := <-heard, host+` /first body ""`; got != want || len(heard) > 0 {
		t.Errorf("the server heard %s and %d more, want only %s", got, len(heard), want)
	}
	if !strings.HasSuffix(answer, "\r\n\r\nanswer") || !strings.Contains(answer, "Connection: close") {
		t.Errorf("the client got %q", answer)
	}
}

var badRequests = []string{
	"GET /path HTTP/1.1\r\nHost: a.invalid\r\n\r\n", "GET ftp://a.invalid/ HTTP/1.1\r\n\r\n",
	"CONNECT a.invalid HTTP/1.1\r\n\r\n",
	"CONNECT a.invalid:70000 HTTP/1.1\r\n\r\n", "CONNECT [::1%25lo]:1 HTTP/1.1\r\n\r\n",
	"GET http:///x HTTP/1.1\r\n\r\n", "\x05\x01\x00\r\n",
}

func TestBadRequestsAreAnswered(t *testing.T) {
	for _, raw := range append(badRequests, "GET http://a.invalid/"+strings.Repeat("a", maxHeadBytes)) {
		if answer := exchange(t, raw); !strings.HasPrefix(answer, "HTTP/1.1 400") {
			t.Errorf("%.60q got %.200q", raw, answer)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, raw := range append(badRequests, "CONNECT A.Invalid.:443 HTTP/1.1\r\n\r\n",
		"GET http://u:p@[::ffff:7f00:1]/ HTTP/1.1\r\n\r\n") {
		f.Add(raw)
	}
	f.Fuzz(func(t *testing.T, raw string) {
		r, err := parse(bufio.NewReader(strings.NewReader(raw)))
		if err != nil {
			return
		}
		address, _ := netip.ParseAddr(r.Target.Host)
		if r.Target.Port == 0 ||
			!settings.IsHostName(r.Target.Host) && (!address.IsValid() || address.Unmap().String() != r.Target.Host) {
			t.Errorf("the target is %+v", r.Target)
		}
	})
}
