package merge

import (
	"bytes"
	"slices"
	"strings"

	"lonca.dev/lonca/internal/engine/symbols"
)

// doubtful returns the doubt if merged, which resolves a conflict of Git's, is of a
// kind that looks right and seldom is.
func doubtful(file string, v Outlines, merged []byte) (Conflict, bool) {
	if doubt, found := outdated(file, v); found {
		return doubt, true
	}
	switch imports := importsOf(v); {
	case narrowedImport(imports) || strandedImport(imports) || revivedImport(imports):
		return Conflict{Cause: Reimported}, true
	case repeats(file, v, merged):
		return Conflict{Cause: Repeated}, true
	case strandedComment(file, v, merged):
		return Conflict{Cause: Stranded}, true
	}
	return Conflict{}, false
}

// outdated finds a name that one side did away with and the other adds uses of, as when new code misses a rename.
// A plain word that the base has only once may as well be a keyword, and does not count. Of several it
// returns the first in the alphabet, and a definition's if it can.
func outdated(file string, v Outlines) (Conflict, bool) {
	if symbols.Family(file) == "" {
		return Conflict{}, false
	}
	counts := make(map[string]*[3]int)
	for side, root := range v {
		for word := range symbols.CodeWords(file, root.Text) {
			n := counts[string(word)]
			if n == nil && side == base && word[0] > '9' {
				n = new([3]int)
				counts[string(word)] = n
			}
			if n != nil {
				n[side]++
			}
		}
	}
	defined := make(map[string]bool)
	for u := range v[base].All() {
		defined[u.Ident] = true
	}
	var words []string
	for word, n := range counts {
		compound := strings.ContainsAny(word[1:], "ABCDEFGHIJKLMNOPQRSTUVWXYZ_")
		if min(n[ours], n[theirs]) == 0 && max(n[ours], n[theirs]) > n[base] &&
			(n[base] > 1 || compound || defined[word]) {
			words = append(words, word)
		}
	}
	if len(words) == 0 {
		return Conflict{}, false
	}
	slices.Sort(words)
	word := words[max(0, slices.IndexFunc(words, func(word string) bool { return defined[word] }))]
	return Conflict{Cause: Outdated, Word: word, ByOurs: counts[word][ours] == 0}, true
}

// copiesOutdated reports whether one side adds a line that is modelled on its
// neighbour, and has in it the very thing that the other side replaces there.
func (c *compared) copiesOutdated() bool {
	for o, t := range c.touching() {
		if o.outdates(t) || t.outdates(o) || o.reshapes(t) || t.reshapes(o) {
			return true
		}
	}
	return false
}

func (e edit) outdates(added edit) bool {
	const most, alike = 32, 0.7
	if len(added.old) > 0 || len(e.old) != len(e.new) || max(len(e.old), len(added.new)) > most {
		return false
	}
	for i, model := range e.old {
		change := edit{old: e.old[i : i+1], new: e.new[i : i+1]}.gains(symbols.Words)
		tokens := symbols.NewBag(symbols.Tokens(model))
		for _, line := range added.new {
			stale := false
			for word := range symbols.Words(line) {
				stale = stale || change[string(word)] < 0 && !isNumber(word)
			}
			if stale && tokens.Likeness(symbols.NewBag(symbols.Tokens(line))) >= alike {
				return true
			}
		}
	}
	return false
}

// reshapes reports whether e adds or drops a column in a table's rows, and added has a row with the old columns.
func (e edit) reshapes(added edit) bool {
	if len(added.new) <= len(added.old) || len(e.old) == 0 || len(e.old) != len(e.new) {
		return false
	}
	nearest := min(max(added.from-e.from, 0), len(e.old)-1)
	was := columns(e.old[nearest])
	return was > 1 && columns(e.new[nearest]) != was &&
		slices.ContainsFunc(added.new, func(line []byte) bool { return columns(line) == was })
}

// columns counts the cells of a row of prose or of a literal that go by position, and gives 0 for any other line.
func columns(line []byte) int {
	row := quotedString().ReplaceAll(bytes.TrimSpace(line), nil)
	if bytes.HasPrefix(row, []byte("|")) {
		return bytes.Count(row, []byte("|")) - 1
	}
	if len(row) == 0 || !bytes.ContainsAny(row[:1], "([{") || bytes.ContainsAny(row, ":=") {
		return 0
	}
	cells, open := 1, 0
	for i := range row {
		open += symbols.OpenBrackets(row[i : i+1])
		if open == 1 && row[i] == ',' {
			cells++
		}
	}
	return cells
}

// isNumber accepts the first part of a version too.
func isNumber(word []byte) bool { return len(bytes.Trim(word, "v0123456789")) == 0 }

// narrowedImport reports whether one side dropped a wildcard import that the other
// keeps. No name tells whether the other's new code leans on it.
func narrowedImport(imports importSets) bool {
	for identity := range imports[base] {
		wildcard := strings.HasSuffix(strings.TrimSuffix(identity, ")"), "*")
		if wildcard && (imports[ours][identity] == nil) != (imports[theirs][identity] == nil) {
			return true
		}
	}
	return false
}

// strandedImport reports whether one side adds to a list of imports all of whose
// names the other now takes from elsewhere. The new name has likely moved too.
func strandedImport(imports importSets) bool {
	for side := ours; side <= theirs; side++ {
		mover, adder := imports[side], imports[opposite(side)]
		names := make(map[string]bool)
		for _, u := range mover {
			names[u.Ident] = true
		}
		for identity, list := range imports[base] {
			grown := adder[identity] != nil && len(adder[identity].Members) > len(list.Members)
			if grown && !slices.ContainsFunc(list.Members, func(u symbols.Unit) bool {
				return mover[u.Identity] != nil || !names[u.Ident]
			}) {
				return true
			}
		}
	}
	return false
}

// revivedImport reports whether one side drops an imported name that the other now takes from elsewhere.
func revivedImport(imports importSets) bool {
	var names [3]map[string]bool
	for side := range names {
		names[side] = make(map[string]bool)
		for _, u := range imports[side] {
			names[side][u.Ident] = true
		}
	}
	for side := ours; side <= theirs; side++ {
		for identity, u := range imports[side] {
			if u.Ident != "" && !u.Is(symbols.Container) && imports[base][identity] == nil &&
				names[base][u.Ident] && !names[opposite(side)][u.Ident] {
				return true
			}
		}
	}
	return false
}

// importSets holds each version's imports, and the names in their lists, by identity.
type importSets [3]map[string]*symbols.Unit

func importsOf(v Outlines) (imports importSets) {
	for side, root := range v {
		imports[side] = make(map[string]*symbols.Unit)
		for u := range root.All() {
			if u.Kind == symbols.Import {
				imports[side][u.Identity] = u
			}
		}
	}
	return imports
}

// repeats reports whether merged has twice a long line that each side added once,
// in prose or between definitions: the same addition, spelled or placed in two ways.
func repeats(file string, v Outlines, merged []byte) bool {
	const long = 16
	counts := make(map[string][4]int)
	for version, text := range [][]byte{v[base].Text, v[ours].Text, v[theirs].Text, merged} {
		for line := range bytes.Lines(text) {
			key := string(squeezed(line))
			n := counts[key]
			n[version]++
			counts[key] = n
		}
	}
	prose := symbols.Language(file) == ".md"
	for _, root := range v[ours:] {
		for u := range root.All() {
			if !prose && u.Kind != symbols.Code && u.Kind != symbols.Import {
				continue
			}
			for line := range bytes.Lines(u.Head) {
				line = squeezed(line)
				if len(line) >= long && counts[string(line)] == [4]int{ours: 1, theirs: 1, result: 2} {
					return true
				}
				if !prose { // like statements may well have like bodies
					break
				}
			}
		}
	}
	return false
}
