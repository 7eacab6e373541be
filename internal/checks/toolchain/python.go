package toolchain

import (
	"path"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"lonca.dev/lonca/internal/base/text"
)

var pythonManifests = []string{
	"pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "Pipfile", "pytest.ini", "tox.ini",
}

func pythonApart(outer, inner tree) bool {
	return inner.has("uv.lock", "poetry.lock") || !outer.has(pythonManifests...)
}

func python(t tree) Suite {
	// Beside a Makefile alone, Python files are as likely the tests of something else.
	if !t.has(pythonManifests...) && (t.dir != "." || makeSuite(t).Test != "") {
		return Suite{}
	}
	dirs, tests := pythonTests(t)
	if !t.has(pythonManifests...) && len(tests) == 0 {
		return Suite{}
	}
	s := Suite{Kind: "Python", Sources: []string{"**/*.{py,pyi}"}}
	mentionsPytest := func(name string) bool { return strings.Contains(t.text(name), "pytest") }
	hasConftest := func(dir string) bool { return t.has(path.Join(dir, "conftest.py")) }
	usesPytest := t.has("pytest.ini", "conftest.py") || slices.ContainsFunc(dirs, hasConftest) ||
		slices.ContainsFunc(pythonManifests, mentionsPytest) || len(tests) > 0 && !allUnittest(tests)
	interpreter := "python3"
	linked := func(name string) bool { return slices.Contains(t.linked, path.Join(t.dir, name)) }
	if i := slices.IndexFunc([]string{".venv", "venv"}, linked); i >= 0 {
		interpreter = []string{".venv", "venv"}[i] + "/bin/python"
	} else if setup := pythonSetup(t, usesPytest); setup == "pip install pytest" {
		s.Setup = []string{setup, ""}
		interpreter = `PATH="$PWD/.venv/bin:$PATH" python3`
	} else if setup != "" {
		s.Setup = []string{setup}
		interpreter = ".venv/bin/python"
	}
	// The tree under test must come before any installed copy of the project.
	run := `PYTHONPATH="$PWD/src:$PWD" ` + interpreter + " -m "
	if usesPytest {
		s.Test = run + "pytest -q"
	} else if len(dirs) > 0 {
		s.Test = run + strings.Join(discoveries(t, dirs), " && "+run)
	}
	return s
}

// pythonTests returns the directories that hold tests, and their text. The projects within t have their own.
func pythonTests(t tree) (dirs, tests []string) {
	const depth = 6
	var others []string
	t.walk(".", depth, func(dir string, names []string) {
		if dir != "." && !t.has(pythonManifests...) &&
			(tree{t.files, path.Join(t.dir, dir), nil}).has(pythonManifests...) {
			others = append(others, dir+"/")
		}
		if slices.ContainsFunc(others, func(other string) bool { return strings.HasPrefix(dir+"/", other) }) {
			return
		}
		before := len(tests)
		for _, name := range names {
			if strings.HasSuffix(name, "_test.py") && !strings.HasPrefix(name, "test") {
				tests = append(tests, "pytest") // unittest would not find it
			} else if strings.HasPrefix(name, "test") && strings.HasSuffix(name, ".py") {
				tests = append(tests, t.text(path.Join(dir, name)))
			}
		}
		if len(tests) > before {
			dirs = append(dirs, dir)
		}
	})
	return dirs, tests
}

// discoveries returns unittest's arguments for each directory. It goes down only into packages.
func discoveries(t tree, dirs []string) []string {
	var runs []string
	for _, dir := range dirs {
		top, reached := dir, false
		for top != "." && t.has(path.Join(top, "__init__.py")) {
			top = path.Dir(top)
			reached = reached || slices.Contains(dirs, top)
		}
		run := "unittest discover -s " + text.Quote(dir)
		if top != dir {
			run += " -t " + text.Quote(top)
		}
		if !reached {
			runs = append(runs, run)
		}
	}
	return runs
}

// allUnittest reports whether unittest would find tests and miss none. It passes over plain functions in silence.
func allUnittest(tests []string) bool {
	contains := func(s string) bool {
		return slices.ContainsFunc(tests, func(test string) bool { return strings.Contains("\n"+test, s) })
	}
	return contains("TestCase") && !contains("\ndef test") && !contains("\nasync def test") && !contains("pytest")
}

type pyproject struct {
	Project struct {
		Optional map[string]any `toml:"optional-dependencies"`
	}
	Groups map[string]any `toml:"dependency-groups"`
}

// pythonSetup returns the command that installs what the project says that it and its tests need, or "".
func pythonSetup(t tree, pytest bool) string {
	var manifest pyproject
	_ = toml.Unmarshal([]byte(t.text("pyproject.toml")), &manifest) // a broken manifest names nothing
	var extras, groups, files []string
	for _, name := range []string{"test", "tests", "testing", "dev"} {
		if name == "dev" && len(extras)+len(groups)+len(files) > 0 {
			break
		}
		if manifest.Project.Optional[name] != nil || strings.Contains(t.text("setup.cfg"), "\n"+name+" =") ||
			strings.Contains(strings.ReplaceAll(t.text("setup.py"), "'", `"`), `"`+name+`":`) {
			extras = append(extras, name)
		}
		if manifest.Groups[name] != nil {
			groups = append(groups, "--group", name)
		}
		for _, file := range []string{
			"requirements-%.txt", "requirements_%.txt", "%-requirements.txt", "requirements/%.txt",
		} {
			if file = strings.Replace(file, "%", name, 1); t.has(file) {
				files = append(files, "-r", file)
			}
		}
	}
	switch {
	case t.has("uv.lock"):
		words := append([]string{"uv", "sync"}, groups...)
		for _, extra := range extras {
			words = append(words, "--extra", extra)
		}
		return strings.Join(words, " ")
	case t.has("poetry.lock"):
		return "poetry install"
	}
	args := slices.Concat(files, groups)
	if t.has("requirements.txt") {
		args = append([]string{"-r", "requirements.txt"}, args...)
	}
	if len(extras) > 0 {
		args = append(args, "-e", "'.["+strings.Join(extras, ",")+"]'")
	} else if t.has("pyproject.toml", "setup.py") {
		args = append(args, "-e", ".")
	}
	if pytest {
		args = append(args, "pytest")
	}
	if len(args) == 0 {
		return ""
	}
	return "pip install " + strings.Join(args, " ")
}
