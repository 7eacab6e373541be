package toolchain

import (
	"path"
	"slices"
	"strings"

	"lonca.dev/lonca/internal/base/text"

	"lonca.dev/lonca/internal/checks/report"
)

// Suite is how one project in a repository is usually set up, built and tested. Its commands run at the root.
type Suite struct {
	// Kind names its tools, and Dir is where it is.
	Kind, Dir string
	// Setup are the elements of verification.setup to try, the best first. An empty one
	// leaves the tools to what the person has downloaded, which they hold to the lockfile.
	Setup       []string
	Build, Test string
	// Sources are the patterns of the files that only this suite would test.
	Sources []string
}

// Files is the tree of a repository.
type Files interface {
	// Read returns a file's content, and false if there is no such file.
	Read(name string) (string, bool)
	// List returns the names in a directory, in order. The root is ".".
	List(dir string) []string
}

// tree is a directory of a repository whose checks will have the dependency directories in linked.
type tree struct {
	files  Files
	dir    string
	linked []string
}

func (t tree) has(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		_, ok := t.files.Read(path.Join(t.dir, name))
		return ok
	})
}

// text returns a file without its byte-order mark, or "".
func (t tree) text(name string) string {
	content, _ := t.files.Read(path.Join(t.dir, name))
	return strings.TrimPrefix(content, "\ufeff")
}

func (t tree) list(dir string) []string { return t.files.List(path.Join(t.dir, dir)) }

// walk calls visit for dir and the directories under it, down to depth, but for hidden ones and others' code.
func (t tree) walk(dir string, depth int, visit func(dir string, names []string)) {
	names := t.list(dir)
	if len(names) == 0 {
		return
	}
	visit(dir, names)
	foreign := []string{"node_modules", "vendor", "third_party", "venv", "testdata", "fixtures", "__fixtures__"}
	for _, name := range names {
		if depth > 0 && !strings.HasPrefix(name, ".") && !slices.Contains(foreign, name) {
			t.walk(path.Join(dir, name), depth-1, visit)
		}
	}
}

// Linked returns the directories of the tree that links, as in verification.links, fill.
func Linked(links []string) []string {
	linked := make([]string, len(links))
	for i, link := range links {
		linked[i], _, _ = strings.Cut(link, "=")
	}
	return linked
}

// kinds recognise a project in a directory. One that lies in another of its kind is
// part of that, unless apart says otherwise.
var kinds = []struct {
	recognise func(tree) Suite
	apart     func(outer, inner tree) bool
}{
	{goSuite, func(outer, _ tree) bool { return !outer.has("go.work") }},
	{cargo, func(_, inner tree) bool { return inner.has("Cargo.lock") }},
	{maven, nil}, {gradle, nil}, {python, pythonApart}, {node, nodeApart}, {cmake, nil},
}

// Suites returns the projects in files, those at the root and with tests first, and a sentence on each
// that it has passed over. Linked are the dependency directories that checks will have.
func Suites(files Files, linked []string) (suites []Suite, skipped []string) {
	const depth = 3
	root := tree{files, ".", linked}
	var dirs []string
	root.walk(".", depth, func(dir string, _ []string) { dirs = append(dirs, dir) })
	for _, kind := range kinds {
		var found []tree
		for _, dir := range dirs {
			t := tree{files, dir, linked}
			within := func(outer tree) bool {
				return (outer.dir == "." || strings.HasPrefix(dir, outer.dir+"/")) &&
					(kind.apart == nil || !kind.apart(outer, t))
			}
			if slices.ContainsFunc(found, within) {
				continue
			}
			switch s := kind.recognise(t); {
			case s.Kind == "" || dir != "." && s.Test == "":
			case isAside(dir):
				skipped = append(skipped, "the "+s.Kind+" project in "+dir+", which looks like no part of the product")
			default:
				found = append(found, t)
				s.Test = report.Enable(s.Test, "")
				suites = append(suites, s.in(dir))
			}
		}
	}
	// A Makefile beside another tool's manifest mostly calls that tool.
	tested := func(s Suite) bool { return s.Dir == "." && s.Test != "" }
	if s := makeSuite(root); s.Test != "" && slices.ContainsFunc(suites, tested) {
		skipped = append(skipped, s.Test+", since the project's own tools run its tests")
	} else if s.Test != "" || s.Kind != "" && len(suites) == 0 {
		suites = append(suites, s.in("."))
	}
	rank := func(s Suite) int { return slices.Index([]bool{tested(s), s.Test != "", true}, true) }
	slices.SortStableFunc(suites, func(a, b Suite) int { return rank(a) - rank(b) })
	return suites, skipped
}

func isAside(dir string) bool {
	aside := []string{
		"example", "examples", "_examples", "samples", "demo", "demos", "doc", "docs", "website", "bench", "benchmarks",
		"fuzz", "templates", "test", "tests", "playground",
	}
	return slices.ContainsFunc(strings.Split(dir, "/"), func(name string) bool { return slices.Contains(aside, name) })
}

// in returns s with its commands and sources as they are from the root, when it lies in dir.
func (s Suite) in(dir string) Suite {
	s.Dir = dir
	if dir == "." {
		return s
	}
	there := func(command string) string {
		if command == "" {
			return ""
		}
		return "cd " + text.Quote(dir) + " && " + command
	}
	for i, command := range s.Setup {
		s.Setup[i] = there(command)
	}
	s.Build = there(s.Build)
	s.Test = there(s.Test)
	s.Sources = []string{dir}
	return s
}
