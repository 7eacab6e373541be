package merge

import (
	"bytes"
	"slices"
)

// page is the lines of the base, and how their indentation nests them.
type page struct {
	lines [][]byte
	// parents holds for each line the nearest one above it that is indented less, or -1. A blank line is in any.
	parents []int
}

// place is where in a page both sides have changed something.
type place struct {
	*page
	span
}

func (p place) was() [][]byte { return p.lines[p.from:p.to] }

// above returns the nearest line before the line at that is indented by at most indent, or -1.
func (p *page) above(at, indent int) int {
	if p.parents == nil {
		p.parents = make([]int, 0, len(p.lines))
		for i, line := range p.lines {
			p.parents = append(p.parents, p.above(i, depth(line)-1))
		}
	}
	at--
	for at >= 0 && depth(p.lines[at]) > indent {
		at = p.parents[at]
	}
	return at
}

// bottomless is the depth of a blank line.
const bottomless = 1 << 30

// depth returns how far a line is indented.
func depth(line []byte) int {
	if isBlank(line) {
		return bottomless
	}
	return len(indentOf(line))
}

// continues reports whether a line goes on with, or closes, something that began above it at its own indentation.
func continues(line []byte) bool {
	line = bytes.TrimSpace(line)
	return len(line) > 0 && bytes.ContainsAny(line[:1], ")]}>") || string(line) == "end" ||
		slices.ContainsFunc([]string{"</", "/>", "end,"}, func(s string) bool {
			return bytes.HasPrefix(line, []byte(s))
		})
}
