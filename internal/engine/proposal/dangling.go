package proposal

import (
	"fmt"
	"slices"

	"lonca.dev/lonca/internal/engine/merge"
	"lonca.dev/lonca/internal/engine/symbols"
	"lonca.dev/lonca/internal/git/object"
	"lonca.dev/lonca/internal/oplog"
)

// Uses are checked unless a side changed more files than maxCheckedFiles, and for at most
// maxCheckedNames names that one side removes and the other's new lines hold.
const (
	maxCheckedFiles = 1000
	maxCheckedNames = 64
)

// side is the code that trunk or the change altered since their base.
type side struct {
	name  string
	tree  object.ID
	edits []edit
	// words are those in and near its new lines.
	words map[string]bool
}

type edit struct {
	path          string
	before, after object.Object
	// removed is the part of before that holds every change.
	removed []byte
}

// checkUses refuses a merge in which one side removes or renames a definition
// and the other adds a use of it. It goes by names, so it speaks up only if the
// remover's code has no other mention of the name.
func (r rebaser) checkUses(t Trees, proposed []object.Delta) error {
	var families []string
	for _, d := range proposed {
		if family := symbols.Family(d.Path); family != "" && !slices.Contains(families, family) {
			families = append(families, family)
		}
	}
	if len(families) == 0 || len(proposed) > maxCheckedFiles {
		return nil
	}
	landed, err := diffIfFew(r.objects, t.Base, t.Trunk, maxCheckedFiles)
	if err != nil || len(landed) == 0 {
		return err
	}
	trunk := &side{name: "trunk", tree: t.Trunk}
	change := &side{name: "the change", tree: t.Pushed}
	if err := trunk.read(r.objects, landed, families); err != nil {
		return err
	}
	if err := change.read(r.objects, proposed, families); err != nil {
		return err
	}
	if err := r.checkRemovals(trunk, change); err != nil {
		return err
	}
	return r.checkRemovals(change, trunk)
}

func (s *side) read(r object.Reader, deltas []object.Delta, families []string) error {
	s.words = make(map[string]bool)
	for _, d := range deltas {
		if !slices.Contains(families, symbols.Family(d.Path)) {
			continue
		}
		blobs, err := readBlobs(r, d.Old, d.New)
		if err != nil {
			return err
		}
		if max(len(blobs[0].Data), len(blobs[1].Data)) > symbols.MaxBytes {
			continue
		}
		_, removed, added := merge.Differing(blobs[0].Data, blobs[1].Data)
		s.edits = append(s.edits, edit{d.Path, blobs[0], blobs[1], removed})
		for word := range symbols.Words(added) {
			if !s.words[string(word)] {
				s.words[string(word)] = true
			}
		}
	}
	return nil
}

func (r rebaser) checkRemovals(remover, user *side) error {
	checked := 0
	for _, e := range remover.edits {
		for _, target := range r.removedNames(e, user.words) {
			checked++
			if checked > maxCheckedNames {
				return nil
			}
			file := user.firstUse(target)
			if file == "" {
				continue
			}
			survives, err := anyNear(r.objects, remover.tree, target.File, target.Ident, target.InPackage(),
				func(string, object.Object) bool { return true })
			if err != nil {
				return err
			}
			if !survives {
				symbol := symbolOf(target)
				why := fmt.Sprintf("%s removes or renames %s, and %s adds a use of it in %s",
					remover.name, symbol, user.name, oplog.PathOf(file))
				return &ConflictError{Symbols: []oplog.Symbol{symbol}, Why: why, Advice: "put that use right yourself"}
			}
		}
	}
	return nil
}

// removedNames returns the definitions among words of which e leaves no mention. It parses only if there may be one.
func (r rebaser) removedNames(e edit, words map[string]bool) []symbols.Target {
	gone := make(map[string]bool)
	for word := range symbols.Words(e.removed) {
		if words[string(word)] && !isNumber(word) {
			gone[string(word)] = true
		}
	}
	for word := range symbols.CodeWords(e.path, e.after.Data) {
		if len(gone) == 0 {
			break
		}
		delete(gone, string(word))
	}
	if len(gone) == 0 {
		return nil
	}
	root, err := r.parser.outline(e.path, e.before)
	if err != nil {
		return nil
	}
	var targets []symbols.Target
	for u := range root.All() {
		target := symbols.Target{File: e.path, Unit: u}
		if u.Kind == symbols.Definition && gone[u.Ident] && !target.GoesWithItsType(e.after.Data) {
			targets = append(targets, target)
		}
	}
	return targets
}

func isNumber(word []byte) bool { return word[0] <= '9' }

// firstUse returns a file in which s adds a use of target, unless it may have brought its own definition.
func (s *side) firstUse(target symbols.Target) (file string) {
	for _, e := range s.edits {
		if symbols.Family(e.path) != symbols.Family(target.File) {
			continue
		}
		needs := target.Needs(e.path, e.after.Data)
		uses, declares := symbols.Gains(e.path, e.before.Data, e.after.Data, target.Ident, needs)
		if declares {
			return ""
		}
		if uses && file == "" && target.Reaches(e.path, e.after.Data) {
			file = e.path
		}
	}
	return file
}
