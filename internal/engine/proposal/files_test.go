package proposal_test

import (
	"fmt"
	"strings"
	"testing"

	"lonca.dev/lonca/internal/engine/proposal"
	"lonca.dev/lonca/internal/engine/symbols"
	"lonca.dev/lonca/internal/git/object"
)

type inProcess struct{}

func (inProcess) Outline(path string, blob object.Object) (*symbols.Unit, error) {
	return symbols.Parse(path, blob.Data)
}

func TestFactsOfAnEdit(t *testing.T) {
	const cart = "package a\n\nimport \"fmt\"\n\ntype T struct {\n\tA int\n\tB int\n}\n\nfunc F(a int) int {\n" +
		"\treturn a * 2\n}\n\nfunc G() {}"
	for _, c := range []struct{ file, src, old, new, want string }{
		{"a.go", cart, `import "fmt"`, "import (\n\t\"fmt\"\n\t\"os\"\n)", ""},
		{"a.go", cart, "import \"fmt\"\n\n", "", "delete (import).fmt"},
		{"a.go", cart, "B int", "B bool", "edit T.B"},
		{"a.go", cart, "func G() {}", "func G() {}\n\nfunc H() {}\n", "add H"},
		{"a.go", cart, "F(a int)", "F(a int64)", "edit F signature"},
		{"a.go", cart, "F(a int)", "Double(a int)", "rename F to Double"},
		{"a.go", cart, "\treturn", "  return", "edit F"},
		{"a.go", cart, "\nfunc F", "\n// F doubles.\nfunc F", "edit F"},
		{"a.go", cart, "package", "\ufeffpackage", "edit "},
		{"a.py", "from m import a\n", " a", " (\n    a,\n    b,\n)", ""},
		{
			"a.py", "def a(): 1\ndef b(): 2\ndef c(): 3\n", "def a(): 1\ndef b(): 2\ndef c(): 3",
			"def b(): 2\ndef c(): 3\ndef a(): 1", "edit a",
		},
		{"a.py", "@cached\ndef a(): 1\n", "cached", "timed", "edit a"},
		{"a.rs", "use m::a;\n", "a;", "{a, b};", ""},
		{"a.ts", "import A from 'm';\n", "A from", "A, { b } from", ""},
		{"a.ts", "const f = (a: number) => a;\n", "number", "string", "edit f signature"},
		{"A.java", "class A {\n  void f(int a) {}\n}\n", "{}\n", "{}\n  void f(long a) {}\n", "add A.f(long)"},
		{"A.java", "class A {\n  void f(int a) {}\n  void f() {}\n}\n", "int a", "long a", "edit A.f(int) signature"},
		{"A.java", "class A {\n  @Test void f() {}\n}\n", "@Test", "@Test @Disabled", "edit A.f skipped"},
		{"a.cs", "class A {\n  [Fact] void F() {}\n}\n", "[Fact] ", "", "edit A.F deleted"},
		{"a.rs", "#[test]\nfn f() {}\n", "fn", "#[ignore]\nfn", "edit f skipped"},
		{"a.cpp", "TEST(A, B) {}\nint x;\n", "TEST(A, B) {}\n", "", "delete A.B deleted"},
		{"a_spec.rb", "describe 'a' do\n  it 'b' do\n  end\nend\n", "  it", "  xit", "edit a.b skipped"},
		{"a.swift", "enum E {\n  case a\n}\n", "case a", "case a\n  case b", "edit E, add E.b"},
		{"a.json", "{\n  \"a\": 1\n}\n", "1", "1,\n  \"b\": 2", "add b"},
	} {
		file, err := proposal.Edit(inProcess{}, c.file, []byte(c.src), []byte(strings.Replace(c.src, c.old, c.new, 1)))
		if err != nil {
			t.Fatal(err)
		}
		var facts []string
		for _, s := range file.Symbols {
			fact := fmt.Sprintf("%s %s", s.Edit, s.Symbol.Name())
			switch {
			case s.To != "":
				fact += " to " + s.To.Name()
			case s.Signature:
				fact += " signature"
			case s.Test != "":
				fact += " " + string(s.Test)
			}
			facts = append(facts, fact)
		}
		if got := strings.Join(facts, ", "); got != c.want || file.Whole != "" {
			t.Errorf("%s, %q to %q: %s %s; want %s", c.file, c.old, c.new, got, file.Whole, c.want)
		}
	}
}
