package proposal_test

import (
	"errors"
	"fmt"
	"syscall"
	"testing"

	"lonca.dev/lonca/internal/engine/proposal"
	"lonca.dev/lonca/internal/engine/symbols"
	"lonca.dev/lonca/internal/git/object"
	"lonca.dev/lonca/internal/oplog"
)

// history is commits in memory.
type history struct {
	testing.TB
	*object.Overlay
}

// commit writes files over those of parent. An empty one is deleted.
func (h history) commit(parent object.ID, files map[string]string) object.ID {
	var deltas []object.Delta
	for path, content := range files {
		d := object.Delta{Path: path}
		if content != "" {
			d.New = object.Node{Mode: object.ModeFile, ID: h.Write(object.TypeBlob, []byte(content))}
		}
		deltas = append(deltas, d)
	}
	ident := object.Ident{Name: "ada", Email: "ada@example.com"}
	c := object.Commit{Author: ident, Committer: ident, Message: []byte("Edit\n")}
	if !parent.IsZero() {
		c.Parents = []object.ID{parent}
	}
	tree, err := object.TreeOf(h, parent)
	h.check(err)
	c.Tree, err = object.Patch(h.Overlay, tree, deltas)
	h.check(err)
	return h.Write(object.TypeCommit, c.Bytes())
}

func (h history) check(err error) {
	h.Helper()
	if err != nil {
		h.Fatal(err)
	}
}

func (h history) push(base, tip object.ID) proposal.History {
	pushed, err := proposal.ReadHistory(h, tip, func(id object.ID) (bool, error) { return id == base, nil })
	h.check(err)
	return pushed
}

func TestRecordedFactsNeedNoHeuristic(t *testing.T) {
	h := history{t, object.NewOverlay(nil)}
	base := h.commit(object.ID{}, map[string]string{"a.go": "package a\n", "b.txt": "b\n"})
	pushed := h.push(base, h.commit(base, map[string]string{"a.go": "package b\n", "b.txt": "c\n"}))
	// No engine would find this rename, or these symbols.
	recorded := func() oplog.Facts {
		facts, err := proposal.Derive(object.NewOverlay(h), inProcess{}, pushed, nil)
		h.check(err)
		facts.Files[0] = oplog.FileFact{Path: "z.go", Was: "a.go", Edit: oplog.Modified, Whole: "does not parse"}
		facts.Passing = []oplog.Path{"a.go"}
		return facts
	}
	h.check(proposal.CheckRecorded(h, pushed, recorded()))

	for name, forge := range map[string]func(*oplog.Facts){
		"a file left out":          func(f *oplog.Facts) { f.Files = f.Files[:1] },
		"a path that is no rename": func(f *oplog.Facts) { f.Files[1].Path = "c.txt" },
		"an edit as an addition":   func(f *oplog.Facts) { f.Files[1].Edit = oplog.Added },
		"fewer bytes":              func(f *oplog.Facts) { f.Bytes-- },
		"another author":           func(f *oplog.Facts) { f.Emails = []string{"bo@example.com"} },
		"another base":             func(f *oplog.Facts) { f.Base = pushed.Commits[0].ID },
	} {
		facts := recorded()
		forge(&facts)
		if proposal.CheckRecorded(h, pushed, facts) == nil {
			t.Errorf("%s passes", name)
		}
	}
}

type brokenMachine struct{}

func (brokenMachine) Outline(string, object.Object) (*symbols.Unit, error) {
	return nil, fmt.Errorf("%w: %w", symbols.ErrMachine, syscall.EMFILE)
}

func TestAFaultOfTheMachineIsNoFactAndNoConflict(t *testing.T) {
	h := history{t, object.NewOverlay(nil)}
	file := func(a, b int) map[string]string {
		return map[string]string{"a.py": fmt.Sprintf("def a():\n    return %d\ndef b():\n    return %d\n", a, b)}
	}
	base := h.commit(object.ID{}, file(0, 0))
	trunk, tip := h.commit(base, file(1, 0)), h.commit(base, file(0, 1))
	if _, err := proposal.Derive(object.NewOverlay(h), brokenMachine{}, h.push(base, tip),
		nil); !errors.Is(err, syscall.EMFILE) {
		t.Errorf("the facts: %v", err)
	}
	onto, err := object.TreeOf(h, trunk)
	h.check(err)
	trees, err := proposal.TreesOf(h, base, tip, onto)
	h.check(err)
	var record oplog.Merge
	_, err = proposal.Rebase(h.Overlay, brokenMachine{}, trees, &record)
	if !errors.Is(err, syscall.EMFILE) || record.Unparsed != nil {
		t.Errorf("the merge: %v, with the record %+v", err, record)
	}
}
