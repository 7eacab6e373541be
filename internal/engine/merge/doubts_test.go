package merge_test

import (
	"bytes"
	"testing"

	"lonca.dev/lonca/internal/engine/merge"
)

func textsOf(versions [3]string) merge.Texts {
	return merge.Texts{[]byte(versions[0]), []byte(versions[1]), []byte(versions[2])}
}

// Git conflicts on each of these, and a merge by symbol would give a wrong file.
func TestDoubtfulMergesConflict(t *testing.T) {
	for file, versions := range map[string][3]string{
		"split_version.h": {
			"#define V_MINOR 3\n#define V_PATCH 0\n", "#define V_MINOR 3\n#define V_PATCH 2\n",
			"#define V_MINOR 4\n#define V_PATCH 0\n",
		},
		"Wildcard.java": {
			"import a.*;\nclass A {\n  X x;\n}\n", "import a.X;\nclass A {\n  X x;\n}\n",
			"import a.*;\nimport b.Z;\nclass A {\n  X x;\n  Y y;\n  Z z;\n}\n",
		},
		"stranded.ts": {
			"import { a } from './x'\nlet z = a\n", "import { a } from './y'\nlet z = a\n",
			"import { a, b } from './x'\nlet z = a + b\n",
		},
		"revived.ts": {
			"import { a, b } from './x'\nlet z = b\n", "import { b, c } from './x'\nlet z = b\n",
			"import { b } from './x'\nimport { a } from './y'\nlet z = b\n",
		},
		"undefined.c": {
			"int a;\n", "int a;\n#ifdef X\nint b;\n#endif\n", "int a;\n#if X\n#undef X\n#endif\n",
		},
		"support.md": {
			"| 2 | to 7 | Maintained |\n| 1 | to 6 | Old |\n", "| 2 | to 8 | Maintained |\n| 1 | to 6 | Old |\n",
			"| 3  | to 8 | Maintained |\n| 2  | to 7 | Fixes |\n| 1  | to 6 | Old |\n",
		},
		"deprecated.ts": {
			"interface A {\n  a: string;\n  asBase: boolean;\n  z: string;\n}\n",
			"interface A {\n  a: string;\n  context: string;\n  z: string;\n}\n",
			"interface A {\n  a: string;\n  /** DEPRECATED */\n  asBase: boolean;\n  z: string;\n}\n",
		},
		"heading.js": {
			"let a = 1\n\nfunction z() {}\n",
			"let a = 1\n\n$(function () {})\n\nfunction paint(js) {}\n\nfunction z() {}\n",
			"let a = 1\n\n// Paint it.\n\nfunction paint(js) {}\n\nfunction z() {}\n",
		},
		"History.md": {"# 1.2.0\n", "# 1.x\n\nSoon.\n\n# 1.2.0\n", "# 1.2.1\n\nA fix.\n\n# 1.2.0\n"},
		"repeated.md": {
			"## A\n\nText.\n", "## A\n\nText.\n\n## Forum\n\nAsk your questions in the forum.\n",
			"## A\n\nText.\n\n## [Forum](f)\n\nAsk your questions in the forum.\n",
		},
	} {
		if got, clean := merged(t, file, textsOf(versions)); clean {
			t.Errorf("%s merged to\n%s", file, got)
		}
	}
}

func TestOneNameImportedFromTwoPlacesConflicts(t *testing.T) {
	for file, versions := range map[string][3]string{
		"a.ts": {"let z = 1\n", "import { a } from './x'\nlet z = 1\n", "import { a } from './y'\nlet z = 1\n"},
		"moved.ts": {
			"import { a } from './w'\nlet z = a\n", "import { a } from './x'\nlet z = a\n",
			"import { a } from './y'\nlet z = a\n",
		},
		"a.go":   {"package a\n", "package a\n\nimport \"math/rand\"\n", "package a\n\nimport \"crypto/rand\"\n"},
		"A.java": {"class A {}\n", "import x.List;\nclass A {}\n", "import y.List;\nclass A {}\n"},
		"a.rs":   {"fn f() {}\n", "use std::io::Write;\nfn f() {}\n", "use std::fmt::{Debug, Write};\nfn f() {}\n"},
		"a.php":  {"<?php\nclass A {}\n", "<?php\nuse X\\B;\nclass A {}\n", "<?php\nuse Y\\B;\nclass A {}\n"},
	} {
		if got, clean := merged(t, file, textsOf(versions)); clean {
			t.Errorf("%s merged to\n%s", file, got)
		}
	}
}

func TestImportsThatDoNotClashMerge(t *testing.T) {
	for file, versions := range map[string][3]string{
		"effects.ts":  {"let z = 1\n", "import './x'\nlet z = 1\n", "import './y'\nlet z = 1\n"},
		"Static.java": {"class A {}\n", "import static x.X.of;\nclass A {}\n", "import static y.Y.of;\nclass A {}\n"},
		"majors.go":   {"package a\n", "package a\n\nimport \"x/a/v2\"\n", "package a\n\nimport \"x/b/v2\"\n"},
		"self.rs":     {"fn f() {}\n", "use a::{self, A};\nfn f() {}\n", "use b::{self, B};\nfn f() {}\n"},
		"scopes.rs": {
			"mod a {\n    fn f() {}\n}\nmod b {\n    fn f() {}\n}\n",
			"mod a {\n    use x::W;\n    fn f() {}\n}\nmod b {\n    fn f() {}\n}\n",
			"mod a {\n    fn f() {}\n}\nmod b {\n    use y::W;\n    fn f() {}\n}\n",
		},
	} {
		if got, clean := merged(t, file, textsOf(versions)); !clean {
			t.Errorf("%s merged to\n%s", file, got)
		}
	}
}

func TestAnEntryDoesNotJoinAReleaseMadeMeanwhile(t *testing.T) {
	const entries = "\n\n### Fixed\n\n- The total of an empty cart\n- Rounding of the tax\n«¦¦- Coupons\n»"
	mustConflict(t, map[string]string{
		"CHANGELOG.md renamed": "## «Unreleased¦1.2.0¦Unreleased»" + entries,
		"CHANGELOG.md below":   "## Unreleased«¦\n\n## 1.2.0¦»" + entries,
	})
}

// What Git merges, File gives the same bytes or a conflict.
func TestWhatGitMergesIsNeverRewritten(t *testing.T) {
	for file, c := range map[string]struct {
		was, added string
		harmless   bool
	}{
		"a.cs": {"using A;\nusing B;\n", "using C;\n", true},
		"a.rs": {"use a::A;\nuse b::B;\n", "use c::C;\n", false},
		"a.c":  {"int a;\nint b;\n", "int c(void) { return 1; }\n", false},
	} {
		const rest = "\nstruct S {};\n"
		texts := textsOf([3]string{c.was + rest, c.added + c.was + rest, c.was + c.added + rest})
		byLine, _ := merge.Lines(texts)
		got, clean := merged(t, file, texts)
		if clean != c.harmless || clean && !bytes.Equal(got, byLine) ||
			!clean && !bytes.Contains(got, []byte("<<<<<<<")) {
			t.Errorf("%s: clean is %v for\n%s", file, clean, got)
		}
	}
}

func TestAnImportAddedInTwoPlacesIsMarked(t *testing.T) {
	file := func(imports string) string { return "package a\n\nimport (\n" + imports + ")\n" }
	const was, added = "\t\"a\"\n\t\"b\"\n\t\"c\"\n", "\t\"x\"\n"
	texts := textsOf([3]string{file(was), file(added + was), file(was + added)})
	if marked, _ := merged(t, "a.go", texts); string(marked) != file(added+was+"<<<<<<<\n=======\n"+added+">>>>>>>\n") {
		t.Errorf("merged to\n%s", marked)
	}
}

func TestAdditionsThatCannotStandTogether(t *testing.T) {
	for _, c := range []struct {
		file, was, ours, theirs string
		conflicts               bool
	}{
		{"a.h", "#define A 0x1\n#define B 0x2\n", "#define C 0x4\n", "#define D 0x4 /* d */\n", true},
		{"a.h", "#define A 0x1\n#define B 0x2\n", "#define C 0x4\n", "#define D 0x8\n", false},
		{"a.go", "package a\n\nconst A = 1\nconst B = 2\n", "const C = 3 // see 7\n", "const D = 3\n", true},
		{"a.go", "package a\n\nconst A = 5\nconst B = 2\n", "const C = 3\n", "const D = 3\n", false},
		{"a.py", "class E(Enum):\n    A = 1\n    B = 2\n", "    C = 3\n", "    D = 3\n", true},
		{"a.py", "class E(Enum):\n    A = auto()\n", "    C = auto()\n", "    D = auto()\n", true},
		{"a.py", "A = 1\nB = 2\n", "C = 0\n", "D = 0\n", false},
		{"a.yml", "a: 1\n", "env:\n  b: 2\n", "env:\n    c: 3\n", true},
		{"a.yml", "a: 1\n", "env:\n  b: 2\n", "env:\n  c: 3\n", false},
	} {
		texts := textsOf([3]string{c.was, c.was + c.ours, c.was + c.theirs})
		if got, clean := merged(t, c.file, texts); clean == c.conflicts {
			t.Errorf("%q and %q: clean is %v, for %q", c.ours, c.theirs, clean, got)
		}
	}
}

func TestDoubtsNameTheirCause(t *testing.T) {
	const total, one = "function total() { return 0 }\n", "\nfunction one() { return 1 }\n"
	const two = "\nfunction two() { return one() + 1 }\n"
	for _, c := range []struct {
		file     string
		versions [3]string
		want     merge.Conflict
	}{
		{"a.js", [3]string{total + one, total + one + two, total}, merge.Conflict{Cause: merge.Outdated, Word: "one"}},
		{
			"a.js",
			[3]string{total + one, total, total + one + two},
			merge.Conflict{Cause: merge.Outdated, Word: "one", ByOurs: true},
		},
		{"A.java", [3]string{
			"import a.*;\nclass A {\n  X x;\n}\n", "import a.X;\nclass A {\n  X x;\n}\n",
			"import a.*;\nimport b.Z;\nclass A {\n  X x;\n  Y y;\n  Z z;\n}\n",
		}, merge.Conflict{Cause: merge.Reimported}},
	} {
		result, err := merge.File(c.file, textsOf(c.versions), parser(c.file))
		if err != nil || len(result.Conflicts) != 1 || result.Conflicts[0] != c.want {
			t.Errorf("%q: got %+v and %v, want %+v", c.versions, result.Conflicts, err, c.want)
		}
	}
}
