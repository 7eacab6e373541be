package proposal

import (
	"strings"

	"lonca.dev/lonca/internal/engine/symbols"
	"lonca.dev/lonca/internal/git/object"
)

// How much of a change is read by symbol, in the order of its paths. That bounds the parser's
// time and the outlines that are held at once. An edit counts with both of its versions.
const (
	maxOutlinedBytes = 12 << 20
	// maxOutlinedUnits is looked at between batches, since only a parse tells how many a file has.
	maxOutlinedUnits = 50_000
	// maxDeletedBytes is for deleted files, whose outlines only show who called them, and where their tests went.
	maxDeletedBytes = 4 << 20
)

// reading is how the two versions of a file are compared.
type reading int

const (
	// unread is for a file that has no earlier version, or that only moves and takes its tests along.
	unread reading = iota
	bySymbol
	// byLine is for one past the budget. It is leased whole, and only its tests are looked at.
	byLine
)

// budget is the bytes of a change that have been outlined, and the units found in them.
type budget struct{ outlined, deleted, units int }

// count adds the units of an outline, which may be nil.
func (b *budget) count(root *symbols.Unit) {
	if root == nil {
		return
	}
	for range root.All() {
		b.units++
	}
}

// choose returns how a file is read, and counts it. Moved means that it is deleted here, and added elsewhere.
func (b *budget) choose(v loaded, moved bool) reading {
	switch {
	case moved, v.oldPath == v.Path && !v.Old.IsRegular():
		return unread
	case v.earlier.ID == v.after.ID && v.oldPath != v.Path && symbols.MovesSafely(v.oldPath, v.Path, v.after.Data):
		return unread
	case !v.New.Exists():
		b.deleted += outlinedSize(v.oldPath, v.earlier)
		if b.deleted > maxDeletedBytes || b.units > maxOutlinedUnits {
			return byLine
		}
	case !b.admits(v.Path, v.earlier, v.after):
		return byLine
	}
	return bySymbol
}

// admits counts versions of a file, and reports whether they are still outlined.
func (b *budget) admits(path string, versions ...object.Object) bool {
	size := 0
	for _, version := range versions {
		size += outlinedSize(path, version)
	}
	b.outlined += size
	return size == 0 || b.outlined <= maxOutlinedBytes && b.units <= maxOutlinedUnits
}

func outlinedSize(path string, blob object.Object) int {
	if symbols.Language(path) == "" || len(blob.Data) > symbols.MaxBytes {
		return 0
	}
	return len(blob.Data)
}

// skim finds by line the first test that f loses. It keeps only the name, so none is looked for in another file.
func (f *fileChange) skim(before, after []byte) {
	f.leaseWhole(symbols.ErrTooLarge)
	f.compareTests(nil, nil, before, after)
	if lost := f.lostTests(nil); len(lost) > 0 {
		f.lost = []lostTest{{&symbols.Unit{Name: strings.Clone(lost[0].unit.Name)}, lost[0].how}}
	}
	f.tests = testChange{}
}
