package object

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
)

// Limits on the shape of a tree. A few small objects can describe billions of
// paths, so walks count what they visit.
const (
	MaxDepth   = 256
	MaxVisited = 2_000_000
)

// ErrTooLarge is wrapped when a walk passes one of its limits.
var ErrTooLarge = errors.New("too large")

// Delta is a file that differs between two trees.
type Delta struct {
	Path     string
	Old, New Node
}

// Diff lists the files that differ between two trees, either of which may be
// the zero ID. It reads only the directories that differ, and fails once it
// has found more than limit files.
func Diff(r Reader, from, to ID, limit int) ([]Delta, error) {
	d := differ{r: r, limit: limit}
	err := d.trees("", 0, from, to)
	return d.deltas, err
}

type differ struct {
	r       Reader
	limit   int
	visited int
	deltas  []Delta
}

func (d *differ) trees(dir string, depth int, from, to ID) error {
	if depth > MaxDepth {
		return fmt.Errorf("%w: directories nest more than %d deep", ErrTooLarge, MaxDepth)
	}
	entries, err := DiffEntries(d.r, from, to)
	if err != nil {
		return err
	}
	for _, e := range entries {
		e.Path = dir + e.Path
		d.visited++
		if d.visited > MaxVisited || len(d.deltas) >= d.limit {
			return fmt.Errorf("%w: more than %d paths differ", ErrTooLarge, min(d.limit, MaxVisited))
		}
		if !e.Old.IsDir() && !e.New.IsDir() {
			d.deltas = append(d.deltas, e)
		} else if err := d.trees(e.Path+"/", depth+1, e.Old.ID, e.New.ID); err != nil {
			return err
		}
	}
	return nil
}

// DiffEntries lists the entries that differ between two trees, without going
// into them. A file and a directory of one name are listed apart.
func DiffEntries(r Reader, from, to ID) ([]Delta, error) {
	if from == to {
		return nil, nil
	}
	a, err := openCursor(r, from)
	if err != nil {
		return nil, err
	}
	b, err := openCursor(r, to)
	if err != nil {
		return nil, err
	}
	var deltas []Delta
	for {
		skipShared(a, b)
		old, oldErr := a.peek()
		now, err := b.peek()
		if err := cmp.Or(oldErr, err); err != nil {
			return nil, err
		}
		var d Delta
		switch {
		case !old.Exists() && !now.Exists():
			return deltas, nil
		case !now.Exists() || old.Exists() && compareEntries(old, now) < 0:
			d = Delta{Path: old.Name, Old: old.Node}
			a.skip()
		case !old.Exists() || compareEntries(old, now) > 0:
			d = Delta{Path: now.Name, New: now.Node}
			b.skip()
		default:
			d = Delta{Path: old.Name, Old: old.Node, New: now.Node}
			a.skip()
			b.skip()
		}
		if d.Old != d.New {
			deltas = append(deltas, d)
		}
	}
}

// cursor is what remains to be read of a tree.
type cursor struct {
	id   ID
	rest string
}

func openCursor(r Reader, id ID) (*cursor, error) {
	if id.IsZero() {
		return &cursor{}, nil
	}
	data, err := Read(r, TypeTree, id)
	return &cursor{id, string(data)}, err
}

// peek returns the zero Entry at the end.
func (c *cursor) peek() (Entry, error) {
	if c.rest == "" {
		return Entry{}, nil
	}
	e, err := firstEntry(c.rest)
	if err != nil {
		return Entry{}, fmt.Errorf("tree %s: %w", c.id.Short(), err)
	}
	return e, nil
}

func (c *cursor) skip() { c.rest = c.rest[entrySize(c.rest):] }

// skipShared passes the entries that are the same in both, which are nearly all, without parsing them.
func skipShared(a, b *cursor) {
	for {
		size := entrySize(a.rest)
		if size > len(a.rest) || !strings.HasPrefix(b.rest, a.rest[:size]) {
			return
		}
		a.rest = a.rest[size:]
		b.rest = b.rest[size:]
	}
}
