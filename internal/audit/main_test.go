package audit_test

import (
	"testing"

	"lonca.dev/lonca/integration/gatetest"
	"lonca.dev/lonca/internal/audit"
	"lonca.dev/lonca/internal/git/gitdir"
	"lonca.dev/lonca/internal/git/object"
	"lonca.dev/lonca/internal/oplog"
)

func TestMain(m *testing.M) { gatetest.Main(m) }

// memory is a repository whose refs and objects a test can change.
type memory struct {
	*object.Overlay
	refs gitdir.Refs
}

func (m memory) Ref(name string) (object.ID, error) { return m.refs[name], nil }

// copyOf returns a gate's repository as a mirror has it.
func copyOf(g *gatetest.Gate) memory {
	g.Check(g.Ledger.Publish())
	return memory{object.NewOverlay(g.Store), g.Store.Refs()}
}

func (m memory) tip(g *gatetest.Gate) *oplog.Block {
	block, err := oplog.ReadBlock(m, m.refs[oplog.Ref])
	g.Check(err)
	return block
}

// end makes block the last of the log.
func (m memory) end(block *oplog.Block) {
	m.Add(block.Object())
	m.refs[oplog.Ref] = block.Object().ID
}

func (m memory) verify(g *gatetest.Gate, o audit.Options) audit.Report {
	g.Helper()
	o.Outliner = g.Config.Outlines
	report, err := audit.Verify(m, o)
	g.Check(err)
	return report
}
