package audit_test

import (
	"crypto/ed25519"
	"encoding/json"
	"fmt"
	"runtime/debug"
	"sync"
	"testing"
	"time"

	"lonca.dev/lonca/integration/gatetest"
	"lonca.dev/lonca/internal/audit"
	"lonca.dev/lonca/internal/daemon/ledger"
	"lonca.dev/lonca/internal/daemon/repo"
	"lonca.dev/lonca/internal/engine/outline"
	"lonca.dev/lonca/internal/oplog"
)

// BenchmarkEntries counts the entries that a full audit gets through in the
// time of one Ed25519 verification. In the log, twenty agents each make 100 tool
// calls for each push. A block holds what was logged in a quarter of a second:
// a few entries where agents wait for their models, and more on a busy daemon.
func BenchmarkEntries(b *testing.B) {
	defer debug.SetGCPercent(debug.SetGCPercent(audit.GCPercent))
	for _, perBlock := range []int{4, 40} {
		g := workedLog(b, perBlock)
		for _, where := range []string{"mirror", "store"} {
			b.Run(fmt.Sprintf("%s/%d-to-a-block", where, perBlock), func(b *testing.B) {
				var entries oplog.Seq
				for b.Loop() {
					entries += fullAudit(b, g, where == "store").Head.Seq
				}
				each := b.Elapsed() / time.Duration(entries)
				b.ReportMetric(float64(time.Second)/float64(each), "entries/s")
				b.ReportMetric(float64(verification())/float64(each), "entries/verification")
			})
		}
	}
}

// fullAudit starts with nothing cached. A store has its private data, and so decides tool calls again too.
func fullAudit(b *testing.B, g *gatetest.Gate, private bool) audit.Report {
	repo, err := audit.Open(b.Context(), g.Config.Home.Store(gatetest.Name))
	g.Check(err)
	defer repo.Close()
	outlines := outline.NewCache()
	defer outlines.Close()
	repo.Options.Outliner = outlines
	if !private {
		repo.Options.Private = nil
	}
	report, err := repo.Verify(b.Context())
	g.Check(err)
	if !report.Passed() {
		b.Fatal(report.Findings)
	}
	return report
}

func verification() time.Duration {
	const n = 500
	key := keyFrom(1)
	message := make([]byte, 200)
	signature := ed25519.Sign(key, message)
	start := time.Now()
	for range n {
		ed25519.Verify(public(key), message, signature)
	}
	return time.Since(start) / n
}

func workedLog(b *testing.B, perBlock int) *gatetest.Gate {
	const agentCount, rounds, calls, size = 20, 5, 100, 20
	file := func(i int) string { return fmt.Sprintf("pkg%d/shop.go", i) }
	files := make(map[string]string)
	for i := range agentCount {
		files[file(i)] = gatetest.Functions(size, nil)
	}
	g := gatetest.New(b, repo.Config{}, files)
	agents := g.Agents(agentCount)
	for round := range rounds {
		for first := 0; first < agentCount*calls; first += perBlock {
			var together sync.WaitGroup
			for n := first; n < first+perBlock; n++ {
				together.Go(func() { logToolCall(g, agents[n%agentCount], file(n%agentCount), n/agentCount) })
			}
			together.Wait()
			g.Check(g.Ledger.Publish())
		}
		for i, agent := range agents {
			agent.Commit(map[string]string{file(i): gatetest.Functions(size, map[int]int{0: agentCount*round + i + 1})})
			_, err := g.Ledger.Submit(ledger.Request{
				By: oplog.Actor{Session: agent.Session},
				Op: &oplog.ToolDone{Wrote: []oplog.Path{oplog.PathOf(file(i))}},
			})
			g.Check(err)
			if pushed, err := agent.Push(b.Context()); err != nil || pushed.Status != oplog.Landed {
				b.Fatal(pushed.Message, err)
			}
		}
	}
	g.Check(g.Stop())
	return g
}

// logToolCall logs the nth call of an agent's turn: most read, some run a command, and one in ten edits.
func logToolCall(g *gatetest.Gate, agent *gatetest.Agent, file string, n int) {
	op := &oplog.ToolCall{Tool: "Read", Does: "read"}
	detail := oplog.ToolDetail{Files: []oplog.ToolFile{{Path: file, Place: oplog.InWorkspace}}}
	switch n % 10 {
	case 0, 1, 2:
		op.Tool = "Bash"
		op.Does = "shell"
		detail = oplog.ToolDetail{Command: "go test ./..."}
	case 3:
		op.Tool = "Edit"
		op.Does = "edit"
		op.Leases = []oplog.Symbol{oplog.Symbol(file + "#F0")}
		detail.Files[0].Write = true
	}
	encoded, _ := json.Marshal(detail) // it always encodes
	payload := oplog.NewPayload(encoded)
	op.Detail = payload.Digest()
	receipt, err := g.Ledger.Submit(ledger.Request{
		By:       oplog.Actor{Session: agent.Session},
		Op:       op,
		Payloads: []oplog.Payload{payload},
	})
	if err != nil || receipt.Denied() {
		g.Error(err, receipt.Notes)
	}
}
