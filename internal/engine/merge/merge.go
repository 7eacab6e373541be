// Package merge joins two edits of one file, by symbol and by line. It does no I/O.
package merge

import (
	"bytes"
	"cmp"
	"slices"

	"lonca.dev/lonca/internal/engine/symbols"
)

// Outlines are a file's or a unit's base version, then ours, then theirs. A version that lacks the unit has nil.
type Outlines [3]*symbols.Unit

// any returns a version that exists, and a new one if it can.
func (v Outlines) any() *symbols.Unit { return cmp.Or(v[ours], v[theirs], v[base]) }

// name returns the name under which the unit was leased.
func (v Outlines) name() string { return cmp.Or(v[base], v.any()).Name }

// Cause is why a unit does not merge.
type Cause uint8

// The causes of conflict. From Duplicate on they are faults that a merge by line may not see.
const (
	// Edited means that both sides changed the unit's own text.
	Edited Cause = iota
	// Deleted means that one side changed what the other deleted.
	Deleted
	// Placed means that the order or layout of a list cannot be told.
	Placed
	// Duplicate means that both sides define one name, differently.
	Duplicate
	// Renumbered means that both sides add to an enumeration whose order gives the values, or give one value twice.
	Renumbered
	// Needed means that one side removes an import that the other begins to use.
	Needed
	// Released means that one side numbers a change log's next release while the other adds to it.
	Released
	// Unbound means that one side removes a parameter or a variable that the other begins to use.
	Unbound
	// SplitVersion means that each side raises a version, which is kept in parts, in its own way.
	SplitVersion
	// Misplaced means that a member would land outside the unit that it was written for.
	Misplaced
	// Mismatched means that one side's version would stand beside the other's hash, URL or date.
	Mismatched
	// Outdated means that one side does away with a name, and the other adds a use of it.
	// This and the rest are doubts about a whole file, in which Git finds a conflict too.
	Outdated
	// Reimported means that one side drops or moves imports that the other may lean on.
	Reimported
	// Repeated means that both sides make the same addition, in two ways.
	Repeated
	// Stranded means that a comment would stand above other code than it was written for.
	Stranded
	// Copied means that one side adds a line modelled on one that the other changes.
	Copied
)

// Conflict is a unit that does not merge. The file itself has no name.
type Conflict struct {
	Name  string
	Cause Cause
	// Word is the name that is Outdated. ByOurs means that ours does away with it.
	Word   string
	ByOurs bool
}

// Contested applies the strict rule of one symbol, one change at a time. It returns the units of
// the named file that both sides changed, other than those that shared accepts and that merge by line.
func Contested(file string, v Outlines, shared func(name string) bool) []Conflict {
	m := newMerger(survey(file, v), shared, ours)
	m.unit(v)
	return m.conflicts
}

// merger makes one pass over a file.
type merger struct {
	*hazards
	shared func(name string) bool
	// settler is nil under the strict rule.
	settler *settler
	// favoured is the version whose text stands where there is a conflict.
	favoured  int
	conflicts []Conflict
	// imported holds what both sides import and has been written once.
	imported map[string]bool
	// overlapped is whether both sides rewrote one unit, other than an import. Arranged is
	// whether it fell to the merge to order definitions, or imports that a side had reordered.
	overlapped, arranged bool
}

func newMerger(h *hazards, shared func(string) bool, favoured int) *merger {
	return &merger{hazards: h, shared: shared, favoured: favoured, imported: make(map[string]bool)}
}

// foundHidden reports whether one of the conflicts is a fault that a merge by line may not see.
func (m *merger) foundHidden() bool {
	return slices.ContainsFunc(m.conflicts, func(c Conflict) bool { return c.Cause >= Duplicate })
}

// piece is a merged unit.
type piece struct{ text, note []byte }

// disputed stands for the base where a merge by line must find a conflict. No text file holds it.
var disputed = piece{text: []byte{0}}

// conflict records one, and returns the favoured version if that has the unit.
func (m *merger) conflict(v Outlines, cause Cause) (piece, bool) {
	m.conflicts = append(m.conflicts, Conflict{Name: v.name(), Cause: cause})
	switch u := v[m.favoured]; {
	case m.favoured == base && cause != Edited:
		return disputed, true
	case u == nil:
		return piece{}, false
	default:
		return piece{u.Text, u.Note}, true
	}
}

// unit merges one unit, and reports whether anything is left of it.
func (m *merger) unit(v Outlines) (piece, bool) {
	if cause, found := m.hazard(v); found {
		return m.conflict(v, cause)
	}
	u := v.any()
	if u.Kind == symbols.Import && v.containers() {
		return m.imports(v)
	}
	switch {
	case v[base] == nil && m.importedAlready(u):
		return piece{}, false
	case v[base] == nil && (v[ours] == nil || v[theirs] == nil):
		return piece{u.Text, u.Note}, true
	case v[ours] == nil || v[theirs] == nil:
		if !u.Identical(v[base]) && !m.settler.alike(u, v[base]) {
			return m.conflict(v, Deleted)
		}
		return piece{}, false
	case v[base] == nil:
		return m.twins(v)
	}
	if v[ours].Identical(v[theirs]) && !v[ours].Identical(v[base]) {
		m.overlap(v)
	}
	if taken := v.oneSided(); taken != nil && (!m.within(v) || !v.containers()) {
		return piece{taken.Text, taken.Note}, true
	}
	if m.renumbers(v) || aliases(v) {
		return m.conflict(v, Renumbered)
	}
	if v.containers() {
		return m.container(v)
	}
	return piece{m.own(v, func(u *symbols.Unit) []byte { return u.Text }), m.note(v)}, true
}

// oneSided returns the version to take if the sides do not differ in two ways.
func (v Outlines) oneSided() *symbols.Unit {
	switch {
	case v[ours].Identical(v[base]):
		return v[theirs]
	case v[theirs].Identical(v[base]), v[theirs].Identical(v[ours]):
		return v[ours]
	}
	return nil
}

func (v Outlines) containers() bool {
	return !slices.ContainsFunc(v[:], func(u *symbols.Unit) bool { return u != nil && !u.Is(symbols.Container) })
}

// twins merges a unit that both sides added.
func (m *merger) twins(v Outlines) (piece, bool) {
	switch o, t := v[ours], v[theirs]; {
	case o.Identical(t):
		m.overlap(v)
		return piece{o.Text, o.Note}, true
	case o.Kind == symbols.Import, m.settler.alike(o, t): // they differ in spelling only
		m.overlap(v)
		u := slices.MinFunc(v[ours:], byText)
		return piece{u.Text, u.Note}, true
	case joinable(o, t):
		v[base] = emptied(o)
		return m.container(v)
	}
	if heading := m.commonHeading(v[ours], v[theirs]); heading != nil {
		v[base] = heading
		return m.container(v)
	}
	return m.conflict(v, Duplicate)
}

// commonHeading returns a base for two new sections of one name, if what stands below their headings is one list.
func (m *merger) commonHeading(a, b *symbols.Unit) *symbols.Unit {
	if m.settler == nil || !isProse(m.file) || !(Outlines{a, b}).containers() {
		return nil
	}
	heading, _, _ := bytes.Cut(a.Head, []byte(m.ending))
	if _, ok := m.byLine(Texts{heading, a.Head, b.Head}); !ok || !bytes.HasPrefix(b.Head, heading) {
		return nil
	}
	empty := *a
	empty.Head = heading
	return emptied(&empty)
}

func (m *merger) overlap(v Outlines) { m.overlapped = m.overlapped || v.any().Kind != symbols.Import }

func byText(a, b *symbols.Unit) int {
	return cmp.Or(bytes.Compare(a.Text, b.Text), bytes.Compare(a.Note, b.Note))
}

// joinable reports whether two new containers of one name can be one with the members of both.
func joinable(a, b *symbols.Unit) bool {
	if !(Outlines{a, b}).containers() || !a.Is(symbols.Open) || !a.SameText(b) {
		return false
	}
	// Where no bracket closes them, members that are indented differently are not in one list.
	return len(a.Tail) > 0 || len(a.Members) == 0 || len(b.Members) == 0 ||
		bytes.Equal(a.Members[0].LineStart(), b.Members[0].LineStart())
}

// emptied returns u without its members.
func emptied(u *symbols.Unit) *symbols.Unit {
	empty := *u
	empty.Members = nil
	empty.Text = slices.Concat(u.Head, u.Tail)
	return &empty
}

// own merges one part of a unit's own text.
func (m *merger) own(v Outlines, part func(*symbols.Unit) []byte) []byte {
	t := Texts{part(v[base]), part(v[ours]), part(v[theirs])}
	if text, ok := t.oneSided(); ok {
		return text
	}
	if m.shared(v.name()) {
		if joined, ok := m.byLine(t); ok {
			if !t.onlyGrow() {
				m.overlap(v)
			}
			return joined
		}
	}
	m.conflicts = append(m.conflicts, Conflict{Name: v.name(), Cause: Edited})
	return t[m.favoured]
}

// byLine merges a part of a unit. Its text stops short of its last line's end, which a merge by line must see.
func (m *merger) byLine(t Texts) ([]byte, bool) {
	ending := []byte(m.ending)
	for side := range t {
		t[side] = slices.Concat(t[side], ending)
	}
	joined, ok := joinLines(t, m.settler)
	return bytes.TrimSuffix(joined, ending), ok
}

func (m *merger) note(v Outlines) []byte {
	return m.own(v, func(u *symbols.Unit) []byte { return u.Note })
}

// onlyGrow reports whether each side keeps every line of the base.
func (t Texts) onlyGrow() bool {
	was := filledLines(t[base])
	return !slices.ContainsFunc(t[ours:], func(text []byte) bool {
		lines := filledLines(text)
		return distance(was, lines) != len(lines)-len(was)
	})
}

func (t Texts) oneSided() ([]byte, bool) {
	if bytes.Equal(t[ours], t[base]) {
		return t[theirs], true
	}
	return t[ours], bytes.Equal(t[theirs], t[base]) || bytes.Equal(t[theirs], t[ours])
}

// container merges a unit member by member.
func (m *merger) container(v Outlines) (piece, bool) {
	before := len(m.conflicts)
	head := m.own(v, func(u *symbols.Unit) []byte { return u.Head })
	tail := m.own(v, func(u *symbols.Unit) []byte { return u.Tail })
	slots := m.members(v)
	l := newLayout(v, slots, m.ending)
	body, ok := l.render()
	if len(m.conflicts) == before {
		if len(slots) == 0 && v[base].Kind == symbols.Import {
			return piece{}, false
		}
		if !ok || !l.holds(head) || v.regrouped(slots) {
			return m.conflict(v, Placed)
		}
	}
	return piece{slices.Concat(head, body, tail), m.note(v)}, true
}

// imports merges a statement that imports a list of names, as a set.
func (m *merger) imports(v Outlines) (piece, bool) {
	o, t := v[ours], v[theirs]
	switch {
	case o == nil && t == nil:
		return piece{}, false
	case v[base] == nil && o != nil && t != nil:
		// With the narrower statement as the base, the roomier one wins.
		v[base] = emptied(slices.MinFunc(v[ours:], byRoom))
	case v[base] == nil:
		v[base] = emptied(v.any())
	}
	for side := ours; side <= theirs; side++ {
		if v[side] == nil {
			v[side] = emptied(v[base])
		}
	}
	if taken := v.oneSided(); taken != nil && len(taken.Members) > 0 && !m.within(v) {
		return piece{taken.Text, taken.Note}, true
	}
	return m.container(v)
}

// byRoom orders lists by how readily they take more members.
func byRoom(a, b *symbols.Unit) int {
	return cmp.Or(cmp.Compare(len(a.Head), len(b.Head)), cmp.Compare(len(a.Gap), len(b.Gap)), byText(a, b))
}
