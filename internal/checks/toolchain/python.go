package toolchain

import (
	"path"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"lonca.dev/lonca/internal/base/text"
)

const venv = ".venv"

func python(t tree) Project {
	manifests := []string{
		"pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "Pipfile", "pytest.ini", "tox.ini",
	}
	dir, tests := pythonTests(t)
	// Beside a Makefile alone, Python files are as likely the tests of something else.
	if !t.has(manifests...) && (len(tests) == 0 || makeProject(t).Test != "") {
		return Project{}
	}
	p := Project{Name: "Python"}
	mentionsPytest := func(name string) bool { return strings.Contains(t.text(name), "pytest") }
	usesPytest := t.has("pytest.ini", "conftest.py", path.Join(dir, "conftest.py")) ||
		slices.ContainsFunc(manifests, mentionsPytest)
	runner := "pytest -q"
	wanted := requirements(t)
	switch {
	case !usesPytest && len(tests) == 0:
		return p
	case !usesPytest && allUnittest(tests):
		runner = "unittest discover -s " + text.Quote(dir)
		if t.has(path.Join(dir, "__init__.py")) && !strings.HasPrefix(dir, "src/") {
			runner += " -t ."
		}
	case !slices.Contains(wanted, "pytest"):
		wanted = append(wanted, "pytest")
	}
	// What setup.py or Poetry declares is known only by building the project.
	p.Fetch = strings.Join(append([]string{"python3 -m venv", venv, "&&", venv + "/bin/pip install"}, wanted...), " ")
	if t.has("pyproject.toml", "setup.py") {
		p.Fetch += " -e ."
	}
	interpreter := "python3"
	if i := slices.IndexFunc(t.linked, func(dir string) bool { return strings.HasSuffix(dir, "venv") }); i >= 0 {
		interpreter = path.Join(t.linked[i], "bin", "python")
	} else if len(wanted) > 0 {
		p.Into = venv
		p.Download = "python3 -m venv --system-site-packages " + venv + " && " + venv +
			"/bin/python -m pip install --quiet --disable-pip-version-check --only-binary :all: " +
			strings.Join(wanted, " ")
	}
	// The tree under test must come before any installed copy of the project.
	p.Test = `PYTHONPATH="$PWD/src:$PWD" ` + interpreter + " -m " + runner
	return p
}

// pythonTests returns the first of the usual directories that holds tests, and their text.
func pythonTests(t tree) (dir string, tests []string) {
	dirs := []string{"tests", "test", "."}
	for _, parent := range []string{".", "src", "tests"} {
		for _, name := range t.List(parent) {
			dirs = append(dirs, path.Join(parent, name, "tests"), path.Join(parent, name, "test"))
		}
	}
	for _, name := range t.List("tests") {
		dirs = append(dirs, path.Join("tests", name))
	}
	for _, dir := range dirs {
		for _, name := range t.List(dir) {
			if strings.HasPrefix(name, "test") && strings.HasSuffix(name, ".py") {
				tests = append(tests, t.text(path.Join(dir, name)))
			}
		}
		if len(tests) > 0 {
			return dir, tests
		}
	}
	return "", nil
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
		Dependencies []string
		Optional     map[string][]string `toml:"optional-dependencies"`
	}
	// An element of a group is a requirement, or a table that includes another group.
	Groups map[string][]any `toml:"dependency-groups"`
}

// requirements returns, as pip's arguments, what the project says that it and its tests need.
func requirements(t tree) []string {
	var manifest pyproject
	_ = toml.Unmarshal([]byte(t.text("pyproject.toml")), &manifest) // a broken manifest names nothing
	wanted := manifest.Project.Dependencies
	files := []string{"requirements.txt"}
	for _, group := range []string{"test", "tests", "testing"} {
		wanted = append(wanted, manifest.Project.Optional[group]...)
		for _, element := range manifest.Groups[group] {
			if requirement, ok := element.(string); ok {
				wanted = append(wanted, requirement)
			}
		}
		files = append(files, "requirements-"+group+".txt", "requirements_"+group+".txt",
			group+"-requirements.txt", "requirements/"+group+".txt")
	}
	var args []string
	for _, file := range files {
		if t.has(file) {
			args = append(args, "-r", file)
		}
	}
	for _, requirement := range wanted {
		if !strings.HasPrefix(requirement, "-") {
			args = append(args, text.Quote(requirement))
		}
	}
	return args
}
