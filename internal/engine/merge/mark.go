package merge

import (
	"bytes"
	"slices"
)

// byteOrderMark belongs to a file, and not to the line that happens to be its first.
var byteOrderMark = []byte("\ufeff")

// withoutMark takes a byte-order mark off each text, if all have one.
func (t Texts) withoutMark() (plain Texts, marked bool) {
	for side, text := range t {
		if plain[side], marked = bytes.CutPrefix(text, byteOrderMark); !marked {
			return t, false
		}
	}
	return plain, true
}

// withMark puts a byte-order mark before r's text, or inside the conflict that it begins with.
func (r Result) withMark() Result {
	first := slices.IndexFunc(r.chunks, func(c chunk) bool { return c.conflict || len(c.ours) > 0 })
	if first < 0 || !r.chunks[first].conflict {
		r.chunks = append(whole(byteOrderMark), r.chunks...)
		return r
	}
	c := &r.chunks[first]
	c.ours = slices.Concat([][]byte{byteOrderMark}, c.ours)
	c.theirs = slices.Concat([][]byte{byteOrderMark}, c.theirs)
	return r
}
