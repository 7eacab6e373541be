// Package critical finds the files that are critical though no pattern names them: those that
// a critical file links to, imports or runs, and those that a check's command runs.
//
// It runs nothing. It reads commands as words, and takes a word for a file only where the tree has one.
package critical

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

	"lonca.dev/lonca/internal/base/glob"
	"lonca.dev/lonca/internal/git/object"
	"lonca.dev/lonca/internal/oplog"
)

// Finder serves one policy. It remembers the latest version of each directory and file
// that it has read, so a tree costs what has changed since the last. It is safe for concurrent use.
type Finder struct {
	patterns glob.List
	named    glob.DenyList
	commands []string

	mu      sync.Mutex
	dirs    map[string]directory
	files   map[string]file
	matched map[string]bool
	// recent are the last answers, newest first. Branches ask in turn, and an audit's jobs out of order.
	recent []answer
}

// answer is a set, and the last tree that it was given for.
type answer struct {
	*Set
	tree object.ID
}

// directory lists the links under a directory, and the critical files there that may refer to others.
type directory struct {
	id      object.ID
	links   []link
	sources []string
}

// link is a symbolic link. Its target is from the root.
type link struct{ path, target string }

// NewFinder takes the patterns of critical paths, and the commands of the checks.
func NewFinder(patterns glob.List, commands []string) *Finder {
	return &Finder{
		patterns: patterns, named: glob.NewDenyList(patterns), commands: commands,
		dirs: make(map[string]directory), files: make(map[string]file), matched: make(map[string]bool),
	}
}

// Names reports whether a pattern names file.
func (f *Finder) Names(file string) bool { return f.named.Match(file) }

// Shelters reports whether a pattern names something in a directory of this name, as .github/workflows does.
func (f *Finder) Shelters(dir string) bool {
	return slices.ContainsFunc(f.patterns, func(pattern string) bool {
		first, _, nested := strings.Cut(pattern, "/")
		return nested && strings.EqualFold(first, path.Base(dir))
	})
}

// In returns what the critical files of a tree, and the checks, lead to.
func (f *Finder) In(r object.Reader, tree object.ID) (*Set, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if i := slices.IndexFunc(f.recent, func(a answer) bool { return a.holdsFor(r, tree) }); i >= 0 {
		set := f.recent[i].Set
		f.recent = slices.Delete(f.recent, i, i+1)
		f.remember(answer{set, tree})
		return set, nil
	}
	root, err := f.list(r, "", tree, new(int))
	if err != nil {
		return nil, err
	}
	set, err := newSearch(f, object.NewIndex(r, tree), root).run()
	if err != nil {
		return nil, err
	}
	f.remember(answer{set, tree})
	return set, nil
}

func (f *Finder) remember(a answer) {
	const most = 4
	f.recent = slices.Insert(f.recent[:min(len(f.recent), most-1)], 0, a)
}

// holdsFor reports whether the set is that of tree too: they differ only where its search did not look.
func (a answer) holdsFor(r object.Reader, tree object.ID) bool {
	const mostCompared = 1000
	deltas, err := object.Diff(r, a.tree, tree, mostCompared) // its tree may have been in another reader
	return err == nil && !slices.ContainsFunc(deltas, a.dependsOn)
}

func (s *Set) dependsOn(d object.Delta) bool {
	if d.Old.Mode == object.ModeSymlink || d.New.Mode == object.ModeSymlink || s.sourced[d.Path] {
		return true
	}
	if d.Old.Mode == d.New.Mode {
		return false
	}
	// A directory comes and goes with its files.
	for name := d.Path; name != "."; name = path.Dir(name) {
		if _, sought := s.sought[name]; sought {
			return true
		}
	}
	return s.finder.isSource(d.Path)
}

// list takes the path of a directory with its final slash, and counts the entries that it visits.
func (f *Finder) list(r object.Reader, prefix string, id object.ID, visited *int) (directory, error) {
	if known, ok := f.dirs[prefix]; ok && known.id == id {
		return known, nil
	}
	entries, err := object.ReadTree(r, id)
	if err != nil {
		return directory{}, err
	}
	*visited += len(entries)
	if *visited > object.MaxVisited {
		return directory{}, fmt.Errorf("%w: trunk has more than %d paths", object.ErrTooLarge, object.MaxVisited)
	}
	d := directory{id: id}
	for _, e := range entries {
		name := prefix + e.Name
		if e.IsDir() {
			below, err := f.list(r, name+"/", e.ID, visited)
			if err != nil {
				return directory{}, err
			}
			d.links = append(d.links, below.links...)
			d.sources = append(d.sources, below.sources...)
			continue
		}
		if e.Mode == object.ModeSymlink {
			target, err := object.Read(r, object.TypeBlob, e.ID)
			if err != nil {
				return directory{}, err
			}
			if !path.IsAbs(string(target)) {
				d.links = append(d.links, link{name, path.Join(prefix, string(target))})
			}
		}
		if f.isSource(name) {
			d.sources = append(d.sources, name)
		}
	}
	f.dirs[prefix] = d
	return d, nil
}

func (f *Finder) isSource(file string) bool {
	if syntaxOf(file) == opaque {
		return false
	}
	matched, known := f.matched[file]
	if !known {
		matched = f.Names(file)
		f.matched[file] = matched
	}
	return matched
}

// Leaves reports whether a symbolic link at file may lead out of the tree, or into Git's own directory.
// A ".." after a name may, since that name can be a link too.
func Leaves(file, target string) bool {
	above := strings.Count(file, "/")
	for name := range strings.SplitSeq(target, "/") {
		switch {
		case name == "..":
			above--
		case name != "" && name != ".":
			above = min(above, 0)
		}
		if above < 0 || strings.EqualFold(name, ".git") {
			return true
		}
	}
	return path.IsAbs(target)
}

// Set is the files that one tree makes critical. It never changes.
type Set struct {
	finder *Finder
	// files has the ground for each, with no Path. Those in patterns go by a glob.
	files, patterns map[string]oplog.CriticalFile
	links           []link
	// sourced are the files whose text it depends on, and sought the paths whose presence and mode it does.
	sourced map[string]bool
	sought  map[string]object.Node
}

// Why says what makes file critical, if anything does besides its own name.
func (s *Set) Why(file string) (oplog.CriticalFile, bool) {
	const maxNames = 64 // links can give a file names without end
	why, ok := s.reached(file)
	names := []string{file}
	for i := 0; i < len(names) && !ok; i++ {
		for _, l := range s.links {
			name, linked := l.nameFor(names[i])
			if !linked || slices.Contains(names, name) {
				continue
			}
			if _, ok = s.reached(name); ok || s.finder.Names(name) {
				return oplog.CriticalFile{
					Path: oplog.PathOf(file),
					Why:  oplog.CriticalLinked,
					By:   oplog.PathOf(name),
				}, true
			}
			if len(names) < maxNames {
				names = append(names, name)
			}
		}
	}
	why.Path = oplog.PathOf(file)
	return why, ok
}

func (s *Set) reached(file string) (oplog.CriticalFile, bool) {
	if why, ok := s.files[file]; ok {
		return why, true
	}
	best := ""
	for pattern := range s.patterns {
		if pattern > best && (glob.List{pattern}).Match(file) {
			best = pattern
		}
	}
	why, ok := s.patterns[best]
	return why, ok
}

// nameFor returns the name that l gives to file, or its own if file is on the way to its target.
func (l link) nameFor(file string) (string, bool) {
	if rest, ok := strings.CutPrefix(file, l.target); ok && (rest == "" || rest[0] == '/') {
		return l.path + rest, true
	}
	if l.target == "." {
		return l.path + "/" + file, !strings.HasPrefix(file, l.path+"/")
	}
	rest, ok := strings.CutPrefix(l.target, file)
	return l.path, ok && rest[0] == '/'
}
