package merge

import (
	"bytes"
	"slices"
	"strings"
)

// The three versions of a file or a part of one, as indexes.
const (
	base = iota
	ours
	theirs
)

// Texts are a file's base version, then ours, then theirs.
type Texts [3][]byte

// chunk is lines that merged, or the two sides of a conflict.
type chunk struct {
	conflict     bool
	ours, theirs [][]byte
}

// chunks are the result of a merge by line.
type chunks []chunk

// Lines merges by line, as Git does. It reports false if edits overlap or touch.
func Lines(t Texts) ([]byte, bool) { return joinLines(t, nil) }

// Union merges by line and, where edits overlap or touch, keeps our lines and then theirs, as Git's merge=union does.
func Union(t Texts) []byte {
	var lines [][]byte
	for _, part := range mergeLines(t, nil) {
		lines = append(lines, part.ours...)
		if n := len(part.ours); n > 0 && len(part.theirs) > 0 && !bytes.HasSuffix(part.ours[n-1], newline) {
			lines = append(lines, []byte(lineEnding(t[ours])))
		}
		lines = append(lines, part.theirs...)
	}
	return bytes.Join(lines, nil)
}

func joinLines(t Texts, s *settler) ([]byte, bool) {
	merged := mergeLines(t, s)
	if merged.conflicted() > 0 {
		return nil, false
	}
	return merged.render(Markers{}), true
}

// editor walks one side's edits. Shift is how far its lines are from the base's, after the edits so far.
type editor struct {
	edits []edit
	shift int
}

func (e *editor) start(otherwise int) int {
	if len(e.edits) == 0 {
		return otherwise
	}
	return e.edits[0].from
}

// absorb takes the edits that begin by the base line end, and returns where they end.
func (e *editor) absorb(end int) int {
	for ; len(e.edits) > 0 && e.edits[0].from <= end; e.edits = e.edits[1:] {
		next := e.edits[0]
		end = max(end, next.to())
		e.shift = next.at + len(next.new) - next.to()
	}
	return end
}

// nowhere is a span that no edit is in.
var nowhere = span{-1, -1}

// mergeLines leaves to s, if there is one, the regions that both sides changed.
func mergeLines(t Texts, s *settler) chunks { return compare(t).merge(s, nowhere) }

// merge is like mergeLines, and takes all edits within held for one region.
func (c *compared) merge(s *settler, held span) chunks {
	was := c.lines[base]
	o := editor{edits: c.edits[ours]}
	th := editor{edits: c.edits[theirs]}
	page := &page{lines: was}
	var out chunks
	at := 0
	for len(o.edits)+len(th.edits) > 0 {
		from := min(o.start(len(was)), th.start(len(was)))
		out = append(out, chunk{ours: was[at:from]})
		oursFrom, theirsFrom := from+o.shift, from+th.shift
		at = from
		end := -1
		for end != at {
			end = at
			at = th.absorb(o.absorb(at))
			if from <= held.to && held.from <= at {
				at = max(at, held.to)
			}
		}
		a, b := c.lines[ours][oursFrom:at+o.shift], c.lines[theirs][theirsFrom:at+th.shift]
		out = out.join(place{page, span{from, at}}, a, b, s)
	}
	return append(out, chunk{ours: was[at:]})
}

func sameLines(a, b [][]byte) bool { return slices.EqualFunc(a, b, bytes.Equal) }

// join adds a region that either side changed. A conflict is narrowed to where the sides differ.
func (c chunks) join(p place, a, b [][]byte, s *settler) chunks {
	switch was := p.was(); {
	case sameLines(a, was):
		return append(c, chunk{ours: b})
	case sameLines(b, was), sameLines(a, b):
		return append(c, chunk{ours: a})
	}
	if lines, ok := s.settle(p, a, b); ok {
		return append(c, chunk{ours: lines})
	}
	return c.oppose(a, b)
}

// oppose adds a conflict wherever two sides differ.
func (c chunks) oppose(a, b [][]byte) chunks {
	// Conflicts this close are easier to read as one.
	const near = 3
	hunks := Diff(a, b)
	at := 0
	for len(hunks) > 0 {
		h := hunks[0]
		for hunks = hunks[1:]; len(hunks) > 0 && hunks[0].OldFrom-h.OldTo <= near; hunks = hunks[1:] {
			h.OldTo = hunks[0].OldTo
			h.NewTo = hunks[0].NewTo
		}
		c = append(c, chunk{ours: a[at:h.OldFrom]}, chunk{true, a[h.OldFrom:h.OldTo], b[h.NewFrom:h.NewTo]})
		at = h.OldTo
	}
	return append(c, chunk{ours: a[at:]})
}

// conflicted counts the lines in conflict.
func (c chunks) conflicted() int {
	lines := 0
	for _, part := range c {
		if part.conflict {
			lines += len(part.ours) + len(part.theirs)
		}
	}
	return lines
}

// Markers says how conflicts are written.
type Markers struct {
	Size         int
	Ours, Theirs string
	// ending is that of the file's lines.
	ending string
}

func (c chunks) render(m Markers) []byte {
	out := []byte{}
	write := func(lines [][]byte) {
		for _, line := range lines {
			out = append(out, line...)
		}
	}
	mark := func(sign, label string) {
		if len(out) > 0 && out[len(out)-1] != '\n' {
			out = append(out, m.ending...)
		}
		out = append(append(out, strings.TrimSpace(strings.Repeat(sign, m.Size)+" "+label)...), m.ending...)
	}
	for _, part := range c {
		if !part.conflict {
			write(part.ours)
			continue
		}
		mark("<", m.Ours)
		write(part.ours)
		mark("=", "")
		write(part.theirs)
		mark(">", m.Theirs)
	}
	return out
}

// lineEnding returns that of text's first line.
func lineEnding(text []byte) string {
	if i := bytes.IndexByte(text, '\n'); i > 0 && text[i-1] == '\r' {
		return "\r\n"
	}
	return "\n"
}
