package proposal

import (
	"bytes"
	"cmp"
	"errors"
	"slices"

	"lonca.dev/lonca/internal/engine/merge"
	"lonca.dev/lonca/internal/engine/symbols"
	"lonca.dev/lonca/internal/git/object"
	"lonca.dev/lonca/internal/oplog"
)

// Edit returns the facts of changing one file. Nil stands for no file.
func Edit(outliner Outliner, path string, before, after []byte) (oplog.FileFact, error) {
	objects := object.NewOverlay(nil)
	node := func(data []byte) object.Node {
		if data == nil {
			return object.Node{}
		}
		return object.Node{Mode: object.ModeFile, ID: objects.Write(object.TypeBlob, data)}
	}
	c := &change{objects: objects, parser: &parser{outliner: outliner}, tree: object.NewIndex(objects, object.ID{})}
	// The overlay holds all that it reads.
	_ = c.read([]object.Delta{{Path: path, Old: node(before), New: node(after)}}, nil)
	return c.facts()[0], c.parser.fault
}

// Between returns the facts of the difference from the commit base to a tree.
func Between(r object.Reader, outliner Outliner, base, tree object.ID) (oplog.Facts, error) {
	facts := oplog.Facts{Base: base}
	err := addFiles(&facts, r, &parser{outliner: outliner}, tree, object.ID{})
	return facts, err
}

// addFiles adds the net change from facts.Base to tree, following the renames in the commit trunk.
func addFiles(facts *oplog.Facts, r object.Reader, p *parser, tree, trunk object.ID) error {
	from, err := object.TreeOf(r, facts.Base)
	if err != nil {
		return err
	}
	deltas, err := object.Diff(r, from, tree, MaxFiles)
	if err != nil {
		return err
	}
	var followed map[string]string
	if !trunk.IsZero() && trunk != facts.Base {
		if followed, err = follow(r, from, trunk, deltas); err != nil {
			return err
		}
	}
	if len(followed) > 0 {
		facts.Trunk = trunk
	}
	c := &change{objects: r, parser: p, tree: object.NewIndex(r, tree)}
	if err := c.read(deltas, followed); err != nil {
		return err
	}
	facts.Files = c.facts()
	facts.Callers, err = c.callers(tree, facts.Needs())
	facts.Unparsed = p.unparsed
	return cmp.Or(p.fault, err)
}

// change is a net change, read by symbol.
type change struct {
	objects object.Reader
	parser  *parser
	// tree is what the change leads to.
	tree   *object.Index
	files  []fileChange
	budget budget
}

// fileChange is what a change does to one file.
type fileChange struct {
	fact oplog.FileFact
	// path is the file's in the pushed commits, and oldPath that of the version that differences start from.
	path, oldPath string
	node          object.Node
	differences   []symbols.Difference
	tests         testChange
	// lost are tests that are known to be, such as those in other files that this one no longer leads to.
	lost []lostTest
}

func (c *change) read(deltas []object.Delta, followed map[string]string) error {
	renamed, err := FindRenames(c.objects, deltas)
	if err != nil {
		return err
	}
	sources := make(map[string]object.Delta, len(renamed))
	for _, d := range deltas {
		if to, ok := renamed[d.Path]; ok {
			sources[to] = d
		}
	}
	for len(deltas) > 0 {
		batch, err := readBatch(c.objects, deltas, sources)
		if err != nil {
			return err
		}
		for i, v := range batch {
			batch[i].reading = c.budget.choose(v, renamed[v.Path] != "")
		}
		c.parser.warm(batch)
		for _, v := range batch {
			f := fileChange{fact: plainFact(v.Delta, v.before.Data, v.after.Data), path: v.Path, node: v.New}
			if to, ok := followed[v.Path]; ok {
				f.fact.Was = f.fact.Path
				f.fact.Path = oplog.PathOf(to)
			}
			f.oldPath = v.oldPath
			if f.oldPath != f.path {
				f.fact.From = oplog.PathOf(f.oldPath)
			}
			switch v.reading {
			case bySymbol:
				c.compare(&f, v.earlier, v.after)
			case byLine:
				f.skim(v.earlier.Data, v.after.Data)
			case unread:
			}
			if err := f.findUnlinked(c.tree, v.before.Data, v.after.Data); err != nil {
				return err
			}
			c.files = append(c.files, f)
		}
		deltas = deltas[len(batch):]
	}
	return c.readAdded()
}

// plainFact returns what can be said of a file without its grammar.
func plainFact(d object.Delta, before, after []byte) oplog.FileFact {
	f := oplog.FileFact{Path: oplog.PathOf(d.Path), Edit: editOf(d.Old.Exists(), d.New.Exists())}
	text := isText(before) && isText(after)
	if text {
		f.Lines = merge.ChangedLines(before, after)
	}
	switch {
	case f.Edit != oplog.Modified:
		f.Whole = oplog.WholeCause(f.Edit)
	case d.Old.Mode != d.New.Mode:
		f.Whole = oplog.WholeMode
	case !text || !d.New.IsRegular():
		f.Whole = oplog.WholeNotText
	}
	return f
}

func isText(data []byte) bool { return bytes.IndexByte(data, 0) < 0 }

// compare finds the differences between two versions of a file. If the new
// one has no outline, the definitions whose names it lacks count as deleted.
func (c *change) compare(f *fileChange, before, after object.Object) {
	old, err := c.parser.outline(f.oldPath, before)
	c.budget.count(old)
	if err != nil {
		f.leaseWhole(err)
		f.compareTests(nil, nil, before.Data, after.Data)
		return
	}
	if f.node.IsRegular() {
		root, err := c.parser.outline(f.path, after)
		c.budget.count(root)
		if err == nil {
			f.differences = symbols.Compare(old, root)
			f.compareTests(old, root, before.Data, after.Data)
			return
		}
		f.leaseWhole(err)
	}
	for u := range old.All() {
		if u.Kind == symbols.Definition && !bytes.Contains(after.Data, []byte(u.Label())) {
			f.differences = append(f.differences, symbols.Difference{Old: u})
		}
	}
	f.compareTests(old, nil, before.Data, after.Data)
}

func (f *fileChange) leaseWhole(why error) {
	if cause, ok := errors.AsType[symbols.NoOutline](why); ok && f.fact.Whole == "" {
		f.fact.Whole = oplog.WholeCause(cause)
	}
}

// readAdded outlines the new files, if something was deleted that may have moved to one.
func (c *change) readAdded() error {
	if !slices.ContainsFunc(c.files, func(f fileChange) bool {
		return f.tests.losesTests() || slices.ContainsFunc(f.differences, func(d symbols.Difference) bool {
			return d.New == nil && d.Old.Kind == symbols.Definition
		})
	}) {
		return nil
	}
	for i := range c.files {
		f := &c.files[i]
		if f.fact.Edit != oplog.Added || f.fact.From != "" || !f.node.IsRegular() {
			continue
		}
		blobs, err := readBlobs(c.objects, f.node)
		if err != nil {
			return err
		}
		if !c.budget.admits(f.path, blobs[0]) {
			break
		}
		var root *symbols.Unit
		if symbols.Family(f.path) != "" {
			root, _ = c.parser.outline(f.path, blobs[0]) // without one, its tests are found by line
		}
		c.budget.count(root)
		f.compareTests(nil, root, nil, blobs[0].Data)
		if root == nil {
			continue
		}
		for u := range root.All() {
			f.differences = append(f.differences, symbols.Difference{New: u})
		}
	}
	return nil
}

func editOf(before, after bool) oplog.Edit {
	switch {
	case !before:
		return oplog.Added
	case !after:
		return oplog.Deleted
	default:
		return oplog.Modified
	}
}
