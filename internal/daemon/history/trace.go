package history

import (
	"bytes"
	"cmp"
	"errors"
	"slices"
	"sort"

	"lonca.dev/lonca/internal/engine/merge"
	"lonca.dev/lonca/internal/engine/proposal"
	"lonca.dev/lonca/internal/engine/symbols"
	"lonca.dev/lonca/internal/git/object"
)

// trace follows the units of a file back through its versions, for as long as each has the same text of its own.
// The lines that differ settle nearly all of that, so few versions are parsed.
type trace struct {
	outliner proposal.Outliner
	path     string
	// version is where the trace has got to, and units are those that it still has, in order.
	version object.Object
	units   []traced
}

// traced is a unit, and where its own text is in the trace's version.
type traced struct {
	// unit is nil for a whole file.
	unit *symbols.Unit
	// position is its place among the units of the newest version.
	position int
	// head is where its Head begins, and tail where its Tail does.
	head, tail int
}

func tracedAt(u *symbols.Unit, position, start int) traced {
	return traced{u, position, start, start + len(u.Text) - len(u.Tail)}
}

// span is the bytes of a version from one offset to another.
type span struct{ from, to int }

// spans returns where the text before the unit's members is, and that after them.
func (t traced) spans() (head, tail span) {
	u := t.unit
	return span{t.head, t.head + len(u.Head)}, span{t.tail, t.tail + len(u.Tail) + len(u.Comma) + len(u.Note)}
}

func newTrace(outliner proposal.Outliner, path string, version object.Object) (*trace, error) {
	t := &trace{outliner: outliner, path: path, version: version}
	root, err := t.outline(version)
	if root != nil {
		for u, start := range root.Offsets() {
			t.units = append(t.units, tracedAt(u, len(t.units), start))
		}
	}
	if len(t.units) == 0 {
		t.units = []traced{{}}
	}
	return t, err
}

// outline returns nil for a version that has none.
func (t *trace) outline(version object.Object) (*symbols.Unit, error) {
	root, err := t.outliner.Outline(t.path, version)
	if errors.Is(err, symbols.ErrMachine) {
		return nil, err
	}
	return root, nil
}

// back moves the trace to an earlier version, and returns the positions of the units whose text that lacks.
func (t *trace) back(earlier object.Object) (changed []int, err error) {
	later := t.version
	t.version = earlier
	if earlier.ID == later.ID || len(t.units) == 0 {
		return nil, nil
	}
	if t.units[0].unit == nil {
		t.units = nil
		return []int{0}, nil
	}
	d := difference{earlier.Data, later.Data, merge.Patches(earlier.Data, later.Data)}
	var doubtful []*traced
	for i := range t.units {
		u := &t.units[i]
		switch head, tail := u.spans(); {
		case d.wroteIn(head) && d.lacks(u.unit.Head):
			u.head = gone
		case d.nears(head) || d.nears(tail):
			doubtful = append(doubtful, u)
		default:
			u.head = d.earlierOffset(u.head)
			u.tail = d.earlierOffset(u.tail)
		}
	}
	if len(doubtful) > 0 {
		err = t.find(doubtful, earlier, later)
	}
	t.units = slices.DeleteFunc(t.units, func(u traced) bool {
		if u.head == gone {
			changed = append(changed, u.position)
		}
		return u.head == gone
	})
	return changed, err
}

// gone stands for the offset of text that a version lacks.
const gone = -1

// find places units of the later version in the earlier, by their names there.
func (t *trace) find(units []*traced, earlier, later object.Object) error {
	after, afterErr := t.outline(later)
	before, err := t.outline(earlier)
	if err := errors.Join(afterErr, err); err != nil {
		return err
	}
	if before == nil { // it did not parse, but the text can still be found
		for _, u := range units {
			u.search(earlier.Data)
		}
		return nil
	}
	names := make(map[int]string, len(units))
	byName := make(map[string]traced, len(units))
	for _, u := range units {
		names[u.head] = ""
		byName[u.unit.Name] = traced{}
	}
	if after != nil {
		for u, start := range after.Offsets() {
			if _, wanted := names[start]; wanted {
				names[start] = u.Name
				byName[u.Name] = traced{}
			}
		}
	}
	for u, start := range before.Offsets() {
		if _, wanted := byName[u.Name]; wanted {
			byName[u.Name] = tracedAt(u, 0, start)
		}
	}
	for _, u := range units {
		was := cmp.Or(byName[names[u.head]], byName[u.unit.Name])
		u.head = gone
		if was.unit != nil && was.unit.SameText(u.unit) {
			u.head = was.head
			u.tail = was.tail
		}
	}
	return nil
}

func (t *traced) search(text []byte) {
	t.head = bytes.Index(text, t.unit.Head)
	if t.head == gone {
		return
	}
	end := t.head + len(t.unit.Head)
	gap := bytes.Index(text[end:], t.unit.Tail)
	t.tail = end + gap
	if gap == gone {
		t.head = gone
	}
}

// difference is what one landing did to a file.
type difference struct {
	before, after []byte
	patches       []symbols.Patch
}

// patchAfter returns the index of the first patch that ends past an offset of the later version.
func (d difference) patchAfter(offset int) int {
	return sort.Search(len(d.patches), func(i int) bool { return d.patches[i].NewTo > offset })
}

// earlierOffset returns where a byte that no patch wrote was before.
func (d difference) earlierOffset(offset int) int {
	if i := d.patchAfter(offset); i > 0 {
		return offset + d.patches[i-1].OldTo - d.patches[i-1].NewTo
	}
	return offset
}

// wroteIn reports whether a patch put lines into s, or took some out of it.
func (d difference) wroteIn(s span) bool {
	i := d.patchAfter(s.from)
	return i < len(d.patches) && d.patches[i].NewFrom < s.to
}

// nears also reports whether one took out lines beside s, which may have belonged with it.
func (d difference) nears(s span) bool {
	i := d.patchAfter(s.from)
	return s.from < s.to && (d.wroteIn(s) ||
		i < len(d.patches) && isBlank(d.after[s.to:d.patches[i].NewFrom]) && d.shortens(d.patches[i]) ||
		i > 0 && isBlank(d.after[d.patches[i-1].NewTo:s.from]) && d.shortens(d.patches[i-1]))
}

// shortens reports whether p takes out text, other than by putting one line in the place of each.
func (d difference) shortens(p symbols.Patch) bool {
	old := d.before[p.OldFrom:p.OldTo]
	newline := []byte("\n")
	return !isBlank(old) && bytes.Count(old, newline) != bytes.Count(d.after[p.NewFrom:p.NewTo], newline)
}

func isBlank(text []byte) bool { return len(bytes.TrimLeft(text, " \t\r\n")) == 0 }

// lacks reports whether the earlier version surely has text at no place that a patch touches.
// Where there is much to search, a parse is quicker.
func (d difference) lacks(text []byte) bool {
	room := 64<<10 + 16*len(text)
	for _, p := range d.patches {
		around := d.before[max(0, p.OldFrom-len(text)):min(len(d.before), p.OldTo+len(text))]
		room -= len(around)
		if room < 0 || bytes.Contains(around, text) {
			return false
		}
	}
	return true
}
