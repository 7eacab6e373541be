package proposal

import (
	"lonca.dev/lonca/internal/engine/symbols"
	"lonca.dev/lonca/internal/oplog"
)

// facts returns what the change does to each file.
func (c *change) facts() []oplog.FileFact {
	// A test that leaves one place and turns up in another is not lost.
	gained := make(map[string]int)
	for _, f := range c.files {
		for _, d := range f.differences {
			if d.Old == nil && symbols.IsTest(f.path, d.New) && symbols.Skips(f.path, d.New) == 0 {
				gained[d.New.Label()]++
			}
		}
	}
	files := make([]oplog.FileFact, len(c.files))
	for i, f := range c.files {
		files[i] = f.fact
		imported := f.imported()
		for _, d := range f.differences {
			if d.Unit().Kind == symbols.Import && !takesImport(d, imported) {
				continue
			}
			fact := f.symbolFact(d)
			if fact.Test == oplog.TestDeleted && gained[d.Old.Label()] > 0 {
				gained[d.Old.Label()]--
				fact.Test = ""
			}
			if f.fact.Whole == "" || fact.Signature || fact.Test != "" {
				files[i].Symbols = append(files[i].Symbols, fact)
			}
		}
	}
	return files
}

// symbolFact names a unit as the base does, since that is the name under which it was leased.
func (f *fileChange) symbolFact(d symbols.Difference) oplog.SymbolFact {
	fact := oplog.SymbolFact{Symbol: f.symbol(d), Edit: editOf(d.Old != nil, d.New != nil), Test: f.testLoss(d)}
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

func (f *fileChange) testLoss(d symbols.Difference) oplog.TestLoss {
	if !f.hasTests {
		return ""
	}
	wasTest := d.Old != nil && symbols.IsTest(f.oldPath, d.Old)
	if wasTest && (d.New == nil || !symbols.IsTest(f.path, d.New)) {
		return oplog.TestDeleted
	}
	if d.New == nil {
		return ""
	}
	marks := symbols.Focuses(f.path, d.New)
	// A new test may skip itself. What is not a function, such as a class or a
	// file's setting, skips those already there.
	if wasTest || d.New.Signature == "" && (d.Old != nil || !d.New.Is(symbols.Test|symbols.Container)) {
		marks += symbols.Skips(f.path, d.New)
	}
	if marks > 0 && (d.Old == nil || marks > symbols.Focuses(f.oldPath, d.Old)+symbols.Skips(f.oldPath, d.Old)) {
		return oplog.TestSkipped
	}
	return ""
}

// strandedTests returns the untouched tests of a file that its new name takes out of the suite.
func strandedTests(f *fileChange, before, after *symbols.Unit) []symbols.Difference {
	units := make(map[string]*symbols.Unit)
	for u := range after.All() {
		units[u.Name] = u
	}
	var stranded []symbols.Difference
	for u := range before.All() {
		if now := units[u.Name]; now != nil && now.SameText(u) && symbols.IsTest(f.oldPath, u) &&
			!symbols.IsTest(f.path, now) {
			stranded = append(stranded, symbols.Difference{Old: u, New: now})
		}
	}
	return stranded
}
