package object

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// ClashError reports a path that cannot be checked out beside another: a file
// and a directory of one name, or names that differ only in letter case.
type ClashError struct {
	Path, Other string
}

func (e *ClashError) Error() string {
	if e.Path == e.Other {
		return e.Path + " would be both a file and a directory"
	}
	return fmt.Sprintf("%s and %s differ only in letter case", e.Path, e.Other)
}

// Patch returns the tree root with the New node of each delta in place. It
// writes the trees it makes to o, and drops directories that become empty.
func Patch(o *Overlay, root ID, deltas []Delta) (ID, error) {
	id, err := patch(o, "", root, deltas)
	if err == nil && id.IsZero() {
		id = o.Write(TypeTree, nil)
	}
	return id, err
}

func patch(o *Overlay, dir string, id ID, deltas []Delta) (ID, error) {
	old, err := ReadTree(o, id)
	if err != nil {
		return ID{}, err
	}
	files := make(map[string]Node)
	dirs := make(map[string][]Delta)
	for _, d := range deltas {
		if name, _, deeper := strings.Cut(d.Path[len(dir):], "/"); deeper {
			dirs[name] = append(dirs[name], d)
		} else {
			files[name] = d.New
		}
	}
	var t Tree
	existed := make(map[string]bool)
	subtrees := make(map[string]ID)
	for _, e := range old {
		if _, replaced := files[e.Name]; replaced && !e.IsDir() {
			existed[e.Name] = true
		} else if dirs[e.Name] != nil && e.IsDir() {
			existed[e.Name] = true
			subtrees[e.Name] = e.ID
		} else {
			t = append(t, e)
		}
	}
	kept := len(t)
	for _, name := range slices.Sorted(maps.Keys(dirs)) {
		sub, err := patch(o, dir+name+"/", subtrees[name], dirs[name])
		if err != nil {
			return ID{}, err
		}
		if !sub.IsZero() {
			t = append(t, Entry{name, Node{ModeDir, sub}})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if files[name].Exists() {
			t = append(t, Entry{name, files[name]})
		}
	}
	if err := findClash(dir, t, kept, existed); err != nil || len(t) == 0 {
		return ID{}, err
	}
	obj := t.Object()
	o.Add(obj)
	return obj.ID, nil
}

// findClash checks the entries from index first on against all before them.
// Names that differed only in case before the patch are tolerated.
func findClash(dir string, t Tree, first int, existed map[string]bool) error {
	isNew := func(i int) bool { return i >= first && !existed[t[i].Name] }
	patched := make(map[string]int, len(t)-first)
	for i, e := range slices.Backward(t) {
		folded := strings.ToLower(e.Name)
		j, seen := patched[folded]
		if seen && (t[i].Name == t[j].Name || isNew(i) || isNew(j)) {
			return &ClashError{Path: dir + t[j].Name, Other: dir + t[i].Name}
		}
		if i >= first {
			patched[folded] = i
		}
	}
	return nil
}
