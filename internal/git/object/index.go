package object

import (
	"slices"
	"strings"
)

// Index finds files in one tree, and reads each directory once.
type Index struct {
	r    Reader
	root ID
	dirs map[ID]Tree
}

// NewIndex returns an index of the tree root, which may be the zero ID.
func NewIndex(r Reader, root ID) *Index {
	return &Index{r: r, root: root, dirs: make(map[ID]Tree)}
}

// File returns what is at path, or the zero Node if that is nothing or a directory.
func (x *Index) File(path string) (Node, error) { return x.find(path, ModeFile) }

// Dir returns the tree at path, or the zero ID if that is nothing or a file.
func (x *Index) Dir(path string) (ID, error) {
	node, err := x.find(path, ModeDir)
	return node.ID, err
}

// find needs to know whether it looks for a directory, since those sort as if a slash ended their names.
func (x *Index) find(path string, mode Mode) (Node, error) {
	dir := x.root
	for {
		t, ok := x.dirs[dir]
		if !ok {
			var err error
			if t, err = ReadTree(x.r, dir); err != nil {
				return Node{}, err
			}
			x.dirs[dir] = t
		}
		name, rest, deeper := strings.Cut(path, "/")
		wanted := Entry{Name: name}
		wanted.Mode = mode
		if deeper {
			wanted.Mode = ModeDir
		}
		i, found := slices.BinarySearchFunc(t, wanted, compareEntries)
		switch {
		case !found:
			return Node{}, nil
		case !deeper:
			return t[i].Node, nil
		}
		dir, path = t[i].ID, rest
	}
}
