package merge

import (
	"bytes"
	"slices"
)

// Hunk is a run of lines that an edit replaces, as half-open ranges of indexes.
type Hunk struct {
	OldFrom, OldTo, NewFrom, NewTo int
}

// SplitLines returns the lines of text, each with its line ending.
func SplitLines(text []byte) [][]byte {
	return slices.AppendSeq(make([][]byte, 0, bytes.Count(text, newline)+1), bytes.Lines(text))
}

var newline = []byte("\n")

// Diff returns the hunks that turn before into after, in order. They are
// minimal unless that would take more than linear time.
func Diff(before, after [][]byte) []Hunk {
	ids := make(map[string]int32, len(before))
	a := newSequence(before, ids)
	b := newSequence(after, ids)
	d := myers{a: a.sharedWith(b, len(ids)), b: b.sharedWith(a, len(ids))}
	d.forward = make([]int, len(d.a.ids)+len(d.b.ids)+3)
	d.backward = make([]int, len(d.forward))
	d.compare(box{0, len(d.a.ids), 0, len(d.b.ids)})
	a.slide(b)
	b.slide(a)

	var hunks []Hunk
	for i, j := 0, 0; i <= len(before); i, j = i+1, j+1 {
		if h := (Hunk{i, a.groupEnd(i), j, b.groupEnd(j)}); h.OldTo > i || h.NewTo > j {
			hunks = append(hunks, h)
			i = h.OldTo
			j = h.NewTo
		}
	}
	return hunks
}

// sequence is one version's lines as numbers, and which of them the other lacks.
type sequence struct {
	ids     []int32
	changed []bool
}

func newSequence(lines [][]byte, ids map[string]int32) sequence {
	s := sequence{make([]int32, len(lines)), make([]bool, len(lines))}
	for i, line := range lines {
		id, ok := ids[string(line)]
		if !ok {
			id = int32(len(ids))
			ids[string(line)] = id
		}
		s.ids[i] = id
	}
	return s
}

// subsequence is the lines of a sequence that are worth comparing.
type subsequence struct {
	ids   []int32
	index []int
	of    sequence
}

// sharedWith marks the lines that occur nowhere in other, and returns the rest.
func (s sequence) sharedWith(other sequence, distinct int) subsequence {
	occurs := make([]bool, distinct)
	for _, id := range other.ids {
		occurs[id] = true
	}
	shared := subsequence{make([]int32, 0, len(s.ids)), make([]int, 0, len(s.ids)), s}
	for i, id := range s.ids {
		s.changed[i] = !occurs[id]
		if occurs[id] {
			shared.ids = append(shared.ids, id)
			shared.index = append(shared.index, i)
		}
	}
	return shared
}

func (s subsequence) mark(from, to int) {
	for _, i := range s.index[from:to] {
		s.of.changed[i] = true
	}
}

func (s sequence) groupEnd(i int) int {
	for i < len(s.changed) && s.changed[i] {
		i++
	}
	return i
}

func (s sequence) groupStart(i int) int {
	for i > 0 && s.changed[i-1] {
		i--
	}
	return i
}

// slide settles each group of changed lines that could stand in several
// places: opposite a change in other if it can, and otherwise as low as it goes.
func (s sequence) slide(other sequence) {
	for g := (group{s: s, other: other}); g.from <= len(s.ids); g.from, g.facing = g.to+1, other.groupEnd(g.facing)+1 {
		g.to = s.groupEnd(g.from)
		if g.to == g.from {
			continue
		}
		aligned := false
		size := 0
		for size != g.to-g.from {
			size = g.to - g.from
			for g.up() {
			}
			aligned = g.facesChange()
			for g.down() {
				aligned = aligned || g.facesChange()
			}
		}
		for aligned && !g.facesChange() {
			g.up()
		}
	}
}

// group is a run of changed lines of s. The run opposite it in other starts at facing, and may be empty.
type group struct {
	s, other         sequence
	from, to, facing int
}

func (g *group) facesChange() bool { return g.other.groupEnd(g.facing) > g.facing }

func (g *group) up() bool {
	if g.from == 0 || g.s.ids[g.from-1] != g.s.ids[g.to-1] {
		return false
	}
	g.s.changed[g.from-1] = true
	g.s.changed[g.to-1] = false
	g.from = g.s.groupStart(g.from - 1)
	g.to--
	g.facing = g.other.groupStart(g.facing - 1)
	return true
}

func (g *group) down() bool {
	if g.to == len(g.s.ids) || g.s.ids[g.from] != g.s.ids[g.to] {
		return false
	}
	g.s.changed[g.from] = false
	g.s.changed[g.to] = true
	g.from++
	g.to = g.s.groupEnd(g.to)
	g.facing = g.other.groupEnd(g.facing) + 1
	return true
}
