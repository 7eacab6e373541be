package toolchain

import (
	"strings"
	"testing"
	"testing/fstest"
)

func TestRecognise(t *testing.T) {
	const (
		inTree   = `PYTHONPATH="$PWD/src:$PWD" `
		testCase = "import unittest\nclass T(unittest.TestCase):\n    def test_a(self): pass\n"
		scripts  = `{"scripts": {"build": "tsc", "test": "vitest"}, "devDependencies": {"vitest": "3"}}`
	)
	type files = map[string]string
	for name, c := range map[string]struct {
		files                       files
		linked                      string
		kind, build, test, download string
	}{
		"nothing": {files: files{"README": ""}},
		"go": {
			files{"go.mod": "", "go.sum": "", "Makefile": "test:"}, "", "Go", "go build ./...",
			"go test ./...", "go mod download",
		},
		"go vendor": {
			files{"go.mod": "", "go.sum": "", "vendor/modules.txt": ""}, "", "Go", "go build ./...",
			"go test ./...", "",
		},
		"go work": {files{"go.work": ""}, "", "Go",
			"go build $(go list -m -f '{{.Path}}/...')", "go test $(go list -m -f '{{.Path}}/...')", "go mod download"},
		"cargo": {
			files{"Cargo.toml": ""}, "", "Cargo", "cargo build --workspace", "cargo test --workspace", "cargo fetch",
		},
		"maven": {files{"pom.xml": ""}, "", "Maven", "mvn -B -o -q compile", "mvn -B -o -q test", ""},
		"gradle": {
			files{"build.gradle.kts": ""}, "", "Gradle", "gradle --offline --no-daemon assemble",
			"gradle --offline --no-daemon test", "",
		},

		"make": {files{"Makefile": "all:\r\nlint check: all\r\n"}, "", "Make", "make", "make check", ""},
		"make test wins": {
			files{"Makefile": "\ufefftest :\ncheck:\n", "test/test_a.py": testCase},
			"", "Make", "make", "make test", "",
		},
		"make no target": {files{"Makefile": "test := 1\n# test: no\n\techo test: no\n"}, "", "Make", "make", "", ""},

		"pytest": {files{
			"pyproject.toml": "[project]\ndependencies = ['a>=1']\n[dependency-groups]\n" +
				"tests = ['pytest', {include-group = 'x'}, 'b']\n",
		},
			"", "Python", "", inTree + "python3 -m pytest -q", "--only-binary :all: 'a>=1' pytest b"},
		"pytest in a venv": {
			files{"pytest.ini": ""}, "venv", "Python", "", inTree + "venv/bin/python -m pytest -q", "",
		},
		"unittest": {
			files{"setup.py": "", "tests/test_a.py": testCase}, "", "Python",
			"", inTree + "python3 -m unittest discover -s tests", "",
		},
		"unittest in a package": {files{
			"requirements.txt":       "a",
			"shop/tests/__init__.py": "",
			"shop/tests/test_a.py":   testCase,
		},
			"", "Python", "", inTree + "python3 -m unittest discover -s shop/tests -t .", "-r requirements.txt"},
		"plain test functions": {
			files{"test_a.py": testCase, "test_b.py": "def test_b(): pass\n"}, "", "Python",
			"", inTree + "python3 -m pytest -q", "pytest",
		},
		"python without tests": {files{"setup.py": ""}, "", "Python", "", "", ""},

		"npm": {
			files{"package.json": "\ufeff" + scripts, "package-lock.json": "", "requirements.txt": ""},
			"", "npm", "npm run build", "npm test", "npm ci --ignore-scripts",
		},
		"npm installed": {files{"package.json": scripts}, "node_modules", "npm", "npm run build", "npm test", ""},
		"pnpm": {
			files{"package.json": scripts, "pnpm-lock.yaml": ""}, "", "npm", "npm run build",
			"npm test", "--frozen-lockfile --ignore-scripts",
		},
		"npm no tests": {
			files{"package.json": `{"scripts": {"test": "echo \"Error: no test specified\""}}`}, "", "npm", "", "", "",
		},
		"typescript": {files{"package.json": `{"devDependencies": {"typescript": "5"}}`, "tsconfig.json": ""},
			"", "npm", "node_modules/.bin/tsc --noEmit", "", "npm install --ignore-scripts"},
	} {
		t.Run(name, func(t *testing.T) {
			tree := fstest.MapFS{}
			for name, content := range c.files {
				tree[name] = &fstest.MapFile{Data: []byte(content)}
			}
			p := Recognise(Dir{tree}, strings.Fields(c.linked))
			if p.Name != c.kind || p.Build != c.build || p.Test != c.test ||
				!strings.Contains(p.Download, c.download) || (p.Download == "") != (c.download == "") {
				t.Errorf("got %+v", p)
			}
		})
	}
}
