package store

import (
	"maps"
	"slices"

	"lonca.dev/lonca/internal/git/object"
)

// needs are the unlanded objects that upload-pack reads to answer a client. It reads what it sends, and finds what to
// leave out by comparing trees, path by path, with those of commits that the client has. Any of those may be missing.
type needs struct {
	// offered is all that the client may get beside the store.
	offered *object.Overlay
	ids     map[object.ID]bool
}

// newNeeds starts with every commit. A client that has a listed commit names that and none of its ancestors, so an
// upload-pack that did not know it would send the whole history.
func newNeeds(offered *object.Overlay) needs {
	n := needs{offered: offered, ids: make(map[object.ID]bool)}
	for _, obj := range offered.Objects() {
		if obj.Type == object.TypeCommit {
			n.ids[obj.ID] = true
		}
	}
	return n
}

func (n needs) objects() []object.Object {
	return slices.DeleteFunc(slices.Clone(n.offered.Objects()), func(o object.Object) bool { return !n.ids[o.ID] })
}

// add adds what r needs, and reports whether any of that is new.
func (n needs) add(r request) (grew bool, err error) {
	before := len(n.ids)
	if r.broken {
		for _, obj := range n.offered.Objects() {
			n.ids[obj.ID] = true
		}
	} else {
		err = n.addWanted(r)
	}
	return len(n.ids) > before, err
}

func (n needs) addWanted(r request) error {
	sent := n.newWalk(r.omitsBlobs)
	if !r.deepens && len(r.shallows) == 0 {
		if err := sent.stopAt(r.haves); err != nil {
			return err
		}
		return sent.from(r.wants)
	}
	// A shallow client may lack the ancestors of what it has, so its trees are all that there is to compare with.
	compared := n.newWalk(true)
	if err := compared.from(slices.Concat(r.haves, r.shallows)); err != nil {
		return err
	}
	return sent.from(r.wants)
}

// walk adds to needs what some objects lead to. It never enters the store, where nothing leads out.
type walk struct {
	needs
	omitsBlobs bool
	// passed are the objects that it has started from, or is not to.
	passed   map[object.ID]bool
	compared map[versions]bool
}

// versions are the trees at one path, in a commit and in its first parent.
type versions struct{ tree, prior object.ID }

func (n needs) newWalk(omitsBlobs bool) walk {
	return walk{needs: n, omitsBlobs: omitsBlobs, passed: make(map[object.ID]bool), compared: make(map[versions]bool)}
}

// stopAt ends the walk at the commits that the client has. Git drops one that is the parent of another, and
// with dates out of order may not find it again, so those end nothing.
func (w walk) stopAt(haves []object.ID) error {
	parents := make(map[object.ID]bool)
	for _, id := range haves {
		if !w.offered.Holds(id) {
			continue
		}
		commit, err := object.ReadCommit(w.offered, id)
		if err != nil {
			return err
		}
		w.passed[id] = true
		for _, parent := range commit.Parents {
			parents[parent] = true
		}
	}
	maps.DeleteFunc(w.passed, func(id object.ID, _ bool) bool { return parents[id] })
	return nil
}

func (w walk) from(ids []object.ID) error {
	for queue := slices.Clone(ids); len(queue) > 0; queue = queue[1:] {
		id := queue[0]
		if w.passed[id] || !w.offered.Holds(id) {
			continue
		}
		w.passed[id] = true
		parents, err := w.addNamed(id)
		if err != nil {
			return err
		}
		queue = append(queue, parents...)
	}
	return nil
}

// addNamed adds an object with its content, and returns its parents if it is a commit.
func (w walk) addNamed(id object.ID) (parents []object.ID, err error) {
	w.ids[id] = true
	switch obj, err := w.offered.Find(id); {
	case err != nil || obj.Type == object.TypeBlob:
		return nil, err
	case obj.Type == object.TypeTree:
		return nil, w.addTree(versions{tree: id})
	}
	commit, err := object.ReadCommit(w.offered, id)
	if err != nil {
		return nil, err
	}
	root := versions{tree: commit.Tree}
	if len(commit.Parents) > 0 && w.offered.Holds(commit.Parents[0]) {
		if root.prior, err = object.TreeOf(w.offered, commit.Parents[0]); err != nil {
			return nil, err
		}
	}
	return commit.Parents, w.addTree(root)
}

// addTree adds both versions of what differs: Git compares with the prior one, and makes its deltas from it.
func (w walk) addTree(v versions) error {
	if v.tree == v.prior || w.compared[v] {
		return nil
	}
	w.compared[v] = true
	entries, err := w.readTree(v.tree)
	if err != nil {
		return err
	}
	priorEntries, err := w.readTree(v.prior)
	if err != nil {
		return err
	}
	priors := make(map[string]object.Node, len(priorEntries))
	for _, e := range priorEntries {
		priors[e.Name] = e.Node
	}
	for _, e := range entries {
		if err := w.addNode(e.Node, priors[e.Name]); err != nil {
			return err
		}
	}
	return nil
}

func (w walk) addNode(node, prior object.Node) error {
	if node.IsDir() != prior.IsDir() {
		prior = object.Node{}
	}
	switch {
	case node.IsDir():
		return w.addTree(versions{tree: node.ID, prior: prior.ID})
	case node != prior && !w.omitsBlobs:
		w.addOffered(node.ID)
		w.addOffered(prior.ID)
	}
	return nil
}

// readTree adds a tree, and returns its entries. One that is not offered has none that is needed.
func (w walk) readTree(id object.ID) (object.Tree, error) {
	if !w.offered.Holds(id) {
		return nil, nil
	}
	w.ids[id] = true
	return object.ReadTree(w.offered, id)
}

func (w walk) addOffered(id object.ID) {
	if w.offered.Holds(id) {
		w.ids[id] = true
	}
}
