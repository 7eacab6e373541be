package integration

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"strings"
	"testing"
	"time"

	"lonca.dev/lonca/integration/gatetest"
	"lonca.dev/lonca/internal/git/object"
)

// answer returns the daemon's next line.
func (w *world) answer(conn net.Conn) string {
	w.Helper()
	line, err := bufio.NewReader(conn).ReadString('\n')
	w.check(err)
	return line
}

// awaitHangUp returns once the daemon has closed one of conns, which is well before they would stall.
func (w *world) awaitHangUp(conns []*net.UnixConn) {
	w.Helper()
	closed := make(chan struct{}, len(conns))
	for _, conn := range conns {
		go func() {
			if said, _ := io.ReadAll(conn); len(said) == 0 {
				closed <- struct{}{}
			}
		}()
	}
	select {
	case <-closed:
	case <-time.After(2 * time.Minute):
		w.Fatalf("the daemon keeps all of %d connections", len(conns))
	}
}

func TestOneClientCannotLockOutTheRest(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.write("src/shop.go", gatetest.Functions(1, nil))
	w.importSource()
	w.agent("greedy")
	w.agent("ada")

	// Pushes that promise much and stall, on all the connections that a session may have.
	push := w.request("greedy", "push", fmt.Sprintf(`{"ref":"refs/heads/main","commit":%q}`, object.ID{1}))
	var pushes []*net.UnixConn
	for range 128 {
		pushes = append(pushes, w.dial(push+object.ID{1}.String()+" commit 60000000\n"))
	}
	for _, conn := range pushes {
		w.answer(conn)
	}
	if answer := w.answer(w.dial(push)); !strings.Contains(answer, "128 connections") {
		t.Errorf("one connection too many got %s", answer)
	}

	// Long requests that are half sent, and connections that say nothing.
	var long, silent []*net.UnixConn
	for range 40 {
		long = append(long, w.dial(strings.Repeat(" ", 200<<10)))
	}
	w.awaitHangUp(long)
	for range 1050 {
		silent = append(silent, w.dial(""))
	}
	w.awaitHangUp(silent)

	// Another session's push is large enough to need a turn, and gets one.
	w.commit("ada", "large.bin", strings.Repeat("\x00", 9<<20))
	w.run("ada", "git", "push")
	w.run("ada", "git", "pull")
}
