package proposal

import (
	"cmp"

	"lonca.dev/lonca/internal/engine/symbols"
	"lonca.dev/lonca/internal/oplog"
)

// facts returns what the change does to each file.
func (c *change) facts() []oplog.FileFact {
	arrived := c.arrivals()
	files := make([]oplog.FileFact, len(c.files))
	for i, f := range c.files {
		files[i] = f.fact
		files[i].Symbols = f.symbolFacts(f.lostTests(arrived))
	}
	return files
}

func (f *fileChange) symbolFacts(lost []lostTest) []oplog.SymbolFact {
	losses := make(map[*symbols.Unit]oplog.TestLoss, len(lost))
	for _, l := range lost {
		losses[l.unit] = l.how
	}
	var facts []oplog.SymbolFact
	imported := f.imported()
	for _, d := range f.differences {
		if d.Unit().Kind == symbols.Import && !takesImport(d, imported) {
			continue
		}
		fact := f.symbolFact(d)
		fact.Test = cmp.Or(losses[d.Old], losses[d.New])
		delete(losses, d.Old)
		delete(losses, d.New)
		if f.fact.Whole == "" || fact.Signature || fact.Test != "" {
			facts = append(facts, fact)
		}
	}
	// A test can stop running with no change to its own text.
	for _, l := range lost {
		if losses[l.unit] != "" {
			fact := oplog.SymbolFact{Symbol: f.fact.Path.Symbol(l.unit.Name), Edit: oplog.Modified, Test: l.how}
			facts = append(facts, fact)
		}
	}
	return facts
}

// symbolFact names a unit as the base does, since that is the name under which it was leased.
func (f *fileChange) symbolFact(d symbols.Difference) oplog.SymbolFact {
	fact := oplog.SymbolFact{Symbol: f.symbol(d), Edit: editOf(d.Old != nil, d.New != nil)}
	if d.Renames() {
		fact.Edit = oplog.Renamed
		fact.To = f.fact.Path.Symbol(d.New.Name)
	}
	fact.Signature = d.ChangesSignature() && !symbols.IsTest(f.oldPath, d.Old)
	return fact
}

func (f *fileChange) symbol(d symbols.Difference) oplog.Symbol {
	if d.Old == nil {
		return f.fact.Path.Symbol(d.New.Name)
	}
	return f.fact.Path.Symbol(d.Old.Name)
}

// takesImport reports whether d edits or removes an import. Adding one, or
// reshaping a statement to make room for it, takes nothing from anyone.
func takesImport(d symbols.Difference, imported map[string]bool) bool {
	switch {
	case d.Old == nil || d.Old.Is(symbols.Container):
		return false
	case d.New != nil:
		return !d.Old.SameText(d.New)
	}
	return !imported[d.Old.Identity] && !imported[d.Old.Ident]
}

// imported returns the identities of the imports that f adds, and the names that they bring in.
func (f *fileChange) imported() map[string]bool {
	imported := make(map[string]bool)
	for _, d := range f.differences {
		if d.Old == nil && d.New.Kind == symbols.Import {
			imported[d.New.Identity] = true
			imported[d.New.Label()] = true
		}
	}
	return imported
}
