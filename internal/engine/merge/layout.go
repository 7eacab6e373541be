package merge

import (
	"bytes"
	"slices"

	"lonca.dev/lonca/internal/engine/symbols"
)

// layout puts white space and commas between the members of a merged list.
// Neighbours keep what some version had between them.
type layout struct {
	v      Outlines
	slots  []*slot
	ending string
	// inline is whether the list begins on the line that opens it.
	inline bool
	// fits marks the versions that are laid out that way.
	fits [3]bool
}

func newLayout(v Outlines, slots []*slot, ending string) *layout {
	l := &layout{v: v, slots: slots, ending: ending}
	o := isInline(v[ours])
	t := isInline(v[theirs])
	switch {
	case len(v[ours].Members) == 0 || len(v[theirs].Members) == 0:
		l.inline = o || t
	case v[base].Kind == symbols.Import && !bytes.Equal(v[ours].Head, v[theirs].Head):
		// The brackets decide where lines may break.
		l.inline = o
		if bytes.Equal(v[ours].Head, v[base].Head) {
			l.inline = t
		}
	case o == t || len(v[base].Members) == 0:
		l.inline = o && t
	default:
		l.inline = !isInline(v[base])
	}
	for side, u := range v {
		l.fits[side] = len(u.Members) > 0 && isInline(u) == l.inline
	}
	return l
}

func isInline(u *symbols.Unit) bool {
	bracketed := u.Is(symbols.Commas) || u.Kind == symbols.Import || len(u.Tail) > 0
	return bracketed && len(u.Members) > 0 && u.Members[0].LineStart() == nil
}

// choose merges what from finds in the versions that fit. It reports false if it finds nothing.
func (l *layout) choose(from func(side int) ([]byte, bool)) ([]byte, bool) {
	var t Texts
	var found [3]bool
	for side := range t {
		if l.fits[side] {
			t[side], found[side] = from(side)
		}
	}
	switch {
	case !found[ours] && !found[theirs]:
		return t[base], found[base]
	case !found[ours], found[theirs] && found[base] && bytes.Equal(t[ours], t[base]):
		return t[theirs], true
	case !found[theirs], found[base] && bytes.Equal(t[theirs], t[base]):
		return t[ours], true
	}
	return slices.MaxFunc(t[ours:], bySpace), true
}

func bySpace(a, b []byte) int {
	if len(a) != len(b) {
		return len(a) - len(b)
	}
	return bytes.Compare(a, b)
}

// render returns all that stands between the list's head and tail, and whether it is sound.
func (l *layout) render() ([]byte, bool) {
	var out []byte
	sound := !l.reindented()
	last := -1
	for n, s := range l.slots {
		if s.v.any().Kind != symbols.Comment {
			last = n
		}
	}
	var previous *slot
	for n, s := range l.slots {
		lead, known := l.lead(previous, s)
		sound = sound && (known || l.parts(previous, lead))
		out = append(append(out, lead...), s.text...)
		if l.v[base].Is(symbols.Commas) && s.v.any().Kind != symbols.Comment {
			out = append(out, l.comma(s, n == last)...)
		}
		out = append(out, s.note...)
		previous = s
	}
	gap := l.gap()
	if previous != nil && previous.endsInComment() && l.inline {
		sound = sound && l.parts(previous, gap)
	}
	return append(out, gap...), sound
}

func (s *slot) endsInComment() bool { return len(s.note) > 0 || s.v.any().Kind == symbols.Comment }

// parts reports whether space is enough to keep a member apart from what follows it.
func (l *layout) parts(s *slot, space []byte) bool {
	return s == nil || bytes.Contains(space, newline) || l.v[base].Is(symbols.Commas) && !s.endsInComment()
}

// lead returns the space before s, and whether some version has it after previous.
func (l *layout) lead(previous, s *slot) ([]byte, bool) {
	lead, known := l.choose(func(side int) ([]byte, bool) {
		switch {
		case s.v[side] == nil:
			return nil, false
		case previous == nil:
			return s.v[side].Lead, s.index[side] == 0
		}
		return s.v[side].Lead, previous.v[side] != nil && previous.index[side]+1 == s.index[side]
	})
	if known {
		return lead, true
	}
	if previous == nil {
		lead, _ = l.choose(func(side int) ([]byte, bool) { return l.v[side].Members[0].Lead, true })
		return lead, false
	}
	return l.between(previous, s), false
}

// between returns the space for two members that are neighbours in no version.
// What parts members of their kinds elsewhere is the best guide.
func (l *layout) between(previous, s *slot) []byte {
	own, hasOwn := l.beside(s, -1, previous)
	after, hasAfter := l.beside(previous, 1, s)
	switch imports := s.v.any().Kind == symbols.Import && previous.v.any().Kind == symbols.Import; {
	case hasOwn && hasAfter && imports && s.v[base] == nil && previous.v[base] == nil:
		// Both joined one group, so neither begins another.
		return slices.MinFunc([][]byte{own, after}, bySpace)
	case hasOwn:
		return own
	case hasAfter:
		return after
	case imports:
		return l.usual()
	}
	own, hasOwn = l.beside(s, -1, nil)
	if !hasOwn {
		own, hasOwn = l.beside(previous, 1, nil)
	}
	if hasOwn {
		return own
	}
	// Each is the only member of its version, where a section has a blank line above it.
	if u := s.v.any(); !l.inline && u.LineStart() != nil && l.v[base].Is(symbols.Open) {
		return u.Lead
	}
	return l.usual()
}

// beside returns the space between s and its neighbour before it (-1) or after it (1), if that is of like's kind.
func (l *layout) beside(s *slot, step int, like *slot) ([]byte, bool) {
	return l.choose(func(side int) ([]byte, bool) {
		members, n := l.v[side].Members, s.index[side]+step
		if s.v[side] == nil || n < 0 || n >= len(members) || like != nil && members[n].Kind != like.v.any().Kind {
			return nil, false
		}
		return members[max(n, s.index[side])].Lead, true
	})
}

// usual returns the space between two members that no version has a neighbour for.
func (l *layout) usual() []byte {
	space, _ := l.choose(func(side int) ([]byte, bool) {
		members := l.v[side].Members
		if l.inline && len(members) > 1 {
			return members[1].Lead, true
		}
		start := members[len(members)-1].LineStart()
		return start, start != nil
	})
	switch {
	case space != nil:
		return space
	case l.inline:
		return []byte(" ")
	}
	return []byte(l.ending)
}

func (l *layout) comma(s *slot, last bool) []byte {
	if last {
		return l.lastComma(s)
	}
	comma, found := l.choose(func(side int) ([]byte, bool) {
		if u := s.v[side]; u != nil {
			return u.Comma, len(u.Comma) > 0
		}
		return nil, false
	})
	if !found {
		return []byte(",")
	}
	return comma
}

// lastComma follows the versions in which s is last as well, and otherwise all.
func (l *layout) lastComma(s *slot) []byte {
	from := func(onlyOwn bool) ([]byte, bool) {
		return l.choose(func(side int) ([]byte, bool) {
			for i, u := range slices.Backward(l.v[side].Members) {
				if u.Kind != symbols.Comment {
					return u.Comma, !onlyOwn || s.v[side] == &l.v[side].Members[i]
				}
			}
			return nil, false
		})
	}
	comma, found := from(true)
	if !found {
		comma, _ = from(false)
	}
	return comma
}

func (l *layout) gap() []byte {
	for _, u := range l.v[ours:] {
		if len(l.slots) == 0 && len(u.Members) == 0 {
			return u.Gap
		}
	}
	gap, _ := l.choose(func(side int) ([]byte, bool) { return l.v[side].Gap, true })
	return gap
}

// reindented reports whether one side added a member with an indentation or
// line ending that the other changed throughout.
func (l *layout) reindented() bool {
	for side := ours; side <= theirs; side++ {
		// kept says, for each way that a line of the base starts, whether side left any such line alone.
		kept := make(map[string]bool)
		for _, s := range l.slots {
			if s.v[base] != nil && s.v[side] != nil && s.v[base].LineStart() != nil && s.v[side].LineStart() != nil {
				start := string(s.v[base].LineStart())
				kept[start] = kept[start] || start == string(s.v[side].LineStart())
			}
		}
		for _, s := range l.slots {
			if s.v[base] == nil && s.v[side] == nil {
				if still, seen := kept[string(s.v.any().LineStart())]; seen && !still {
					return true
				}
			}
		}
	}
	return false
}

// holds reports whether a list that opens with head can have as many members as were merged.
func (l *layout) holds(head []byte) bool {
	for _, u := range l.v {
		if u.Is(symbols.Single) && bytes.Equal(u.Head, head) && len(l.slots) > 1 {
			return false
		}
	}
	// A block that only its indentation closes cannot be empty.
	u := l.v[base]
	return len(l.slots) > 0 || len(u.Tail) > 0 || u.Name == "" || u.Is(symbols.Open)
}
