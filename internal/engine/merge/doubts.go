package merge

import (
	"bytes"
	"slices"
	"strings"

	"lonca.dev/lonca/internal/engine/symbols"
)

// doubtful reports whether merged, which resolves a conflict of Git's, is of a
// kind that looks right and seldom is.
func doubtful(file string, v Outlines, merged []byte) bool {
	imports := importsOf(v)
	return narrowedImport(imports) || strandedImport(imports) || splitVersion(v) || outdated(file, v) ||
		repeats(file, v, merged)
}

// outdated reports whether one side did away with a name and the other adds
// uses of it, as when new code misses a rename. A plain word that the base has
// only once may as well be a keyword, and does not count.
func outdated(file string, v Outlines) bool {
	if symbols.Family(file) == "" {
		return false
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
	for word, n := range counts {
		compound := strings.ContainsAny(word[1:], "ABCDEFGHIJKLMNOPQRSTUVWXYZ_")
		if min(n[ours], n[theirs]) == 0 && max(n[ours], n[theirs]) > n[base] &&
			(n[base] > 1 || compound || defined[word]) {
			return true
		}
	}
	return false
}

// splitVersion reports whether a version is kept in parts and each side raised
// it in its own way. The parts would join to a version that neither meant.
func splitVersion(v Outlines) bool {
	var parts Texts
	for side, root := range v {
		for u := range root.All() {
			key := strings.ToLower(u.Key)
			named := func(part string) bool { return strings.HasSuffix(key, part) }
			if u.Line == u.EndLine && u.Signature == "" && slices.ContainsFunc([]string{"major", "minor", "patch"},
				named) && bytes.ContainsAny(u.Text, "0123456789") {
				parts[side] = append(parts[side], u.Text...)
			}
		}
	}
	_, agreed := parts.oneSided()
	return !agreed
}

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
		mover, adder := imports[side], imports[ours+theirs-side]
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
			}
		}
	}
	return false
}
