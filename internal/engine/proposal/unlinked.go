package proposal

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"lonca.dev/lonca/internal/base/text"
	"lonca.dev/lonca/internal/engine/symbols"
	"lonca.dev/lonca/internal/git/object"
	"lonca.dev/lonca/internal/oplog"
)

var (
	rustModule = text.Pattern(`(?m)^[ \t]*((?:#\[.*\]\s*)*)(?:pub(?:\(.*\))? +)?mod +(\w+) *;`)
	// wholeImport loads a neighbour for all that it declares, as an index of tests does in JavaScript or Python.
	wholeImport = text.Pattern(`(?m)^[ \t]*(?:(?:require\(|import )['"](\.[^'"\n]+)['"]|from \.(\w+) import \*)`)
	rustTest    = text.Pattern(`#\[(\w+::)*(test|rstest)\b`)
)

// findUnlinked notes the tests that stay in tree, where the change to f has cut the runner's way to them.
func (f *fileChange) findUnlinked(tree *object.Index, before, after []byte) error {
	switch {
	case f.fact.Edit == oplog.Added || len(before) > symbols.MaxBytes:
		return nil
	case path.Ext(f.path) == ".rs" && f.node.Exists():
		return f.findDroppedModules(tree, before, after)
	case path.Base(f.path) == "__init__.py" && !f.node.Exists():
		return f.findDroppedPackage(tree)
	case strings.Contains(f.path, "test") || strings.Contains(f.path, "spec"):
		return f.findDroppedImports(tree, before, after)
	}
	return nil
}

// findDroppedModules looks at a Rust file's declarations of modules: a file that none names is not compiled.
func (f *fileChange) findDroppedModules(tree *object.Index, before, after []byte) error {
	kept := make(map[string]string)
	for _, m := range rustModules(after) {
		kept[string(m[2])] = string(m[1])
	}
	for _, m := range rustModules(before) {
		name := string(m[2])
		attributes, declared := kept[name]
		if declared && conditions(attributes) <= conditions(string(m[1])) {
			continue
		}
		for _, dir := range []string{path.Dir(f.path), strings.TrimSuffix(f.path, ".rs")} {
			for _, file := range []string{name + ".rs", name + "/mod.rs"} {
				text, err := tree.Content(path.Join(dir, file))
				if err != nil {
					return err
				}
				if rustTest().Match(text) || len(text) > 0 && strings.Contains(string(m[1]), "cfg(test)") {
					f.lost = append(f.lost, lostTest{&symbols.Unit{Name: name}, oplog.TestSkipped})
				}
			}
		}
	}
	return nil
}

// rustModules returns the matches of rustModule. That is slow, so it is
// given only a likely line and the attributes above.
func rustModules(text []byte) (matches [][][]byte) {
	start, end := 0, 0
	for line := range bytes.Lines(text) {
		end += len(line)
		if bytes.Contains(line, []byte("mod ")) && bytes.Contains(line, []byte(";")) {
			matches = append(matches, rustModule().FindAllSubmatch(text[start:end], -1)...)
			start = end
		}
		if line = bytes.TrimSpace(line); len(line) > 0 && !bytes.HasPrefix(line, []byte("#[")) {
			start = end
		}
	}
	return matches
}

// conditions counts the attributes that may leave a module out of a build for tests.
func conditions(attributes string) int {
	return strings.Count(attributes, "cfg(") - strings.Count(attributes, "cfg(test)")
}

// findDroppedImports looks at an index of tests, which may be all that leads a runner to them.
func (f *fileChange) findDroppedImports(tree *object.Index, before, after []byte) error {
	kept := wholeImports(after)
	dropped := slices.DeleteFunc(wholeImports(before), func(name string) bool { return slices.Contains(kept, name) })
	for _, name := range dropped {
		for _, ending := range []string{"", path.Ext(f.path)} {
			file := path.Join(path.Dir(f.path), name+ending)
			text, err := tree.Content(file)
			if err != nil {
				return err
			}
			if len(symbols.ReadSuite(file, nil, text).Tests) > 0 {
				f.lost = append(f.lost, lostTest{&symbols.Unit{Name: path.Base(file)}, oplog.TestSkipped})
			}
		}
	}
	return nil
}

func wholeImports(text []byte) []string {
	var names []string
	for line := range bytes.Lines(text) {
		if !bytes.Contains(line, []byte("import")) && !bytes.Contains(line, []byte("require")) {
			continue // the pattern is slower than this
		}
		if m := wholeImport().FindSubmatch(line); m != nil {
			names = append(names, string(m[1])+string(m[2]))
		}
	}
	return names
}

// findDroppedPackage looks beside a deleted __init__.py, since unittest searches only packages.
func (f *fileChange) findDroppedPackage(tree *object.Index) error {
	entries, err := tree.List(path.Dir(f.path))
	if err != nil {
		return err
	}
	for _, e := range entries {
		if !strings.HasPrefix(e.Name, "test") || path.Ext(e.Name) != ".py" {
			continue
		}
		text, err := tree.Content(path.Join(path.Dir(f.path), e.Name))
		if err != nil {
			return err
		}
		if strings.Contains(string(text), "TestCase") {
			f.lost = append(f.lost, lostTest{&symbols.Unit{Name: e.Name}, oplog.TestSkipped})
		}
	}
	return nil
}
