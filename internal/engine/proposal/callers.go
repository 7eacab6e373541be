package proposal

import (
	"slices"

	"lonca.dev/lonca/internal/engine/symbols"
	"lonca.dev/lonca/internal/git/object"
	"lonca.dev/lonca/internal/oplog"
)

// The most functions whose callers are looked for, and the most callers listed.
const (
	maxAffected = 32
	maxCallers  = 100
)

// affected is a function that can no longer be called as it was.
type affected struct {
	symbols.Target
	symbol oplog.Symbol
}

// affected lists the functions whose signatures the change alters, renames or removes.
func (c *change) affected() []affected {
	added := make(map[string]bool)
	for _, f := range c.files {
		for _, d := range f.differences {
			if d.Old == nil {
				added[d.New.Signature] = true
			}
		}
	}
	var list []affected
	for _, f := range c.files {
		for _, d := range f.differences {
			if d.Old == nil || d.Old.Signature == "" || d.Old.Ident == "" || symbols.IsTest(f.oldPath, d.Old) ||
				added[d.Old.Signature] {
				continue
			}
			if (d.New == nil || d.New.Signature != d.Old.Signature) && len(list) < maxAffected {
				list = append(list, affected{symbols.Target{File: f.oldPath, Unit: d.Old}, f.symbol(d)})
			}
		}
	}
	return list
}

// callers lists the symbols of tree, other than the needs of the change itself, that mention an affected function.
func (c *change) callers(tree object.ID, needs []oplog.Symbol) ([]oplog.Caller, error) {
	slices.Sort(needs)
	var found []oplog.Caller
	rest := c.affected()
	for len(rest) > 0 {
		first := rest[0]
		family := symbols.Family(first.File)
		isKin := func(a affected) bool { return symbols.Family(a.File) == family }
		kin := slices.DeleteFunc(slices.Clone(rest), func(a affected) bool { return !isKin(a) })
		rest = slices.DeleteFunc(rest, isKin)
		s := search{objects: c.objects, family: family, visit: func(file string, blob object.Object) error {
			for _, a := range kin {
				for _, symbol := range c.mentioning(file, blob, a.Target) {
					if len(found) == maxCallers {
						return errEnough
					}
					if _, touched := slices.BinarySearch(needs, symbol); !touched {
						found = append(found, oplog.Caller{Symbol: symbol, Of: a.symbol})
					}
				}
			}
			return nil
		}}
		local := !slices.ContainsFunc(kin, func(a affected) bool { return !a.PrivateTo(first.File) })
		if err := s.around(tree, first.File, local); err != nil {
			return nil, err
		}
	}
	return found, nil
}

// mentioning returns the parts of a file that use target. Only a file that does is parsed.
func (c *change) mentioning(file string, blob object.Object, target symbols.Target) []oplog.Symbol {
	if !target.Reaches(file, blob.Data) || !target.UsedIn(file, blob.Data) {
		return nil
	}
	path := oplog.PathOf(file)
	root, err := c.parser.outline(file, blob)
	if err != nil {
		return []oplog.Symbol{path.Symbol("")}
	}
	var users []oplog.Symbol
	for u := range root.All() {
		if u.Kind != symbols.Import && u.Ident != target.Ident && target.UsedIn(file, u.Head) {
			users = append(users, path.Symbol(u.Name))
		}
	}
	return users
}
