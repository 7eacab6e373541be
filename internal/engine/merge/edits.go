package merge

import (
	"bytes"
	"iter"

	"lonca.dev/lonca/internal/engine/symbols"
)

// edit replaces the lines old, which begin at from, with new, which begin at the line at of their version.
type edit struct {
	from, at int
	old, new [][]byte
}

func (e edit) to() int { return e.from + len(e.old) }

func editsOf(before, after [][]byte) []edit {
	var edits []edit
	for _, h := range Diff(before, after) {
		edits = append(edits, edit{h.OldFrom, h.NewFrom, before[h.OldFrom:h.OldTo], after[h.NewFrom:h.NewTo]})
	}
	return edits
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

// compared is three versions by line, and what each side did to the base.
type compared struct {
	lines [3][][]byte
	edits [3][]edit
}

func compare(t Texts) *compared {
	c := new(compared)
	for side, text := range t {
		c.lines[side] = SplitLines(text)
	}
	for side := ours; side <= theirs; side++ {
		c.edits[side] = editsOf(c.lines[base], c.lines[side])
	}
	return c
}

// opposite returns the other side.
func opposite(side int) int { return ours + theirs - side }

// touching yields each edit of ours with each of theirs that overlaps it or is next to it.
func (c *compared) touching() iter.Seq2[edit, edit] {
	return func(yield func(o, t edit) bool) {
		rest := c.edits[theirs]
		for _, o := range c.edits[ours] {
			for len(rest) > 0 && rest[0].to() < o.from {
				rest = rest[1:]
			}
			for i := 0; i < len(rest) && rest[i].from <= o.to(); i++ {
				if !yield(o, rest[i]) {
					return
				}
			}
		}
	}
}

// vocabulary holds, for each side, the words of which some edit adds copies, and those of which one removes some.
type vocabulary struct{ gained, lost [3]map[string]bool }

func (c *compared) vocabulary() vocabulary {
	var v vocabulary
	for side := ours; side <= theirs; side++ {
		v.gained[side] = make(map[string]bool)
		v.lost[side] = make(map[string]bool)
		for _, e := range c.edits[side] {
			for word, n := range e.gains(symbols.Words) {
				if n > 0 && !isKeyword(word) {
					v.gained[side][word] = true
				} else if n < 0 {
					v.lost[side][word] = true
				}
			}
		}
	}
	return v
}

// span is a range of the base's lines.
type span struct{ from, to int }

// around returns the span of two edits and what is between them.
func around(a, b edit) span { return span{min(a.from, b.from), max(a.to(), b.to())} }
