package integration

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net"
	"strings"
	"testing"

	"lonca.dev/lonca/integration/gatetest"
	"lonca.dev/lonca/internal/base/home"
	"lonca.dev/lonca/internal/client/workspace"
	"lonca.dev/lonca/internal/git/object"
	"lonca.dev/lonca/internal/wire"
)

// dial sends raw bytes to the world's daemon.
func (w *world) dial(raw string) *net.UnixConn {
	w.Helper()
	conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Net: "unix", Name: home.Home(w.path("lonca")).Socket()})
	w.check(err)
	w.Cleanup(func() { _ = conn.Close() })
	_, _ = conn.Write([]byte(raw)) // a daemon that refuses early hangs up
	return conn
}

// request returns a call as the session of a workspace.
func (w *world) request(agent, method, params string) string {
	session, err := workspace.ReadSession(w.path(agent, ".git"))
	w.check(err)
	return fmt.Sprintf(`{"protocol":%d,"method":%q,"repo":"shop","token":%q,"params":%s}`+"\n",
		wire.Protocol, method, session.Token, params)
}

func TestMalformedRequestsChangeNothing(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.write("src/shop.go", gatetest.Functions(1, nil))
	w.importSource()
	w.agent("ada")
	refs := func() string {
		return w.run("", "git", "-C", w.store(), "for-each-ref", "refs/heads", "refs/lonca/policy")
	}
	before := refs()

	junk := object.New(object.TypeCommit, []byte("junk"))
	push := w.request("ada", "push", fmt.Sprintf(`{"ref":"refs/heads/main","commit":%q}`, junk.ID))
	answer := push + junk.ID.String()
	stalled := w.dial(answer + " commit 100\nhalf")
	for want, raw := range map[string]string{
		"malformed message":   "hello\n",
		"larger than":         strings.Repeat("x", wire.MaxRequestBytes+1<<16),
		"does not understand": w.request("ada", "sudo", "{}"),
		"unknown field":       w.request("ada", "status", `{"all":true}`),
		"can be submitted":    w.request("ada", "submit", `{"kind":"change.propose","op":{}}`),
		"only the daemon":     w.request("ada", "submit", `{"kind":"change.land","op":{}}`),
		"needs a person":      w.request("ada", "submit", `{"kind":"policy.set","op":{}}`),
		"no repository":       `{"protocol":1,"method":"status","repo":"../repos/shop","params":{}}` + "\n",
		"not that object's":   answer + " commit 5\nother\n",
		"malformed tree":      answer + " commit 4\njunk\n",
		"push is larger":      answer + " commit 99999999999\n",
		"unexpected EOF":      answer + " commit 100\ncut off",
	} {
		conn := w.dial(raw)
		_ = conn.CloseWrite() // as above
		var frame wire.Frame
		lines := bufio.NewScanner(conn)
		for frame.Error == nil && lines.Scan() {
			w.check(json.Unmarshal(lines.Bytes(), &frame))
		}
		if frame.Error == nil || !strings.Contains(frame.Error.Message, want) {
			t.Errorf("got %v, want an error with %q", frame.Error, want)
		}
	}
	if after := refs(); after != before {
		t.Errorf("refs moved:\n%s\n%s", before, after)
	}

	// A client that has stalled in the middle of a push holds up no one, not even its own session.
	w.commit("ada", "shop.go", gatetest.Functions(1, map[int]int{0: 1}))
	w.run("ada", "git", "push")
	w.check(stalled.Close())
	w.run("", "lonca-audit", "verify", w.store())
}
