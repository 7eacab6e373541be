package critical

import (
	"bytes"
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"lonca.dev/lonca/internal/base/glob"
	"lonca.dev/lonca/internal/git/object"
	"lonca.dev/lonca/internal/oplog"
)

// search follows references through one tree.
type search struct {
	*Set
	tree    *object.Index
	sources []string
	targets map[string]string
	// forCheck is set while a check's command is followed. Only that can make the product's own code critical.
	forCheck bool
	// tasks are the names that have been asked of a task runner, and runners the files that define tasks.
	tasks   []string
	runners []runner
	seen    map[visit]bool
	err     error
}

type runner struct {
	name   string
	syntax syntax
}

// visit is one task of a file, or with no task the rest of it.
type visit struct{ file, task string }

// origin is where references stand. A check's command has no file.
type origin struct {
	file   string
	logged oplog.Path
	// dirs are those that a relative path may start from.
	dirs []string
}

func newSearch(f *Finder, tree *object.Index, root directory) *search {
	s := &search{
		Set: &Set{
			finder: f, links: root.links, sourced: make(map[string]bool), sought: make(map[string]object.Node),
			files: make(map[string]oplog.CriticalFile), patterns: make(map[string]oplog.CriticalFile),
		},
		tree: tree, sources: root.sources, targets: make(map[string]string), seen: make(map[visit]bool),
	}
	for _, l := range root.links {
		s.targets[l.path] = l.target
	}
	return s
}

func (s *search) run() (*Set, error) {
	for _, source := range s.sources {
		if syntax := syntaxOf(source); syntax == manifest || syntax == makefile {
			s.runners = append(s.runners, runner{source, syntax})
		}
	}
	s.forCheck = true
	for _, command := range s.finder.commands {
		s.follow(origin{dirs: []string{"."}}, readCommands(command, false))
	}
	s.runTasks()
	s.forCheck = false
	for _, source := range s.sources {
		s.visit(source, syntaxOf(source))
	}
	s.runTasks()
	return s.Set, s.err
}

// runTasks follows each task that was asked for in every file that has one of
// that name, since a runner may go through all the packages of a workspace.
func (s *search) runTasks() {
	for known := -1; known != len(s.seen); {
		known = len(s.seen)
		for _, runner := range s.runners {
			tasks := s.read(runner.name, runner.syntax).tasks
			for _, name := range slices.Sorted(maps.Keys(tasks)) {
				if !s.seen[visit{runner.name, name}] && s.asked(name) {
					s.seen[visit{runner.name, name}] = true
					s.follow(s.originOf(runner.name), tasks[name])
				}
			}
		}
	}
}

// asked reports whether a task runs: by its name, or as npm's hook before or after another.
func (s *search) asked(task string) bool {
	return slices.ContainsFunc(s.tasks, func(asked string) bool {
		prefix, wild := strings.CutSuffix(asked, "*")
		return task == asked || task == "pre"+asked || task == "post"+asked || wild && strings.HasPrefix(task, prefix)
	})
}

func (s *search) visit(name string, syntax syntax) {
	if s.seen[visit{file: name}] || syntax == opaque {
		return
	}
	s.seen[visit{file: name}] = true
	if syntax == makefile && !slices.Contains(s.runners, runner{name, syntax}) {
		s.runners = append(s.runners, runner{name, syntax})
	}
	s.follow(s.originOf(name), s.read(name, syntax).refs)
}

func (s *search) originOf(file string) origin {
	return origin{file, oplog.PathOf(file), slices.Compact([]string{path.Dir(file), path.Dir(s.real(file)), "."})}
}

// real returns the path that name has once links are followed.
func (s *search) real(name string) string {
	const maxLinks = 40
	for range maxLinks {
		dir := name
		for dir != "" && s.targets[dir] == "" {
			dir = dir[:max(strings.LastIndexByte(dir, '/'), 0)]
		}
		if s.targets[dir] == "" {
			break
		}
		name = path.Join(s.targets[dir], name[len(dir):])
	}
	return name
}

func (s *search) node(name string) object.Node {
	name = s.real(name)
	if node, known := s.sought[name]; known {
		return node
	}
	node, err := s.tree.Node(name)
	s.sought[name] = node
	s.err = cmp.Or(s.err, err)
	return node
}

func (s *search) read(name string, syntax syntax) file {
	const maxBytes = 1 << 20
	s.sourced[s.real(name)] = true
	id := s.node(name).ID
	if known := s.finder.files[name]; known.id == id && known.syntax == syntax {
		return known
	}
	text, err := s.tree.Content(s.real(name))
	if err != nil {
		s.err = cmp.Or(s.err, err)
		return file{}
	}
	text = bytes.TrimPrefix(text[:min(len(text), maxBytes)], []byte("\uFEFF"))
	f := readFile(name, syntax, strings.ReplaceAll(string(text), "\r\n", "\n"))
	f.id = id
	f.syntax = syntax
	s.finder.files[name] = f
	return f
}

func (s *search) follow(from origin, refs []reference) {
	const maxDirs = 16
	for _, ref := range refs {
		switch ref.use {
		case asTask:
			if !slices.Contains(s.tasks, ref.word) {
				s.tasks = append(s.tasks, ref.word)
			}
		case asDirectory:
			for _, dir := range from.dirs {
				if dir = path.Join(dir, ref.word); len(from.dirs) < maxDirs && s.node(dir).IsDir() {
					from.dirs = append(from.dirs, dir)
				}
			}
		default:
			for _, dir := range from.dirs {
				s.reach(from, ref.use, path.Join(dir, ref.word))
			}
		}
	}
}

// reach takes name for critical if the tree has there what a reference of this use would need.
func (s *search) reach(from origin, use use, name string) {
	if name == "." || name == ".." || strings.HasPrefix(name, "../") {
		return
	}
	ground := oplog.CriticalFile{Why: oplog.CriticalImported, By: from.logged}
	if use == asWord || use == asScript || use == asPackage {
		ground.Why = oplog.CriticalRun
	}
	switch use {
	case asPattern:
		if (glob.List{name}).Validate() == nil {
			keepFirst(s.patterns, name, ground)
		}
	case asPackage:
		if s.node(name).IsDir() && (s.forCheck || !isProduct(name)) {
			keepFirst(s.patterns, name, ground)
		}
	case asInstructions: // one that is missing would be read once it is there
		keepFirst(s.files, name, ground)
		if syntaxOf(name) == instructions {
			s.visit(name, instructions)
		}
	default:
		if name = s.complete(use, name); name != "" && s.counts(from, use, name) {
			keepFirst(s.files, name, ground)
			s.visit(name, syntaxAs(use, name))
		}
	}
}

func keepFirst(grounds map[string]oplog.CriticalFile, name string, ground oplog.CriticalFile) {
	if _, known := grounds[name]; !known {
		grounds[name] = ground
	}
}

// complete returns the file that name stands for, with the ending that an interpreter would supply, or "".
func (s *search) complete(use use, name string) string {
	if s.node(name).IsRegular() {
		return name
	}
	if use == asWord {
		return ""
	}
	name = strings.TrimSuffix(name, ".js") // TypeScript imports a file by the name of its output
	for _, ending := range []string{".js", ".ts", ".mjs", ".cjs", ".mts", ".py", ".rb", "/index.js", "/index.ts"} {
		if s.node(name + ending).IsRegular() {
			return name + ending
		}
	}
	return ""
}

func (s *search) counts(from origin, use use, name string) bool {
	shell := isShell(name)
	switch use {
	case asWord:
		return shell || s.node(name).Mode == object.ModeExecutable && (s.forCheck || !isProduct(name))
	case asScript:
		return shell || s.forCheck || !isProduct(name)
	case asImport:
		return !isProduct(name)
	case asHelper:
		return !isProduct(name) && strings.HasPrefix(name, path.Dir(from.file)+"/")
	default:
		return true
	}
}

// isProduct reports whether a file is where projects keep what they make, which tools run and import too.
func isProduct(file string) bool {
	for dir := range strings.SplitSeq(path.Dir(file), "/") {
		switch dir {
		case "src", "lib", "app", "pkg", "cmd", "internal", "example", "examples":
			return true
		case "scripts", "script", "tools", "ci", "hack", "config", ".github":
			return false
		}
	}
	return false
}
