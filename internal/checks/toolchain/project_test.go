package toolchain

import (
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"
)

// What makes two runners report.
const (
	junit  = ` --junitxml="$LONCA_REPORTS"/pytest.xml`
	vitest = ` --reporter=default --reporter=junit --outputFile.junit="$LONCA_REPORTS"/vitest.xml`
)

func TestSuites(t *testing.T) {
	const (
		inTree   = `PYTHONPATH="$PWD/src:$PWD" `
		testCase = "import unittest\nclass T(unittest.TestCase):\n    def test_a(self): pass\n"
		scripts  = `{"scripts": {"build": "tsc", "test": "vitest"}}`
		discover = inTree + "python3 -m unittest discover -s "
	)
	type files = map[string]string
	for name, c := range map[string]struct {
		files  files
		linked string
		// want has a line for each suite, with its first set-up command and its test, and one for each that is skipped.
		want string
	}{
		"nothing": {files: files{"README": ""}},
		"go": {files{"go.mod": "", "Makefile": "test:"}, "",
			"go mod download | go test -json ./...\nmake test, since the project's own tools run its tests"},
		"go vendor": {files{"go.mod": "", "vendor/modules.txt": ""}, "", " | go test -json ./..."},
		"go work": {files{"go.work": "", "a/go.mod": ""}, "",
			"go mod download | go test -json $(go list -m -f '{{.Path}}/...')"},
		"several": {
			files{"web/package.json": scripts, "go.mod": "", "sdk/go.mod": "", "examples/a/go.mod": ""}, "",
			"go mod download | go test -json ./...\ncd sdk && go mod download | cd sdk && go test -json ./...\n" +
				"cd web && npm install | cd web && npm run test --" + vitest + "\n" +
				"the Go project in examples/a, which looks like no part of the product",
		},
		"cargo":  {files{"Cargo.toml": "", "a/Cargo.toml": ""}, "", "cargo fetch | cargo test --workspace"},
		"maven":  {files{"pom.xml": ""}, "", "mvn dependency:go-offline | mvn -B -o -q test"},
		"gradle": {files{"build.gradle.kts": ""}, "", "gradle dependencies | gradle --offline --no-daemon test"},
		"cmake": {files{"CMakeLists.txt": "project(a C)\r\ninclude(CTest)\r\n"}, "",
			` | ctest --test-dir "$TMPDIR/build/$PWD" --output-on-failure --no-tests=error --output-junit "$LONCA_REPORTS"/ctest.xml`},

		"make":           {files{"Makefile": "all:\r\nlint check: all\r\n"}, "", " | make check"},
		"make test wins": {files{"Makefile": "\ufefftest :\ncheck:\n", "test/test_a.py": testCase}, "", " | make test"},
		"make no target": {files{"Makefile": "test := 1\n# test: no\n\techo test: no\n"}, "", " | "},

		"pytest": {files{"pyproject.toml": "[dependency-groups]\ntests = ['pytest']\ndev = []\n"}, "",
			"pip install --group tests -e . pytest | " + inTree + ".venv/bin/python -m pytest -q" + junit},
		"uv": {files{"pyproject.toml": "[project.optional-dependencies]\ntest = ['pytest']", "uv.lock": ""}, "",
			"uv sync --extra test | " + inTree + ".venv/bin/python -m pytest -q" + junit},
		"pytest in a venv": {files{"pytest.ini": ""}, "venv", " | " + inTree + "venv/bin/python -m pytest -q" + junit},
		"every directory": {files{"tests/unit/test_a.py": testCase, "tests/slow/test_b.py": testCase}, "",
			" | " + discover + "tests/slow && " + discover + "tests/unit"},
		"packages": {files{
			"t/__init__.py": "", "t/test_a.py": testCase, "t/u/__init__.py": "", "t/u/test_b.py": testCase,
		}, "", " | " + discover + "t -t ."},
		"plain test functions": {files{"requirements.txt": "", "test_b.py": "def test_b(): pass\n"}, "",
			"pip install -r requirements.txt pytest | " + inTree + ".venv/bin/python -m pytest -q" + junit},

		"npm": {
			files{"package.json": "\ufeff" + scripts, "package-lock.json": ""}, "", "npm ci | npm run test --" + vitest,
		},
		"npm installed": {files{"package.json": scripts}, "node_modules", " | npm run test --" + vitest},
		"pnpm workspaces": {files{"package.json": "{}", "pnpm-workspace.yaml": "", "a/package.json": scripts}, "",
			"pnpm install | pnpm --recursive --if-present run test"},
		"yarn": {files{"package.json": scripts, "yarn.lock": ""}, "", "yarn install | yarn run test" + vitest},
		"npm no tests": {files{"package.json": `{"scripts": {"test": "echo \"Error: no test specified\""}}`}, "",
			"npm install | "},
	} {
		t.Run(name, func(t *testing.T) {
			tree := fstest.MapFS{}
			for name, content := range c.files {
				tree[name] = &fstest.MapFile{Data: []byte(content)}
			}
			suites, skipped := Suites(mapFiles{tree}, strings.Fields(c.linked))
			var lines []string
			for _, s := range suites {
				lines = append(lines, append(s.Setup, "")[0]+" | "+s.Test)
			}
			if got := strings.Join(append(lines, skipped...), "\n"); got != c.want {
				t.Errorf("got\n%s\nwant\n%s", got, c.want)
			}
		})
	}
}

// mapFiles is the Files of a file system.
type mapFiles struct{ fs.FS }

// Read implements Files.
func (d mapFiles) Read(name string) (string, bool) {
	data, err := fs.ReadFile(d.FS, name)
	return string(data), err == nil
}

// List implements Files.
func (d mapFiles) List(dir string) []string {
	entries, _ := fs.ReadDir(d.FS, dir) // what is no directory has no names
	names := make([]string, len(entries))
	for i, e := range entries {
		names[i] = e.Name()
	}
	return names
}
