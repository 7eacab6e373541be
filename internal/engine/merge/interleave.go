package merge

import (
	"bytes"
	"iter"
	"slices"

	"lonca.dev/lonca/internal/engine/symbols"
)

// edit replaces the lines old, which begin at from.
type edit struct {
	from     int
	old, new [][]byte
}

func (e edit) to() int { return e.from + len(e.old) }

func editsOf(before, after [][]byte) []edit {
	var edits []edit
	for _, h := range Diff(before, after) {
		edits = append(edits, edit{h.OldFrom, before[h.OldFrom:h.OldTo], after[h.NewFrom:h.NewTo]})
	}
	return edits
}

// interleave joins the edits of two sides that do not overlap, if those that touch have nothing to do with each other.
func interleave(was, a, b [][]byte) ([][]byte, bool) {
	edits := append(editsOf(was, a), editsOf(was, b)...)
	slices.SortStableFunc(edits, func(x, y edit) int { return x.from + x.to() - y.from - y.to() })
	var out [][]byte
	at := 0
	for i, e := range edits {
		if e.from < at || i > 0 && e.from == at && !independent(edits[i-1], e) {
			return nil, false
		}
		out = append(append(out, was[at:e.from]...), e.new...)
		at = e.to()
	}
	return append(out, was[at:]...), true
}

// independent reports whether two edits, one just above the other, can stand together.
func independent(above, below edit) bool {
	// New lines may lean on their neighbour, as an attribute or a condition does, so that must keep its shape.
	if len(above.old) == 0 && !below.keepsShape() || len(below.old) == 0 && !above.keepsShape() {
		return false
	}
	// Two deletions may leave a block empty.
	if n := len(above.new); n+len(below.new) == 0 || n > 0 && !bytes.HasSuffix(above.new[n-1], newline) {
		return false
	}
	others := below.gains(symbols.Words)
	for word, gained := range above.gains(symbols.Words) {
		if other, mentioned := others[word]; mentioned && (gained != 0 || other != 0) {
			return false
		}
	}
	return true
}

// keepsShape reports whether e rewrites lines one for one, at their indentation.
func (e edit) keepsShape() bool {
	return len(e.old) > 0 &&
		slices.EqualFunc(e.old, e.new, func(a, b []byte) bool { return bytes.Equal(indentOf(a), indentOf(b)) })
}

// gains returns the pieces that split finds in e's lines, and how many of each e adds.
func (e edit) gains(split func([]byte) iter.Seq[[]byte]) map[string]int {
	gained := make(map[string]int)
	for word := range split(bytes.Join(e.old, newline)) {
		gained[string(word)]--
	}
	for word := range split(bytes.Join(e.new, newline)) {
		gained[string(word)]++
	}
	return gained
}
