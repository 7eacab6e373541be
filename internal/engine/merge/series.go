package merge

import (
	"bytes"
	"slices"
	"strconv"

	"lonca.dev/lonca/internal/base/text"
	"lonca.dev/lonca/internal/engine/symbols"
)

// collide reports whether both sides continue a series of constants, and take
// the same place in it. Before is the base's members up to their additions.
func collide(before []slot, a, b []*slot) bool {
	if slices.ContainsFunc(a, isAutomatic) && slices.ContainsFunc(b, isAutomatic) {
		return true
	}
	if len(before) < 2 {
		return false
	}
	first, ok := serial(before[len(before)-2].v[base])
	last, alsoOK := serial(before[len(before)-1].v[base])
	if !ok || !alsoOK || first >= last {
		return false
	}
	taken := make(map[uint64]*slot)
	for _, s := range slices.Concat(a, b) {
		if n, ok := serial(s.v.any()); ok && n > last && s.v[base] == nil {
			if rival := taken[n]; rival != nil && (rival.v[ours] == nil) != (s.v[ours] == nil) {
				return true
			}
			taken[n] = s
		}
	}
	return false
}

// isAutomatic accepts a member of a Python enumeration that only one side adds, and that its place gives a value.
func isAutomatic(s *slot) bool {
	return s.v[base] == nil && (s.v[ours] == nil || s.v[theirs] == nil) &&
		bytes.HasSuffix(constant(s.v.any()), []byte("auto()"))
}

var enumerationClass = text.Pattern(`(?m)^\s*class \w+\(.*(Enum|Flag|Choices)\):`)

// aliases reports whether the sides give one value to two new members of a Python enumeration.
func aliases(v Outlines) bool {
	if !v.containers() || !enumerationClass().Match(v[base].Head) {
		return false
	}
	var names [3]map[string]string
	for side, class := range v {
		names[side] = make(map[string]string)
		for i := range class.Members {
			u := &class.Members[i]
			if _, value, ok := bytes.Cut(constant(u), []byte("=")); ok && !bytes.HasSuffix(value, []byte("auto()")) {
				names[side][string(bytes.Trim(value, ` "'`))] = u.Ident
			}
		}
	}
	for value, name := range names[ours] {
		if rival := names[theirs][value]; rival != "" && rival != name && names[base][value] == "" {
			return true
		}
	}
	return false
}

// serial returns the whole number that u stands for, if it is such a constant.
func serial(u *symbols.Unit) (uint64, bool) {
	fields := bytes.Fields(constant(u))
	if len(fields) == 0 {
		return 0, false
	}
	last := fields[len(fields)-1]
	n, err := strconv.ParseUint(string(bytes.Trim(last[bytes.LastIndexByte(last, '=')+1:], "();uUL")), 0, 64)
	return n, err == nil
}

// constant returns the last line of a plain definition in code, without its comment.
func constant(u *symbols.Unit) []byte {
	if u.Kind != symbols.Definition || u.Ident == "" || u.Signature != "" || u.Is(symbols.Container) {
		return nil
	}
	line := u.Text[bytes.LastIndexByte(u.Text, '\n')+1:]
	for _, opener := range []string{"//", "/*", " # "} {
		line, _, _ = bytes.Cut(line, []byte(opener))
	}
	return bytes.TrimSpace(line)
}
