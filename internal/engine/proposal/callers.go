package proposal

import (
	"bytes"
	"slices"

	"lonca.dev/lonca/internal/engine/symbols"
	"lonca.dev/lonca/internal/git/object"
	"lonca.dev/lonca/internal/oplog"
)

// The most functions whose callers are looked for, and the most callers listed beyond one for each.
const (
	maxAffected = 64
	maxCallers  = 100
)

// affected is a function that can no longer be called as it was.
type affected struct {
	symbols.Target
	symbol oplog.Symbol
	// altered is how its signature changes, and nil if it goes or is renamed.
	altered *symbols.Alteration
}

// breaks reports whether the change may break any of the uses. Where the change has
// touched them, its author has seen to them, unless one plainly does not fit.
func (a affected) breaks(uses []symbols.Use, touched bool) bool {
	switch {
	case a.altered == nil:
		return len(uses) > 0 && !touched
	case touched:
		return slices.ContainsFunc(uses, a.altered.Rejects)
	default:
		return slices.ContainsFunc(uses, a.altered.MayBreak)
	}
}

// affected lists the functions that the change renames or removes, or alters in a way that some use would mind.
func (c *change) affected() []affected {
	added := make(map[string]bool)
	for _, f := range c.files {
		for _, d := range f.differences {
			if d.Old == nil {
				added[d.New.Signature] = true
			}
		}
	}
	var altered, gone []affected
	for _, f := range c.files {
		for _, d := range f.differences {
			if d.Old == nil || d.Old.Signature == "" || d.Old.Ident == "" || symbols.IsTest(f.oldPath, d.Old) ||
				added[d.Old.Signature] {
				continue
			}
			a := affected{Target: symbols.Target{File: f.oldPath, Unit: d.Old}, symbol: f.symbol(d)}
			if d.ChangesSignature() {
				a.Target = a.AsCalled()
				a.altered = new(symbols.Alter(f.oldPath, d.Old, d.New))
				if !a.altered.Harmless() {
					altered = append(altered, a)
				}
			} else if d.New == nil || d.New.Signature != d.Old.Signature {
				gone = append(gone, a)
			}
		}
	}
	list := slices.Concat(altered, gone)
	return list[:min(len(list), maxAffected)]
}

// callers lists the symbols of tree in which the change may break a use of an affected function.
// Needs are the symbols that it touches.
func (c *change) callers(tree object.ID, needs []oplog.Symbol) ([]oplog.Caller, error) {
	// A symbol goes by its name in the pushed tree here, and by its old one in needs.
	for _, f := range c.files {
		for _, d := range f.differences {
			if d.New != nil {
				needs = append(needs, oplog.PathOf(f.path).Symbol(d.New.Name))
			}
		}
	}
	slices.Sort(needs)
	var found []oplog.Caller
	listed := make(map[oplog.Symbol]bool)
	rest := c.affected()
	for len(rest) > 0 {
		first := rest[0]
		family := symbols.Family(first.File)
		isKin := func(a affected) bool { return symbols.Family(a.File) == family }
		kin := slices.DeleteFunc(slices.Clone(rest), func(a affected) bool { return !isKin(a) })
		rest = slices.DeleteFunc(rest, isKin)
		s := search{objects: c.objects, family: family, visit: func(file string, blob object.Object) error {
			for _, a := range kin {
				if len(found) >= maxCallers && listed[a.symbol] {
					continue
				}
				broken := c.broken(file, blob, a, needs)
				for _, symbol := range broken[:min(len(broken), max(maxCallers-len(found), 1))] {
					found = append(found, oplog.Caller{Symbol: symbol, Of: a.symbol})
					listed[a.symbol] = true
				}
			}
			return nil
		}}
		for _, a := range kin {
			s.words = append(s.words, a.Ident)
		}
		local := !slices.ContainsFunc(kin, func(a affected) bool { return !a.PrivateTo(first.File) })
		if err := s.around(tree, first.File, local); err != nil {
			return nil, err
		}
	}
	return found, nil
}

// broken returns the parts of a file in which the change may break a use of a. Only a file with one is parsed.
func (c *change) broken(file string, blob object.Object, a affected, needs []oplog.Symbol) []oplog.Symbol {
	if !bytes.Contains(blob.Data, []byte(a.Ident)) || !a.Reaches(file, blob.Data) ||
		!a.breaks(a.Uses(file, blob.Data), false) {
		return nil
	}
	touched := func(symbol oplog.Symbol) bool {
		_, found := slices.BinarySearch(needs, symbol)
		return found
	}
	path := oplog.PathOf(file)
	whole := path.Symbol("")
	root, err := c.parser.outline(file, blob)
	if err != nil {
		if a.breaks(a.Uses(file, blob.Data), touched(whole)) {
			return []oplog.Symbol{whole}
		}
		return nil
	}
	added := slices.ContainsFunc(c.files, func(f fileChange) bool {
		return f.path == file && f.fact.Edit == oplog.Added && f.fact.From == ""
	})
	var users []oplog.Symbol
	for u := range root.All() {
		if u.Kind == symbols.Import || u.Ident == a.Ident {
			continue
		}
		uses := a.Uses(file, u.Head)
		if len(uses) == 0 {
			continue
		}
		if symbol := path.Symbol(u.Name); a.breaks(uses, added || touched(symbol)) {
			users = append(users, symbol)
		}
	}
	return users
}
