package audit_test

import (
	"bytes"
	"maps"
	"slices"
	"testing"

	"lonca.dev/lonca/integration/gatetest"
	"lonca.dev/lonca/internal/audit"
	"lonca.dev/lonca/internal/daemon/repo"
	"lonca.dev/lonca/internal/git/object"
	"lonca.dev/lonca/internal/oplog"
)

// smallLog returns a repository with a lease, a merge and a conflict, and the blocks of its log.
func smallLog(f *testing.F) (*gatetest.Gate, []*oplog.Block) {
	g := gatetest.New(f, repo.Config{}, map[string]string{"shop.go": gatetest.Functions(3, nil)})
	agents := g.Agents(3)
	g.Check(agents[0].Submit(&oplog.AcquireLeases{Symbols: []oplog.Symbol{"shop.go#F0"}}))
	for i, agent := range agents {
		agent.Commit(map[string]string{"shop.go": gatetest.Functions(3, map[int]int{i % 2: i + 1})})
		if _, err := agent.Push(f.Context()); (err != nil) != (i == 2) {
			f.Fatalf("push %d: %v", i, err)
		}
	}
	var blocks []*oplog.Block
	log := copyOf(g)
	for block, err := range oplog.Forward(log, log.refs[oplog.Ref], 0) {
		g.Check(err)
		blocks = append(blocks, block.Block)
	}
	return g, blocks
}

// FuzzLogCommit puts any bytes where a log commit should be. None may pass but the daemon's.
func FuzzLogCommit(f *testing.F) {
	g, blocks := smallLog(f)
	refs := copyOf(g).refs
	genesis := blocks[0].Head.Hash
	for _, block := range blocks {
		data := block.Object().Data
		f.Add(data)
		f.Add(data[:len(data)/2])
		f.Add(bytes.Replace(data, []byte("\n\n"), []byte("\n\n\n"), 2))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		log := memory{object.NewOverlay(g.Store), maps.Clone(refs)}
		log.refs[oplog.Ref] = log.Write(object.TypeCommit, data)
		report, err := audit.Verify(log, audit.Options{Outliner: g.Config.Outlines, Genesis: genesis, LogOnly: true})
		honest := slices.ContainsFunc(blocks, func(b *oplog.Block) bool { return bytes.Equal(b.Object().Data, data) })
		if err != nil || report.Passed() != honest {
			t.Fatalf("findings %v, error %v", report.Findings, err)
		}
	})
}

// FuzzEntry splices any bytes into an entry, and chains it, so that the replay
// gets as far as it can. Only the signature must then be left to fail.
func FuzzEntry(f *testing.F) {
	g, blocks := smallLog(f)
	refs := copyOf(g).refs
	for n := range blocks {
		for _, patch := range []string{"null", "9", `"`, "[]", "\n"} {
			f.Add(uint8(n), uint16(40+17*n+len(patch)), uint8(len(patch)), []byte(patch))
		}
	}
	f.Fuzz(func(t *testing.T, n uint8, at uint16, cut uint8, patch []byte) {
		i := int(n) % len(blocks)
		block := *blocks[i]
		text := bytes.Join(blocks[i].Lines, []byte("\n"))
		start := int(at) % len(text)
		spliced := slices.Concat(text[:start], patch, text[min(start+int(cut), len(text)):])
		block.Lines = bytes.Split(spliced, []byte("\n"))
		block.Head = (oplog.Head{})
		if i > 0 {
			block.Head = blocks[i-1].Head
		}
		for _, line := range block.Lines {
			block.Head = block.Head.Next(line)
		}
		log := memory{object.NewOverlay(g.Store), maps.Clone(refs)}
		log.end(&block)
		report, err := audit.Verify(log, audit.Options{Outliner: g.Config.Outlines, LogOnly: true})
		if err != nil || report.Passed() != bytes.Equal(spliced, text) {
			t.Fatalf("findings %v, error %v", report.Findings, err)
		}
	})
}
