package proposal

import (
	"bytes"
	"cmp"
	"path"
	"slices"
	"sync"

	"lonca.dev/lonca/internal/engine/symbols"
	"lonca.dev/lonca/internal/git/object"
)

const (
	// leastLikeness is the share of lines that a file keeps for it to be the same file.
	leastLikeness = 0.5
	// maxComparisons bounds the pairs of files that each rule for finding renames compares.
	maxComparisons = 10_000
)

// FindRenames maps the paths that deltas delete to those under which they add the files again.
func FindRenames(r object.Reader, deltas []object.Delta) (map[string]string, error) {
	var gone, come []object.Delta
	for _, d := range deltas {
		if d.Old.IsRegular() && !d.New.Exists() {
			gone = append(gone, d)
		} else if d.New.IsRegular() && !d.Old.Exists() {
			come = append(come, d)
		}
	}
	if len(gone) == 0 || len(come) == 0 {
		return nil, nil
	}
	f := renameFinder{
		objects: r,
		renamed: make(map[string]string),
		taken:   make(map[string]bool),
		bags:    make(map[object.ID]symbols.Bag),
	}
	f.pairCopies(gone, come, path.Base)
	f.pairCopies(gone, come, func(string) string { return "" })
	for _, key := range []func(file string) string{path.Base, path.Ext} {
		if err := f.pair(gone, come, key); err != nil {
			return nil, err
		}
	}
	return f.renamed, nil
}

type renameFinder struct {
	objects object.Reader
	renamed map[string]string
	taken   map[string]bool
	bags    map[object.ID]symbols.Bag
}

// pairCopies renames, in order, among the files left that have the same key and content. It reads none.
func (f *renameFinder) pairCopies(gone, come []object.Delta, key func(file string) string) {
	type kind struct {
		key  string
		blob object.ID
	}
	free := make(map[kind][]string)
	for _, d := range come {
		if k := (kind{key(d.Path), d.New.ID}); !f.taken[d.Path] && d.New.ID != emptyBlob() {
			free[k] = append(free[k], d.Path)
		}
	}
	for _, d := range gone {
		if k := (kind{key(d.Path), d.Old.ID}); f.renamed[d.Path] == "" && len(free[k]) > 0 {
			f.renamed[d.Path] = free[k][0]
			f.taken[free[k][0]] = true
			free[k] = free[k][1:]
		}
	}
}

// pair renames, the most alike first, among the files left that have the same key.
func (f *renameFinder) pair(gone, come []object.Delta, key func(file string) string) error {
	byKey := make(map[string][]object.Delta)
	for _, d := range come {
		if !f.taken[d.Path] {
			byKey[key(d.Path)] = append(byKey[key(d.Path)], d)
		}
	}
	type candidate struct {
		from, to string
		likeness float64
	}
	var candidates []candidate
	budget := maxComparisons + len(gone)
	for _, from := range gone {
		others := byKey[key(from.Path)]
		if f.renamed[from.Path] != "" || len(others) > budget {
			continue
		}
		budget -= len(others)
		for _, to := range others {
			likeness, err := f.likeness(from.Old.ID, to.New.ID)
			if err != nil {
				return err
			}
			candidates = append(candidates, candidate{from.Path, to.Path, likeness})
		}
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return cmp.Compare(b.likeness, a.likeness) })
	for _, c := range candidates {
		if c.likeness >= leastLikeness && f.renamed[c.from] == "" && !f.taken[c.to] {
			f.renamed[c.from] = c.to
			f.taken[c.to] = true
		}
	}
	return nil
}

// emptyBlob says nothing of where a file came from.
var emptyBlob = sync.OnceValue(func() object.ID { return object.New(object.TypeBlob, nil).ID })

// likeness is zero for empty files.
func (f *renameFinder) likeness(a, b object.ID) (float64, error) {
	for _, id := range []object.ID{a, b} {
		if _, known := f.bags[id]; known {
			continue
		}
		data, err := readStart(f.objects, id)
		if err != nil {
			return 0, err
		}
		f.bags[id] = symbols.NewBag(func(yield func([]byte) bool) {
			for line := range bytes.Lines(data) {
				line = bytes.TrimSpace(line)
				if len(line) > 1 && !yield(line) {
					return
				}
			}
		})
	}
	return f.bags[a].Likeness(f.bags[b]), nil
}

// follow maps the files that deltas edit, and that trunk has renamed since the tree base, to their new paths.
func follow(r object.Reader, base, trunk object.ID, deltas []object.Delta) (map[string]string, error) {
	tree, err := object.TreeOf(r, trunk)
	if err != nil {
		return nil, err
	}
	files := object.NewIndex(r, tree)
	var missing []string
	for _, d := range deltas {
		if !d.Old.IsRegular() || !d.New.IsRegular() {
			continue
		}
		if node, err := files.File(d.Path); err != nil {
			return nil, err
		} else if !node.Exists() {
			missing = append(missing, d.Path)
		}
	}
	if len(missing) == 0 {
		return nil, nil
	}
	landed, err := diffIfFew(r, base, tree, MaxFiles)
	if err != nil {
		return nil, err
	}
	// All of trunk's deletions compete, so that a file does not follow another's rename.
	renamed, err := FindRenames(r, landed)
	if err != nil {
		return nil, err
	}
	touched := make(map[string]bool, len(deltas))
	for _, d := range deltas {
		touched[d.Path] = true
	}
	followed := make(map[string]string)
	for _, from := range missing {
		if to := renamed[from]; to != "" && !touched[to] {
			followed[from] = to
		}
	}
	return followed, nil
}
