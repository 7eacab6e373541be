// Package quarantine takes in the objects of a push. They are checked and
// held in memory, and reach the Git directory only if the change lands.
package quarantine

import (
	"errors"
	"fmt"
	"slices"

	"lonca.dev/lonca/internal/base/fault"
	"lonca.dev/lonca/internal/git/object"
)

// MaxObjects is the most objects that one push may bring.
const MaxObjects = 500_000

// Source gives the objects that a push refers to and the repository lacks.
type Source interface {
	// Fetch returns the objects in the order asked. If they are larger than
	// budget bytes in all, it fails with object.ErrTooLarge before reading them.
	Fetch(ids []object.ID, budget int64) ([]object.Object, error)
}

// link is a reference to an object, and the type that the referrer says it has.
type link struct {
	id   object.ID
	kind object.Type
	// check, if set, is what the content of a blob must pass in this place.
	check func([]byte) error
	// like is the tree that stood in the same place in the parent commit. What
	// that holds needs no look, so a push costs what it changes.
	like object.ID
}

// Fill returns, in front of repo, every object that the commit tip needs and
// repo lacks, up to limit bytes of them. Whatever else source has is left out.
func Fill(repo object.Reader, source Source, tip object.ID, limit int64) (*object.Overlay, error) {
	f := filler{held: object.NewOverlay(repo), source: source, budget: limit}
	switch err := f.fill(tip); {
	case errors.Is(err, object.ErrTooLarge):
		return nil, tooLarge(limit)
	case err != nil:
		return nil, fault.Refusef("the push cannot be taken in: %w", err).
			Hintf("push a commit that passes git fsck --strict; for a tag, push TAG^{commit}")
	}
	return f.held, nil
}

type filler struct {
	held   *object.Overlay
	source Source
	budget int64
}

// fill takes in the commits, and then each one's tree, parents first.
func (f *filler) fill(tip object.ID) error {
	if err := f.walk(link{id: tip, kind: object.TypeCommit}); err != nil {
		return err
	}
	done := make(map[object.ID]bool)
	stack := []object.ID{tip}
	for len(stack) > 0 {
		id := stack[len(stack)-1]
		if done[id] || !f.held.Holds(id) {
			stack = stack[:len(stack)-1]
			continue
		}
		c, err := object.ReadCommit(f.held, id)
		if err != nil {
			return err
		}
		root := link{id: c.Tree, kind: object.TypeTree}
		if i := slices.IndexFunc(c.Parents, func(p object.ID) bool { return f.held.Holds(p) && !done[p] }); i >= 0 {
			stack = append(stack, c.Parents[i])
			continue
		} else if len(c.Parents) > 0 {
			if root.like, err = object.TreeOf(f.held, c.Parents[0]); err != nil {
				return err
			}
		}
		if err := f.walk(root); err != nil {
			return err
		}
		done[id] = true
	}
	return nil
}

// walk takes in what root leads to, one level of the graph at a time.
func (f *filler) walk(root link) error {
	level := []link{root}
	for len(level) > 0 {
		var next []link
		for links := range slices.Chunk(level, 1024) {
			fetched, err := f.fetch(links)
			if err != nil {
				return err
			}
			for _, l := range fetched {
				if next, err = f.appendLinks(next, l); err != nil {
					return err
				}
			}
		}
		level = next
	}
	return nil
}

// fetch makes sure of each link's object, and returns the links to those that were new.
func (f *filler) fetch(links []link) ([]link, error) {
	var fresh []link
	var ids []object.ID
	for _, l := range links {
		if _, err := f.held.Read(l.id); errors.Is(err, object.ErrMissing) && !slices.Contains(ids, l.id) {
			fresh = append(fresh, l)
			ids = append(ids, l.id)
		}
	}
	if err := f.take(ids); err != nil {
		return nil, err
	}
	for _, l := range links {
		data, err := object.Read(f.held, l.kind, l.id)
		if err == nil && l.check != nil {
			err = l.check(data)
		}
		if err != nil {
			return nil, err
		}
	}
	return fresh, nil
}

func (f *filler) take(ids []object.ID) error {
	if len(ids) == 0 {
		return nil
	}
	if len(f.held.Objects())+len(ids) > MaxObjects {
		return object.ErrTooLarge
	}
	objects, err := f.source.Fetch(ids, f.budget)
	if err != nil {
		return err
	}
	for i, obj := range objects {
		if obj.ID != ids[i] {
			return fmt.Errorf("the content sent for %s is not that object's", ids[i].Short())
		}
		if err := object.Check(obj); err != nil {
			return err
		}
		f.held.Add(obj)
		f.budget -= int64(len(obj.Data))
	}
	return nil
}

// appendLinks appends a commit's parents, or the entries that are new in a tree.
func (f *filler) appendLinks(links []link, from link) ([]link, error) {
	if from.kind == object.TypeBlob {
		return links, nil
	}
	if from.kind == object.TypeCommit {
		c, err := object.ReadCommit(f.held, from.id)
		for _, parent := range c.Parents {
			links = append(links, link{id: parent, kind: object.TypeCommit})
		}
		return links, err
	}
	pairs, err := object.DiffEntries(f.held, from.like, from.id)
	for _, d := range pairs {
		if d.New.IsDir() {
			links = append(links, link{id: d.New.ID, kind: object.TypeTree, like: d.Old.ID})
		} else if d.New.Exists() && d.New.Mode != object.ModeSubmodule {
			links = append(links, link{id: d.New.ID, kind: object.TypeBlob, check: checkFor(d)})
		}
	}
	return links, err
}

// checkFor returns what the new content of a file must pass, or nil.
func checkFor(d object.Delta) func([]byte) error {
	const longestTarget = 4095
	switch {
	case object.IsGitmodules(d.Path):
		return checkGitmodules
	case d.New.Mode == object.ModeSymlink:
		return func(target []byte) error {
			if len(target) == 0 || len(target) > longestTarget || slices.Contains(target, 0) {
				return fmt.Errorf("the link %q cannot be checked out: its target is empty, "+
					"holds a zero byte or is longer than %d bytes", d.Path, longestTarget)
			}
			return nil
		}
	}
	return nil
}
