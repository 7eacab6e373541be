package gate_test

import (
	"io"
	"strings"
	"testing"
	"time"

	"lonca.dev/lonca/integration/gatetest"
	"lonca.dev/lonca/internal/daemon/repo"
	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/internal/store"
	"lonca.dev/lonca/internal/wire"
)

func TestAFetchEndsWithItsSession(t *testing.T) {
	t.Parallel()
	g := gatetest.New(t, repo.Config{}, map[string]string{"start": "here"})
	caller := g.Agents(1)[0].Caller
	caller.Door = oplog.DoorSocket
	requests, client := io.Pipe()
	defer client.Close()
	answers, server := io.Pipe()
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		_ = g.UploadPack(t.Context(), caller, store.Fetch{In: requests, Out: server}) // it is cut off
		server.Close()
	}()
	_, err := answers.Read(make([]byte, 1))
	g.Check(err)
	go io.Copy(io.Discard, answers) //nolint:errcheck // the fetch's own end is judged

	g.Check(g.Sign(&oplog.RevokeSession{Session: caller.Session}))
	select {
	case <-ended:
	case <-time.After(time.Minute):
		t.Error("a revoked session can still ask for objects")
	}
}

func TestASessionsProofStaysOutOfTheLog(t *testing.T) {
	t.Parallel()
	g := gatetest.New(t, repo.Config{}, map[string]string{"start": "here"})
	beat := wire.Operation{Kind: new(oplog.Heartbeat).Kind(), Op: []byte("{}"), Proof: &oplog.Proof{Nonce: "smuggled"}}
	_, _ = g.Submit(g.Agents(1)[0].Caller, beat) // it is logged whatever the verdict
	entries := g.Entries()
	if e := entries[len(entries)-1]; e.Op.Kind() != beat.Kind || strings.Contains(string(e.Bytes()), "smuggled") {
		t.Errorf("the last entry is %s", e.Bytes())
	}
}
