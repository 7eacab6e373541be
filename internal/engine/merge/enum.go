package merge

import (
	"bytes"
	"slices"

	"lonca.dev/lonca/internal/engine/symbols"
)

// renumbers reports whether both sides add to an enumeration so that a member would not keep the value it was given.
func (h *hazards) renumbers(v Outlines) bool {
	if v[ours].Entries <= v[base].Entries || v[theirs].Entries <= v[base].Entries || sameEntries(v[ours], v[theirs]) {
		return false
	}
	was := enumerators(h.file, v[base])
	var added [3]map[string]string
	for side := ours; side <= theirs; side++ {
		added[side] = enumerators(h.file, v[side])
		for name := range was {
			delete(added[side], name)
		}
	}
	taken := make(map[string]string)
	for side := ours; side <= theirs; side++ {
		for name, value := range added[side] {
			other, twin := added[opposite(side)][name]
			if twin && (other != value || value == "") || value == "" && h.numbered(v[side].Text) {
				return true
			}
			if side == ours {
				taken[value] = name
			} else if rival, ok := taken[value]; ok && value != "" && rival != name {
				return true
			}
		}
	}
	return len(added[ours]) == 0 || len(added[theirs]) == 0
}

// sameEntries reports whether two sides made the same additions to an enumeration, whatever else they did.
func sameEntries(a, b *symbols.Unit) bool {
	return a.Entries == b.Entries && (a.Identical(b) || len(a.Members) > 0 && a.SameText(b) &&
		slices.EqualFunc(a.Members, b.Members, func(x, y symbols.Unit) bool { return x.Key == y.Key }))
}

// numbered reports whether a member of the enumeration that is given no value stands for its place in it.
func (h *hazards) numbered(enumeration []byte) bool {
	has := func(text string) bool { return bytes.Contains(enumeration, []byte(text)) }
	switch symbols.Family(h.file) {
	case "rust":
		return has("repr(") || bytes.Contains(symbols.Bare(h.file, withoutAttributes(enumeration)), []byte(" = "))
	case "swift":
		return has(": Int") || has(": UInt")
	case "jvm":
		return h.usesOrdinals
	case "php":
		return false
	}
	return true
}

func withoutAttributes(text []byte) []byte {
	return bytes.Join(slices.DeleteFunc(SplitLines(text), isAttribute), nil)
}

func isAttribute(line []byte) bool {
	line = bytes.TrimSpace(line)
	return bytes.HasPrefix(line, []byte("#[")) || bytes.HasPrefix(line, []byte("@"))
}

// enumerators returns the names of an enumeration's members, each with the value that is written for it, if any.
func enumerators(file string, u *symbols.Unit) map[string]string {
	text := withoutAttributes(u.Text)
	bare := symbols.Bare(file, text)
	members := make(map[string]string)
	depth, start := 0, 0
	for i := range bare {
		was := depth
		depth += symbols.OpenBrackets(bare[i : i+1])
		if was == 0 {
			start = i + 1
		}
		if was != 1 || depth != 0 && bytes.IndexByte([]byte(",;\n"), bare[i]) < 0 {
			continue
		}
		left, right, _ := bytes.Cut(bare[start:i], []byte("="))
		value := text[i-len(right) : i][:len(bytes.TrimRight(right, " \t\r"))]
		if bytes.Contains(right, []byte("iota")) {
			value = nil
		}
		for name := range symbols.Words(left) {
			if string(name) != "case" {
				members[string(name)] = string(squeezed(value))
				break
			}
		}
		start = i + 1
	}
	return members
}
