package symbols

import "bytes"

// Difference is a unit whose own text or place differs between two versions
// of a file. Old is nil for an added unit, and New for a deleted one.
type Difference struct {
	Old, New *Unit
}

// Unit returns the newest version.
func (d Difference) Unit() *Unit {
	if d.New != nil {
		return d.New
	}
	return d.Old
}

// Renames reports whether a definition has a new name.
func (d Difference) Renames() bool {
	return d.Old != nil && d.New != nil && d.Old.Kind == Definition && d.Old.Key != d.New.Key
}

// ChangesSignature reports whether a function that keeps its name is now called differently.
func (d Difference) ChangesSignature() bool {
	return d.Old != nil && d.New != nil && !d.Renames() && d.Old.Signature != "" && d.Old.Signature != d.New.Signature
}

// Compare lists the units that were edited, moved, added or deleted. The root
// is listed if its own text differs.
func Compare(before, after *Unit) []Difference {
	var c comparison
	c.pair(before, after, false)
	return c
}

type comparison []Difference

// pair compares two versions of a unit. Shifted says that its place, or the space around it, changed.
func (c *comparison) pair(before, after *Unit, shifted bool) {
	empty := len(before.Members)+len(after.Members) == 0
	if shifted || !before.SameText(after) || before.Entries != after.Entries ||
		empty && !bytes.Equal(before.Gap, after.Gap) {
		*c = append(*c, Difference{before, after})
	}
	if bytes.Equal(before.Text, after.Text) {
		return
	}
	m := Match(before.Members, after.Members)
	for j, i := range m.Old {
		if i < 0 {
			c.each(&after.Members[j], func(u *Unit) Difference { return Difference{New: u} })
		} else {
			c.pair(&before.Members[i], &after.Members[j], m.Moved[j] || respaced(before, after, m, j))
		}
	}
	for i, j := range m.New {
		if j < 0 {
			c.each(&before.Members[i], func(u *Unit) Difference { return Difference{Old: u} })
		}
	}
}

func (c *comparison) each(u *Unit, difference func(*Unit) Difference) {
	*c = append(*c, difference(u))
	for member := range u.All() {
		*c = append(*c, difference(member))
	}
}

// respaced reports whether the white space that belongs to member j changed:
// its indentation, the lines above it, or those below the last. Lines that
// change because a neighbour came or went are the neighbour's.
func respaced(before, after *Unit, m Matching, j int) bool {
	i := m.Old[j]
	was, is := &before.Members[i], &after.Members[j]
	if i == len(before.Members)-1 && j == len(after.Members)-1 &&
		(!bytes.Equal(before.Gap, after.Gap) || !bytes.Equal(was.Comma, is.Comma)) {
		return true
	}
	if i == 0 && j == 0 || i > 0 && j > 0 && m.Old[j-1] == i-1 {
		return !bytes.Equal(was.Lead, is.Lead)
	}
	return was.LineStart() != nil && is.LineStart() != nil && !bytes.Equal(was.LineStart(), is.LineStart())
}
