package merge

import (
	"bytes"
	"slices"
	"sort"

	"lonca.dev/lonca/internal/engine/symbols"
)

// strayed returns the lines of a block that one side indents anew, if a merge by line
// would leave outside it what the other side puts in it. It needs no outline, so it sees into statements too.
func (f *file) strayed() (span, bool) {
	if symbols.Language(f.name) == "" || isProse(f.name) {
		return span{}, false
	}
	was := &page{lines: f.lines[base]}
	for side := ours; side <= theirs; side++ {
		other := opposite(side)
		ends := make(map[int]int)
		for _, e := range f.edits[side] {
			first := slices.IndexFunc(e.new, func(line []byte) bool { return !isBlank(line) })
			at, apart := f.placeIn(other, e)
			if first < 0 || !apart {
				continue
			}
			opener := was.above(e.from, depth(e.new[first])-1)
			if _, own := f.editOf(side, opener); own {
				continue
			}
			if _, known := ends[opener]; !known {
				ends[opener] = f.endOfShifted(other, opener)
			}
			if ends[opener] < at {
				return span{opener, e.to()}, true
			}
		}
	}
	return span{}, false
}

// endOfShifted returns the line of a side past which the block that the base's line opener begins takes
// no line with its old indentation. That is past all lines, unless the side has indented the opener anew.
func (f *file) endOfShifted(side, opener int) int {
	lines := f.lines[side]
	e, edited := f.editOf(side, opener)
	if !edited {
		return len(lines)
	}
	was := f.lines[base][opener]
	code := func(line []byte) []byte { return bytes.TrimSpace(bytes.TrimPrefix(line, byteOrderMark)) }
	alike := func(line []byte) bool { return bytes.Equal(code(line), code(was)) }
	i := slices.IndexFunc(e.new, alike)
	if i < 0 || depth(e.new[i]) == depth(was) {
		return len(lines)
	}
	at := e.at + i
	if symbols.Language(f.name) == ".py" || symbols.Language(f.name) == ".yaml" {
		return at
	}
	for end := at + 1; end < len(lines); end++ {
		if depth(lines[end]) <= depth(lines[at]) && continues(lines[end]) && symbols.OpenBrackets(lines[end]) <= 0 &&
			!bytes.HasSuffix(bytes.TrimSpace(lines[end]), []byte("{")) {
			return end
		}
	}
	return len(lines)
}

// editOf returns the edit in which a side replaces a line of the base.
func (c *compared) editOf(side, line int) (edit, bool) {
	edits := c.edits[side]
	i := sort.Search(len(edits), func(i int) bool { return edits[i].to() > line })
	if i == len(edits) || edits[i].from > line {
		return edit{}, false
	}
	return edits[i], true
}

// placeIn returns the line of a side at which e would begin, and whether e is apart from all its edits.
func (c *compared) placeIn(side int, e edit) (at int, apart bool) {
	edits := c.edits[side]
	i := sort.Search(len(edits), func(i int) bool { return edits[i].to() >= e.from })
	at = e.from
	if i > 0 {
		at += edits[i-1].at + len(edits[i-1].new) - edits[i-1].to()
	}
	return at, i == len(edits) || edits[i].from > e.to()
}
