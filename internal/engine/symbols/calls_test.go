package symbols_test

import (
	"slices"
	"strings"
	"testing"

	"lonca.dev/lonca/internal/engine/symbols"
)

// function returns the last definition in src that has a signature, or nil.
func function(file, src string) (found *symbols.Unit) {
	root, err := symbols.Parse(file, []byte(src))
	if err != nil {
		return nil
	}
	for u := range root.All() {
		if u.Signature != "" {
			found = u
		}
	}
	return found
}

var alterations = []struct {
	file, before, after, use string
	breaks                   bool
}{
	{"a.py", "def f(a): 1", "def f(a, b=0): 1", "g(x.map(a.f))", false},
	{"a.py", "def f(a): 1", "def f(a, b): 1", "f(1)", true},
	{"a.py", "def f(a): 1", "def f(a: int) -> dict[str, int]: 1", "f(1)", false},
	{"a.py", "def f(a): 1", "def f(b): 1", "f((1, 2))", false},
	{"a.py", "def f(a): 1", "def f(b): 1", "f(a=1)", true},
	{"a.py", "def f(a): 1", "def f(b): 1", "f(**options)", true},
	{"a.py", "def f(a, b): 1", "def f(b, a): 1", "f(1, 2)", true},
	{"a.py", "def f(a, b=1): 1", "def f(a, c=0, b=1): 1", "f(1, b=2)", false},
	{"a.py", "def f(a, b=1): 1", "def f(a, c=0, b=1): 1", "f(1, 2)", true},
	{"a.py", "def f(a, b=1): 1", "def f(a, *, b=1): 1", "f(1, 2)", true},
	{"a.py", "def f(a, b=','): 1", "def f(a): 1", "f(1,  # or, say, 2\n)", false},
	{"a.py", "def f(a): 1", "def f(a, *rest, **more): 1", "f(*all)", false},
	{"a.py", "def f(a): 1", "async def f(a): 1", "f(1)", true},
	{"a.py", "class C:\n  def __init__(self, a): 1", "class C:\n  def __init__(self, a, b): 1", "C(1)", true},
	{"a.py", "class C:\n  def get(self): 1", "class C:\n  def get(self, a): 1", "table.get(1, 2)", false},
	{"a.ts", "function f(a: string) {}", "export function f(a: string, b?: Map<A, B>): void {}", "f('x')", false},
	{"a.ts", "function f(a: string) {}", "function f(a: string | number) {}", "f('x')", false},
	{"a.ts", "function f(a: string) {}", "function f(a: number) {}", "f('x')", true},
	{"a.ts", "export function f() {}", "function f() {}", "f()", true},
	{"a.ts", "const f = (a: A): B => a", "const f = (a: A): C => a", "f(a)", true},
	{"a.ts", "const f = <T>(g: () => T) => g", "const f = <T>(g: () => T, n = 1) => g", "f<A>(() => 1)", false},
	{"a.js", "function f(a) {}", "function f(a, b) {}", "f(1)", true},
	{"a.js", "function f({a}) {}", "function f({a, b}, ...c) {}", "f({a: 1})", false},
	{"a.go", "package a\nfunc f(a int, b int) {}\n", "package a\nfunc f(x, y int, o ...O) {}\n", "f(1, 2)", false},
	{"a.go", "package a\nfunc f(a int) {}\n", "package a\nfunc f(a int) error {}\n", "f(1)", true},
	{"a.go", "package a\nfunc (c *C) F(a int) {}\n", "package a\nfunc (d *C) F(_ int) {}\n", "c.F(1)", false},
	{"a.go", "package a\nfunc (c *C) F(a int) {}\n", "package a\nfunc (c *C) F(a A) {}\n", "c.F(1)", true},
	{"a.rs", "fn f<'a>(a: &'a A, b: &'a B) {}", "pub fn f<'a>(mut x: &'a A, b: &'a B) {}", "f(a, b)", false},
	{"a.rs", "fn f(a: A) {}", "fn f(a: &A) {}", "f(a)", true},
	{"a.rb", "def f(a)\nend\n", "def f(a, b: 1, &block)\nend\n", "f 1", false},
	{"a.rb", "def f\nend\n", "def f(b:)\nend\n", "f", true},
	{"a.php", "<?php function f(int $a) {}", "<?php function f(int $a, ?B $b = null) {}", "f(1);", false},
	{"a.kt", "fun f(a: Int) {}\n", "fun f(a: Int, b: Int = 0) {}\n", "f(1)", false},
	{"a.swift", "func f(of a: Int) {}\n", "func f(for a: Int) {}\n", "f(of: 1)", true},
	{"a.cs", "class A { void F(int a) {} }", "class A { private void F(int a) {} }", "x.F(1);", true},
	{"A.java", "class A { void f(int a) {} }", "class A { public void f(int b, O... o) {} }", "x.f(1);", false},
	{"a.c", "int f(void) {}", "int f(int a) {}", "f();", true},
}

func TestWhichUsesAChangedSignatureMayBreak(t *testing.T) {
	for _, c := range alterations {
		before, after := function(c.file, c.before), function(c.file, c.after)
		if before == nil || after == nil {
			t.Fatalf("%s or %s is no function", c.before, c.after)
		}
		uses := symbols.Target{File: c.file, Unit: before}.AsCalled().Uses(c.file, []byte(c.use))
		breaks := slices.ContainsFunc(uses, symbols.Alter(c.file, before, after).MayBreak)
		if len(uses) == 0 || breaks != c.breaks {
			t.Errorf("from %s to %s, %s has %d uses, and that one may break is %v",
				c.before, c.after, c.use, len(uses), breaks)
		}
	}
}

// FuzzSignatures holds that a signature that stays as it is breaks no use that can be read.
func FuzzSignatures(f *testing.F) {
	for i, c := range alterations {
		f.Add(uint8(i), c.before, c.use)
	}
	f.Fuzz(func(t *testing.T, i uint8, signature, text string) {
		file := alterations[int(i)%len(alterations)].file
		u := &symbols.Unit{Name: "f", Ident: "f", Signature: signature}
		uses := symbols.Target{File: file, Unit: u}.Uses(file, []byte(text))
		same := symbols.Alter(file, u, u)
		if slices.ContainsFunc(uses, func(use symbols.Use) bool {
			return same.MayBreak(use) && same.Harmless() ||
				same.Rejects(use)
		}) {
			t.Errorf("%q rejects a use in %q that it took", signature, text)
		}
	})
}

func FuzzImports(f *testing.F) {
	f.Add("from cart import (a,\n fee)\nimport cart as c\nc.fee()")
	f.Add("import { fee } from './cart.js'\nconst c = require(\"cart\")\nc.fee()")
	f.Fuzz(func(t *testing.T, text string) {
		for _, extension := range []string{".py", ".js"} {
			fee := &symbols.Unit{Name: "fee", Ident: "fee", Signature: "()"}
			needs := symbols.Target{File: "shop/cart" + extension, Unit: fee}.Needs("a"+extension, []byte(text))
			foreign := needs(symbols.Mention{}) || needs(symbols.Mention{Qualified: true, Qualifier: "c"})
			if foreign && !strings.Contains(text, "cart") && !strings.Contains(text, "shop") {
				t.Errorf("%q imports a module that it does not name", text)
			}
		}
	})
}
