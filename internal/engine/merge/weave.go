package merge

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"lonca.dev/lonca/internal/engine/symbols"
)

// weaver orders what the two sides put at one spot. The order depends only on
// what was put there, never on which side is ours.
type weaver struct {
	// replaced are the kinds of what both sides deleted here.
	replaced []symbols.Kind
	// first is whether the spot is the start of the list, and top whether the list is the file's.
	first, top bool
	// nearer is negative if theirs deleted more of what followed the spot, and positive if ours did.
	nearer int
	// listed is whether the statements among the insertions are alike, and can stand in any order.
	listed bool
	slots  []*slot
	// disputed is set if the sides' insertions cannot stand together, and arranged if both hold definitions.
	disputed, arranged bool
}

func (w *weaver) weave(a, b []*slot) {
	if len(a) == 0 || len(b) == 0 {
		w.slots = append(append(w.slots, a...), b...)
		return
	}
	// Statements depend on their order, and two replacements of one thing are rivals.
	for _, kind := range w.replaced {
		w.disputed = w.disputed || holds(a, kind) && holds(b, kind)
	}
	w.disputed = w.disputed || !w.listed && holds(a, symbols.Code) && holds(b, symbols.Code)
	defining := holds(a, symbols.Definition) && holds(b, symbols.Definition)
	w.disputed = w.disputed || defining && slices.ContainsFunc(slices.Concat(a, b), isPlaced)
	w.arranged = w.arranged || defining
	if w.first && len(w.slots) == 0 && (w.top || holds(a, symbols.Import) || holds(b, symbols.Import)) {
		a, b = w.weavePrefixes(a, b, isPreamble)
	}
	a, b = w.weavePrefixes(a, b, func(u *symbols.Unit) bool { return u.Is(symbols.Leading) })
	w.join(a, b)
}

// isPreamble accepts what stays above a file's imports: a licence, a docstring, a package clause.
func isPreamble(u *symbols.Unit) bool {
	return (u.Kind == symbols.Code || u.Kind == symbols.Comment) && !u.Is(symbols.Leading)
}

// weavePrefixes joins the starts of a and b that in accepts, and returns the rest.
func (w *weaver) weavePrefixes(a, b []*slot, in func(*symbols.Unit) bool) (restA, restB []*slot) {
	length := func(slots []*slot) int {
		n := 0
		for n < len(slots) && in(slots[n].v.any()) {
			n++
		}
		return n
	}
	i := length(a)
	j := length(b)
	w.join(a[:i], b[:j])
	return a[i:], b[j:]
}

// join keeps each side's members together, except for those that take
// precedence, and imports that are in order and stay so.
func (w *weaver) join(a, b []*slot) {
	start := len(w.slots)
	hidesB := shadows(slotTexts(a), slotTexts(b))
	hidesA := shadows(slotTexts(b), slotTexts(a))
	w.disputed = w.disputed || hidesA && hidesB
	hiding := 0
	if hidesB && !hidesA {
		hiding = 1
	} else if hidesA && !hidesB {
		hiding = -1
	}
	if cmp.Or(w.nearer, hiding, cmp.Compare(rank(a), rank(b)), slices.CompareFunc(a, b, byName)) > 0 {
		a, b = b, a
	}
	sorted := sortedImports(a) && sortedImports(b)
	for _, s := range a {
		for ; len(b) > 0 && b[0].v.any().Precedence > s.v.any().Precedence; b = b[1:] {
			w.slots = append(w.slots, b[0])
		}
		w.slots = append(w.slots, s)
	}
	w.slots = append(w.slots, b...)
	if sorted {
		slices.SortStableFunc(w.slots[start:], byName)
	}
}

func slotTexts(slots []*slot) [][]byte {
	texts := make([][]byte, len(slots))
	for i, s := range slots {
		texts[i] = s.v.any().Text
	}
	return texts
}

// rank puts last what would take in the other side's members: a heading comment, or a statement such as private.
func rank(slots []*slot) int {
	switch {
	case holds(slots, symbols.Code):
		return 2
	case holds(slots, symbols.Comment):
		return 1
	}
	return 0
}

// isPlaced accepts what means something else above a neighbour than below it: a release, or the end of a macro.
func isPlaced(s *slot) bool {
	u := s.v.any()
	return u.Is(symbols.Sequenced) || u.Is(symbols.Container) && bytes.Contains(u.Text, []byte("#undef "))
}

func holds(slots []*slot, kind symbols.Kind) bool {
	return slices.ContainsFunc(slots, func(s *slot) bool { return s.v.any().Kind == kind })
}

func sortedImports(slots []*slot) bool {
	return slices.IsSortedFunc(slots, byName) &&
		!slices.ContainsFunc(slots, func(s *slot) bool { return s.v.any().Kind != symbols.Import })
}

func byName(a, b *slot) int {
	u := a.v.any()
	v := b.v.any()
	return cmp.Or(cmp.Compare(v.Precedence, u.Precedence), strings.Compare(u.Key, v.Key), byText(u, v))
}
