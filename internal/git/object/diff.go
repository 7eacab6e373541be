package object

import (
	"errors"
	"fmt"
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
	a, err := ReadTree(r, from)
	if err != nil {
		return nil, err
	}
	b, err := ReadTree(r, to)
	if err != nil {
		return nil, err
	}
	var deltas []Delta
	for len(a) > 0 || len(b) > 0 {
		var d Delta
		switch {
		case len(b) == 0 || len(a) > 0 && compareEntries(a[0], b[0]) < 0:
			d = Delta{Path: a[0].Name, Old: a[0].Node}
			a = a[1:]
		case len(a) == 0 || compareEntries(a[0], b[0]) > 0:
			d = Delta{Path: b[0].Name, New: b[0].Node}
			b = b[1:]
		default:
			d = Delta{Path: a[0].Name, Old: a[0].Node, New: b[0].Node}
			a = a[1:]
			b = b[1:]
		}
		if d.Old != d.New {
			deltas = append(deltas, d)
		}
	}
	return deltas, nil
}
