package merge

import (
	"bytes"
	"slices"

	"lonca.dev/lonca/internal/engine/symbols"
)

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
	if above.numeric() && below.numeric() {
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

// numeric reports whether e rewrites numbers that stand alone on their lines. Their neighbours are parts of one value.
func (e edit) numeric() bool {
	return len(e.old) > 0 && len(bytes.Trim(bytes.Join(e.old, nil), "0123456789,. \t\r\n")) == 0
}
