package proposal

import (
	"bytes"
	"fmt"
	"maps"
	"slices"

	"lonca.dev/lonca/internal/engine/symbols"
	"lonca.dev/lonca/internal/git/object"
	"lonca.dev/lonca/internal/oplog"
)

// checkScopes refuses a use that the change adds to a file, of a parameter,
// a variable or an import that one of the late edits removed from that file.
func (p *pulled) checkScopes(own rewording, late []rewording) error {
	lost := make(map[string]bool)
	for _, w := range late {
		for word := range w.lost {
			if own.gained[word] > 0 && word != "_" { // that one names nothing
				lost[word] = true
			}
		}
	}
	if len(lost) == 0 {
		return nil
	}
	before, err := p.read(own.Path, own.Old)
	if before.root == nil {
		return err
	}
	now, err := p.read(own.Path, own.New)
	if now.root == nil {
		return err
	}
	free := newlyFree(own.Path, before.root, now.root, slices.Sorted(maps.Keys(lost)))
	for _, f := range free[:min(len(free), maxCheckedNames)] {
		unimported := !symbols.Knows(own.Path, before.root, f.word) && onlyUses(own.Path, now, f.word)
		target, err := p.formerBinding(f, late, unimported)
		if err != nil {
			return err
		}
		if target.Unit == nil || p.disowned(target) {
			continue
		}
		if declared, err := p.inPackage(own.Path, f.word); err != nil {
			return err
		} else if !declared {
			p.refuse(target,
				fmt.Sprintf("trunk has lately removed %s from %s, and the change adds a use of it in %s",
					f.word, symbolOf(target), oplog.PathOf(own.Path).Symbol(f.function)))
		}
	}
	return nil
}

// formerBinding returns the function, or if so asked the import, that gave
// f a meaning until its file last lost the word.
func (p *pulled) formerBinding(f freeWord, late []rewording, imports bool) (symbols.Target, error) {
	last := late[slices.IndexFunc(late, func(w rewording) bool {
		_, lost := w.lost[f.word]
		return lost
	})]
	old, err := p.read(last.Path, last.Old)
	if old.root == nil {
		return symbols.Target{}, err
	}
	for u := range old.root.All() {
		if u.Name == f.function && symbols.Binds(last.Path, u.Text, f.word) ||
			imports && u.Kind == symbols.Import && u.Ident == f.word {
			return symbols.Target{File: last.Path, Unit: u}, nil
		}
	}
	return symbols.Target{}, nil
}

// freeWord is one that a function reads, and that neither it nor its file defines.
type freeWord struct{ function, word string }

// newlyFree returns those of the words that are so in a function which did not have them before.
func newlyFree(file string, before, now *symbols.Unit, words []string) []freeWord {
	was := make(map[string][]byte)
	for u := range before.All() {
		was[u.Name] = u.Text
	}
	defined := make(map[string]bool)
	for u := range now.All() {
		defined[u.Ident] = true
	}
	var free []freeWord
	for u := range now.All() {
		if u.Signature == "" || bytes.Equal(was[u.Name], u.Text) {
			continue
		}
		for _, word := range words[:min(len(words), maxCheckedNames)] {
			if !defined[word] && symbols.ReadsFree(file, u.Text, word) &&
				symbols.NewSource(file, was[u.Name]).Uses(word, 0, len(was[u.Name])) == 0 {
				free = append(free, freeWord{u.Name, word})
			}
		}
	}
	return free
}

// onlyUses reports whether nothing in a file may declare the word or import it, by name or by wildcard.
func onlyUses(file string, v outlined, word string) bool {
	for u := range v.root.All() {
		if u.Kind != symbols.Import {
			continue
		}
		unnamed := u.Ident == "" && len(u.Members) == 0 // the outline does not say what it brings in
		if bytes.Contains(u.Text, []byte("*")) || unnamed && bytes.Contains(u.Text, []byte(word)) {
			return false
		}
	}
	return !slices.ContainsFunc(slices.Collect(symbols.Mentions(file, v.text, word)),
		func(m symbols.Mention) bool { return m.Declares })
}

// inPackage reports whether another file beside this one defines the word, in a language that needs no import for that.
func (p *pulled) inPackage(file, word string) (bool, error) {
	if family := symbols.Family(file); family == "python" || family == "js" {
		return false, nil
	}
	return anyNear(p.objects, p.merged, file, word, true, func(path string, blob object.Object) bool {
		if path == file {
			return false
		}
		root, err := p.parser.outline(path, blob)
		return err != nil || slices.ContainsFunc(root.Members, func(u symbols.Unit) bool {
			return u.Kind == symbols.Definition && u.Ident == word
		})
	})
}
