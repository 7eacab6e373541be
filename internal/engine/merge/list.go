package merge

import (
	"bytes"
	"slices"
	"strings"

	"lonca.dev/lonca/internal/engine/symbols"
)

// joinLists merges a region entry by entry, if it is part of a list: rows of a
// table, clauses of a switch, bullets, like calls, or the lines of a file such as go.mod.
func (s *settler) joinLists(p place, a, b [][]byte) ([][]byte, bool) {
	versions := [3][][]byte{p.was(), a, b}
	l := list{file: s.file, indent: bottomless}
	for _, line := range slices.Concat(versions[:]...) {
		l.indent = min(l.indent, depth(line))
	}
	wide := l.widen(p, versions)
	prefix, suffix := p.lines[wide.from:p.from], p.lines[p.to:wide.to]
	l.look(place{p.page, wide})
	var entries [3][]entry
	for side, lines := range versions {
		var ok bool
		if entries[side], ok = l.split(slices.Concat(prefix, lines, suffix)); !ok {
			return nil, false
		}
	}
	if !l.recognize(entries) {
		return nil, false
	}
	merged, ok := l.merge(entries)
	if !ok {
		return nil, false
	}
	text, hasPrefix := bytes.CutPrefix(l.render(merged, entries), bytes.Join(prefix, nil))
	text, hasSuffix := bytes.CutSuffix(text, bytes.Join(suffix, nil))
	return SplitLines(text), hasPrefix && hasSuffix
}

// list is what is known of the place where some entries stand.
type list struct {
	file   string
	indent int
	// opener is the line that the list is indented under, and previous and next are the
	// first lines of the entries around the place. Last is the line just above it.
	opener, previous, next, last []byte
	kind                         *listKind
}

// longestEntry bounds how many lines around a region are taken to be part of its entries.
const longestEntry = 200

// widen returns the lines of the whole entries that a region is in. A diff may begin anywhere in one.
func (l *list) widen(p place, versions [3][][]byte) span {
	wide := p.span
	within := func(line []byte) bool { return depth(line) > l.indent || continues(line) }
	if slices.ContainsFunc(versions[:], func(lines [][]byte) bool {
		i := slices.IndexFunc(lines, func(line []byte) bool { return !isBlank(line) })
		return i >= 0 && within(lines[i])
	}) {
		wide.from = max(0, p.from-longestEntry, l.entryAbove(p.page, p.from))
	}
	open := symbols.OpenBrackets(symbols.Bare(l.file,
		bytes.Join(slices.Concat(p.lines[wide.from:p.from], versions[ours]), nil)))
	for at := p.to; at < min(len(p.lines), p.to+longestEntry); at++ {
		line := p.lines[at]
		closesList := open <= 0 && (symbols.OpenBrackets(line) < 0 || wide.from == p.from)
		if !within(line) || depth(line) < l.indent || depth(line) == l.indent && closesList {
			break
		}
		if !isBlank(line) {
			wide.to = at + 1
			open += symbols.OpenBrackets(symbols.Bare(l.file, line))
		}
	}
	return wide
}

// entryAbove returns the first line of the entry that ends before the line at, or the line that opens the list.
func (l *list) entryAbove(p *page, at int) int {
	above := p.above(at, l.indent)
	for above > max(0, at-longestEntry) && depth(p.lines[above]) == l.indent && continues(p.lines[above]) {
		above = p.above(above, l.indent)
	}
	return above
}

// look notes what stands around a place.
func (l *list) look(p place) {
	if at := p.above(p.from, l.indent-1); at >= 0 {
		l.opener = p.lines[at]
		// A brace on a line of its own belongs to the line above.
		if at > 0 && string(bytes.TrimSpace(l.opener)) == "{" {
			l.opener = slices.Concat(p.lines[at-1], l.opener)
		}
	}
	if at := l.entryAbove(p.page, p.from); at >= 0 && depth(p.lines[at]) == l.indent {
		l.previous = p.lines[at]
	}
	if at := p.above(p.from, bottomless-1); at >= 0 {
		l.last = p.lines[at]
	}
	below := p.lines[p.to:min(len(p.lines), p.to+longestEntry)]
	if i := slices.IndexFunc(below, func(line []byte) bool { return !isBlank(line) }); i >= 0 &&
		depth(below[i]) == l.indent {
		l.next = below[i]
	}
}

// merge returns the entries that are left once both sides have had their way.
func (l *list) merge(entries [3][]entry) ([]entry, bool) {
	was := entries[base]
	// kept holds each side's version of the base's entries, and added what it put before each and after the last.
	var kept [3][]*entry
	var added [3][][]entry
	var replaced [3][]bool
	for side := ours; side <= theirs; side++ {
		kept[side] = make([]*entry, len(was))
		added[side] = make([][]entry, len(was)+1)
		replaced[side] = make([]bool, len(was))
		i, j := 0, 0
		for _, h := range append(Diff(keys(was), keys(entries[side])), Hunk{OldFrom: len(was), OldTo: len(was)}) {
			for ; i < h.OldFrom; i, j = i+1, j+1 {
				kept[side][i] = &entries[side][j]
			}
			added[side][i] = append(added[side][i], entries[side][h.NewFrom:h.NewTo]...)
			for ; i < h.OldTo; i++ {
				replaced[side][i] = h.NewTo > h.NewFrom
			}
			j = h.NewTo
		}
	}
	// Neighbours that each side rewrote may depend on each other.
	if l.rivals(added) ||
		!l.kind.set && slices.Contains(replaced[ours], true) && slices.Contains(replaced[theirs], true) {
		return nil, false
	}
	var merged []entry
	for i := range was {
		merged = append(merged, l.order(added[ours][i], added[theirs][i])...)
		switch o, t := kept[ours][i], kept[theirs][i]; {
		case o == nil && t == nil:
			// Two replacements of one entry are rivals.
			if (replaced[ours][i] || replaced[theirs][i]) && !l.kind.cumulative {
				return nil, false
			}
		case o != nil && t != nil && (t.same(&was[i]) || t.same(o)):
			merged = append(merged, *o)
		case o != nil && t != nil && o.same(&was[i]):
			merged = append(merged, *t)
		case o != nil && !o.same(&was[i]), t != nil && !t.same(&was[i]):
			return nil, false
		}
	}
	merged = append(merged, l.order(added[ours][len(was)], added[theirs][len(was)])...)
	return merged, len(merged) > 0
}

func keys(entries []entry) [][]byte {
	keys := make([][]byte, len(entries))
	for i, e := range entries {
		keys[i] = []byte(e.key)
	}
	return keys
}

// rivals reports whether both sides add an entry with one key, unless it is the same addition to a set.
func (l *list) rivals(added [3][][]entry) bool {
	type addition struct {
		*entry
		gap int
	}
	byKey := make(map[string]addition)
	for gap, entries := range added[ours] {
		for i := range entries {
			for _, claim := range l.claims(&entries[i]) {
				byKey[claim] = addition{&entries[i], gap}
			}
		}
	}
	for gap, entries := range added[theirs] {
		for _, e := range entries {
			for _, claim := range l.claims(&e) {
				if twin, found := byKey[claim]; found && (!l.kind.set || twin.gap != gap || !twin.same(&e)) {
					return true
				}
			}
		}
	}
	return false
}

// claims returns what no other entry may have: e's key, or each of the constants that a clause is for.
func (l *list) claims(e *entry) []string {
	if l.kind != &clauses {
		return []string{e.key}
	}
	label := strings.TrimPrefix(strings.TrimPrefix(e.key, "case"), "when")
	return strings.FieldsFunc(label, func(r rune) bool { return r == ',' || r == '|' })
}

// order returns what the sides put at one spot. It depends only on what that is, never on which side is ours.
func (l *list) order(a, b []entry) []entry {
	if len(a) == 0 || len(b) == 0 {
		return slices.Concat(a, b)
	}
	if slices.CompareFunc(a, b, byEntry) > 0 {
		a, b = b, a
	}
	inA := make(map[string]bool, len(a))
	for _, e := range a {
		inA[e.key] = true
	}
	all := slices.Concat(a, slices.DeleteFunc(slices.Clone(b), func(e entry) bool { return inA[e.key] }))
	if l.inOrder(a) && l.inOrder(b) {
		slices.SortStableFunc(all, byEntry)
	}
	// The blank lines that part a new list from what is around it are not between its entries.
	if l.previous == nil || !l.kind.begins(l, l.previous) {
		if bytes.Equal(a[0].lead, b[0].lead) && (l.next == nil || !l.kind.begins(l, l.next)) && l.kind.set {
			lead, gap := a[0].lead, a[len(a)-1].gap
			for i := range all {
				all[i].lead = nil
				all[i].gap = nil
			}
			all[0].lead = lead
			all[len(all)-1].gap = gap
		}
	}
	return all
}

// inOrder reports whether entries keep a sorted list sorted.
func (l *list) inOrder(entries []entry) bool {
	var run []entry
	if l.previous != nil && l.kind.begins(l, l.previous) {
		run = append(run, entry{text: l.previous})
	}
	run = append(run, entries...)
	if l.next != nil && l.kind.begins(l, l.next) {
		run = append(run, entry{text: l.next})
	}
	return (l.kind.set || len(run) > len(entries)) && slices.IsSortedFunc(run, byEntry)
}

// render writes the merged entries, with the commas and line endings that their new places ask for.
func (l *list) render(merged []entry, versions [3][]entry) []byte {
	// end takes a part of the last entry of each version, as the sides have left it.
	end := func(part func(entry) []byte) []byte {
		var t Texts
		for side, entries := range versions {
			if len(entries) > 0 {
				t[side] = part(entries[len(entries)-1])
			} else {
				t[side] = part(merged[len(merged)-1])
			}
		}
		if text, ok := t.oneSided(); ok {
			return text
		}
		return slices.MaxFunc(t[ours:], bytes.Compare)
	}
	ending := []byte(lineEnding(slices.Concat(merged[0].text, merged[0].rest, l.last)))
	var out []byte
	for i, e := range merged {
		separator, rest := e.separator, e.rest
		last := i == len(merged)-1
		if l.kind.separator != nil {
			separator = l.kind.separator
			if last {
				separator = end(func(e entry) []byte { return e.separator })
			}
		}
		if !last && !bytes.HasSuffix(rest, newline) {
			rest = slices.Concat(rest, ending)
		}
		if last && !slices.ContainsFunc(versions[ours:], endsLine) {
			rest = bytes.TrimRight(rest, "\r\n")
		}
		for _, part := range [][]byte{e.lead, e.text, separator, rest, e.gap} {
			out = append(out, part...)
		}
	}
	return out
}

// endsLine reports whether the text of some entries ends with a line break, as all but a file's last line does.
func endsLine(entries []entry) bool {
	return len(entries) == 0 || bytes.HasSuffix(entries[len(entries)-1].rest, newline)
}
