package proposal

import (
	"errors"
	"path"
	"strings"

	"lonca.dev/lonca/internal/engine/symbols"
	"lonca.dev/lonca/internal/git/object"
)

// How far a search for a name goes, so that its cost does not grow with the repository.
const (
	maxSearchedFiles   = 2000
	maxSearchedBytes   = 16 << 20
	maxSearchedEntries = 50_000
)

// errEnough ends a search.
var errEnough = errors.New("enough")

// search reads the code of one family of languages in a tree, nearest first.
type search struct {
	objects object.Reader
	family  string
	// words, if there are any, are what visit looks for. A file that has none of them may be passed over.
	words []string
	// visit returns errEnough to stop.
	visit                 func(path string, blob object.Object) error
	files, bytes, entries int
}

// around visits the directory of file and, unless only that is wanted, then each one above it with all that it holds.
func (s *search) around(tree object.ID, file string, only bool) error {
	dirs := []string{""}
	ids := []object.ID{tree}
	for name := range strings.SplitSeq(path.Dir(file), "/") {
		entries, err := object.ReadTree(s.objects, ids[len(ids)-1])
		if err != nil {
			return err
		}
		var next object.ID
		for _, e := range entries {
			if e.Name == name && e.IsDir() {
				next = e.ID
			}
		}
		if name != "." {
			dirs = append(dirs, path.Join(dirs[len(dirs)-1], name))
			ids = append(ids, next)
		}
	}
	var err error
	for i, done := len(dirs)-1, ""; i >= 0 && err == nil; i-- {
		err = s.walk(dirs[i], ids[i], done, !only)
		done = dirs[i]
		if only {
			break
		}
	}
	if errors.Is(err, errEnough) {
		return nil
	}
	return err
}

// anyNear reports whether a search around file finds one whose code has the word, and that match accepts.
func anyNear(
	r object.Reader, tree object.ID, file, word string, only bool, match func(path string, blob object.Object) bool,
) (bool, error) {
	found := false
	s := search{objects: r, family: symbols.Family(file), words: []string{word}}
	s.visit = func(path string, blob object.Object) error {
		found = symbols.Mentioned(path, blob.Data, word) && match(path, blob)
		if found {
			return errEnough
		}
		return nil
	}
	err := s.around(tree, file, only)
	return found, err
}

// walk visits the files of dir, and then if deep its directories other than done.
func (s *search) walk(dir string, tree object.ID, done string, deep bool) error {
	entries, err := object.ReadTree(s.objects, tree)
	if err != nil {
		return err
	}
	for _, e := range entries {
		s.entries++
		if s.entries > maxSearchedEntries || s.files >= maxSearchedFiles || s.bytes >= maxSearchedBytes {
			return errEnough
		}
		if !e.IsRegular() || symbols.Family(e.Name) != s.family {
			continue
		}
		if err := s.read(dir, e); err != nil {
			return err
		}
	}
	for _, e := range entries {
		if sub := path.Join(dir, e.Name); deep && e.IsDir() && sub != done {
			if err := s.walk(sub, e.ID, "", true); err != nil {
				return err
			}
		}
	}
	return nil
}

// read visits one file. One that is passed over counts all the same, so the search always ends at the same place.
func (s *search) read(dir string, file object.Entry) error {
	s.files++
	v, known := vocabularies.Get(file.ID)
	if known && len(s.words) > 0 && !v.mayHaveAny(s.words) {
		s.bytes += v.size
		return nil
	}
	blobs, err := readBlobs(s.objects, file.Node)
	if err != nil {
		return err
	}
	s.bytes += len(blobs[0].Data)
	if !known && len(s.words) > 0 {
		vocabularies.Put(file.ID, vocabularyOf(blobs[0].Data))
	}
	return s.visit(path.Join(dir, file.Name), blobs[0])
}
