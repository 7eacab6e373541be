package integration

import (
	"net"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestQueue has one further command, hangup, which sets $CLOSED to an address from hangUp.
func TestQueue(t *testing.T) {
	runScripts(t, "testdata/queue", map[string]command{
		"hangup": func(ts *testscript.TestScript, _ bool, _ []string) { ts.Setenv("CLOSED", hangUp(t)) },
	})
}

// hangUp returns an address on loopback at which every connection is closed at once.
func hangUp(tb testing.TB) string {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { _ = l.Close() })
	go func() {
		for conn, err := l.Accept(); err == nil; conn, err = l.Accept() {
			_ = conn.Close()
		}
	}()
	return l.Addr().String()
}
