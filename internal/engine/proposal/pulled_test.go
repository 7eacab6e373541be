package proposal_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"lonca.dev/lonca/internal/engine/proposal"
	"lonca.dev/lonca/internal/git/object"
	"lonca.dev/lonca/internal/oplog"
)

type files = map[string]string

// land merges the commit tip onto its parent, which is trunk.
func (h history) land(trunk, tip object.ID) error {
	onto, err := object.TreeOf(h, trunk)
	h.check(err)
	trees, err := proposal.TreesOf(h, trunk, tip, onto)
	h.check(err)
	_, err = proposal.Rebase(h.Overlay, inProcess{}, trees, new(oplog.Merge))
	return err
}

func TestAUseIsKnownHoweverItIsImported(t *testing.T) {
	definitions := files{
		".py": "def fee():\n    return 1\n", ".js": "export function fee() { return 1 }\n",
		".rs": "pub fn fee() {}\n", ".go": "package cart\n\nfunc Fee() {}\n",
	}
	for _, c := range []struct {
		extension, user string
		needs           bool
	}{
		{".py", "from shop.cart import fee\n", true},
		{".py", "from .cart import fee as f\nf()\n", true},
		{".py", "from cart import (\r\n    a,\r\n    fee,\r\n)\r\n", true},
		{".py", "from cart import a, \\\n    fee\nmap(fee, a)\n", true},
		{".py", "import cart as c\nc.fee()\n", true},
		{".py", "from shop import cart as c\nx = c.fee\n", true},
		{".py", "import cart, handcart as c\nc.fee()\n", false},
		{".py", "from cart import a\nfrom tolls import fee\n", false},
		{".js", "import * as c from './cart.js'\nc.fee()\n", true},
		{".js", "const c = require('../cart')\nc.fee()\n", true},
		{".js", "export { fee } from './cart.js'\n", true},
		{".js", "import {\n  a,\n  fee as f,\n} from \"@/cart\"\n", true},
		{".js", "import * as c from './cart-rules'\nc.fee()\n", false},
		{".js", "import { a } from './cart'\nexport { fee } from 'tolls'\n", false},
		{".rs", "use crate::cart::{a, fee as f};\n", true},
		{".rs", "use crate::cart as c;\nfn f() { c::fee() }\n", true},
		{".go", "package app\n\nimport c \"shop/cart\"\n\nfunc F() { c.Fee() }\n", true},
		{".go", "package app\n\nimport c \"shop/cart/tolls\"\n\nfunc F() { c.Fee() }\n", false},
	} {
		h := history{t, object.NewOverlay(nil)}
		home := "cart/cart" + c.extension
		first := h.commit(object.ID{}, files{home: definitions[c.extension]})
		used := h.commit(first, files{"app/user" + c.extension: c.user})
		err := h.land(used, h.commit(used, files{home: strings.ReplaceAll(definitions[c.extension], "ee()", "ree()")}))
		if _, refused := errors.AsType[*proposal.ConflictError](err); refused != c.needs {
			t.Errorf("%q: %v", c.user, err)
		}
	}
}

func TestAPullDoesNotClearAUseOfWhatWasRemoved(t *testing.T) {
	const (
		money   = "def rounded(n):\n    return n\n"
		renamed = "def cents(n):\n    return n\n"
		cart    = "import money\n\ndef total():\n    return money.rounded(1)\n"
		java    = "class Cart {\n  int size() { return 0; }\n%s}\n"
		ts      = "export function rounded(n: number) { return n }\n"
	)
	// Each case is the first commit, what trunk did next, and the change.
	for name, c := range map[string]struct {
		commits [3]files
		want    string
	}{
		"python":    {[3]files{{"money.py": money}, {"money.py": renamed}, {"cart.py": cart}}, "money.py#rounded"},
		"other way": {[3]files{{"money.py": money}, {"cart.py": cart}, {"money.py": renamed}}, "use of it in cart.py"},
		"defined": {
			[3]files{{"money.py": money}, {"money.py": renamed}, {"cart.py": cart, "money.py": renamed + money}}, "",
		},
		"moved":   {[3]files{{"money.py": money}, {"money.py": renamed, "b.py": money}, {"cart.py": cart}}, ""},
		"both go": {[3]files{{"money.py": money}, {"cart.py": cart}, {"money.py": renamed, "cart.py": ""}}, ""},
		"a library's": {[3]files{{"money.py": money}, {"money.py": renamed},
			{"cart.py": "from decimals import rounded\n\nx = rounded(1)\n"}}, ""},
		"its own parameter": {[3]files{{"money.py": money}, {"money.py": renamed},
			{"cart.py": "import money\n\ndef total(rounded):\n    return rounded(1)\n"}}, ""},
		"its own enum": {[3]files{{"a.rs": "enum State { A }\n"}, {"a.rs": ""},
			{"b.rs": "fn f() {\n    enum State { B }\n    g(State::B);\n}\n"}}, ""},
		"after a comment": {[3]files{{"money.py": money}, {"money.py": renamed},
			{"cart.py": "def total():\n    # Round the object\n    rounded(1)\n"}}, "money.py#rounded"},
		"a tag in C": {[3]files{{"a.c": "enum state { A };\n"}, {"a.c": ""},
			{"b.c": "int f(enum state s) { return s; }\n"}}, "a.c#state"},
		"same file": {[3]files{{"a.py": money}, {"a.py": money + "\ndef f():\n    return rounded(1)\n"},
			{"a.py": renamed + "\ndef f():\n    return rounded(1)\n"}}, "a.py#rounded"},
		"typescript": {[3]files{{"src/money.ts": ts, "src/b.ts": "\n"}, {"src/money.ts": ""},
			{"src/b.ts": "import { rounded } from './money'\nexport const x = rounded(1)\n"}}, "src/money.ts#rounded"},
		"go": {[3]files{{"a.go": "package a\n\nfunc helper() {}\n"}, {"a.go": "package a\n"},
			{"b.go": "package a\n\nfunc B() { helper() }\n"}}, "a.go#helper"},
		"java": {
			[3]files{
				{"Cart.java": fmt.Sprintf(java, "  int tax() { return 1; }\n")}, {"Cart.java": fmt.Sprintf(java, "")},
				{"B.java": "class B { int f(Cart c) { return c.tax(); } }\n"},
			}, "Cart.java#Cart.tax",
		},
		"java defined": {
			[3]files{
				{"Cart.java": fmt.Sprintf(java, "  int tax() { return 1; }\n")}, {"Cart.java": fmt.Sprintf(java, "")},
				{"Cart.java": fmt.Sprintf(java, "  int tax() { return 2; }\n  int f() { return this.tax(); }\n")},
			}, "",
		},
		"parameter": {[3]files{{"a.py": "def f(a, rate):\n    return a\n"}, {"a.py": "def f(a):\n    return a\n"},
			{"a.py": "def f(a):\n    print(rate)\n    return a\n"}}, "removed rate from a.py#f"},
		"parameter back": {[3]files{{"a.py": "def f(a, rate):\n    return a\n"}, {"a.py": "def f(a):\n    return a\n"},
			{"a.py": "def f(a, rate=1):\n    print(rate)\n    return a\n"}}, ""},
		"go variable": {
			[3]files{
				{"a.go": "package a\n\nfunc F() {\n\tn := 1\n\tg(n)\n}\n"},
				{"a.go": "package a\n\nfunc F() {\n\tg(1)\n}\n"},
				{"a.go": "package a\n\nfunc F() {\n\tg(1)\n\th(n)\n}\n"},
			}, "removed n from a.go#F",
		},
		"a pair taken apart": {[3]files{{"a.ts": "function f(o) {\n  each(o, (key, v) => g(v))\n}\n"},
			{"a.ts": "function f(o) {\n  g(o)\n}\n"},
			{"a.ts": "function f(o) {\n  o.forEach(([key, v]) => g(key))\n}\n"}}, ""},
		"a blank": {[3]files{{"a.go": "package a\n\nfunc F() {\n\t_, n := g()\n}\n"},
			{"a.go": "package a\n\nfunc F() {\n\tg()\n}\n"},
			{"a.go": "package a\n\nfunc F() {\n\t_, err = g()\n}\n"}}, ""},
		"a package that moves": {[3]files{{"cart/a.go": "package cart\n\nfunc Fee() {}\n", "README": "x\n"},
			{"app/b.go": "package app\n\nfunc B() { cart.Fee() }\n"},
			{"cart/a.go": "", "shop/cart/a.go": "package cart\n\nfunc Fee() {}\n"}}, ""},
		"a loop's keyword": {[3]files{{"a.js": "function f() {\n  for (let i = 0; ; ) g(i)\n}\n"},
			{"a.js": "function f() {\n  g(1)\n}\n"}, {"a.js": "function f() {\n  let n = 1\n  g(n)\n}\n"}}, ""},
		"a loop's type": {[3]files{{"a.c": "void f() {\n  for (int i = 0; ; ) g(i);\n}\n"},
			{"a.c": "void f() {\n  g(1);\n}\n"}, {"a.c": "void f() {\n  int n = 1;\n  g(n);\n}\n"}}, ""},
		"a loop's variable": {[3]files{{"a.kt": "fun f() {\n  for (n in all) g(n)\n}\n"},
			{"a.kt": "fun f() {\n  g(1)\n}\n"}, {"a.kt": "fun f() {\n  g(1)\n  h(n)\n}\n"}}, "removed n from"},
		"a block's pair": {[3]files{{"a.rb": "def f\n  all.each { |k| g(k) }\nend\n"}, {"a.rb": "def f\n  g(1)\nend\n"},
			{"a.rb": "def f\n  all.inject { |h, (k, v)| g(k) }\nend\n"}}, ""},
		"a predicate": {[3]files{{"a.rb": "class A\n  def head\n  end\nend\n"}, {"a.rb": "class A\nend\n"},
			{"b.rb": "def f(request)\n  request.head?\nend\n"}}, ""},
		"a module's": {[3]files{{"a.rs": "trait Rng {\n    fn pick(&self) {}\n}\n"}, {"a.rs": "trait Rng {\n}\n"},
			{"b.rs": "fn f() {\n    seq::pick(1);\n}\n"}}, ""},
		"a free function's": {[3]files{{"a.swift": "class A {\n  func take() {}\n}\n"}, {"a.swift": "class A {\n}\n"},
			{"a.swift": "class A {\n}\n\nfunc f() {\n  take(1)\n}\n"}}, ""},
		"a property's type": {[3]files{{"A.cs": "class A {\n  public Color Color { get; }\n}\n"},
			{"A.cs": "class A {\n}\n"}, {"A.cs": "class A {\n  int F() { return Color.Red.R; }\n}\n"}}, ""},
		"its own use": {[3]files{{"a.py": "class A:\n    def size(self): pass\n"}, {"b.py": "n = a.size()\n"},
			{"a.py": "class A:\n    pass\n", "b.py": "n = numpy.size(a)\n"}}, ""},
		"ruby": {[3]files{{"a.rb": "class A\n  def head\n  end\nend\n"}, {"a.rb": "class A\nend\n"},
			{"b.rb": "def f(request)\n  request.head != 1\nend\n"}}, "a.rb#A.head"},
		"a removed predicate": {[3]files{{"a.rb": "class A\n  def head?\n  end\nend\n"}, {"a.rb": "class A\nend\n"},
			{"b.rb": "def f(request)\n  request.head?\nend\n"}}, "a.rb#A.head?"},
		"a literal": {[3]files{{"a.rb": "def head\nend\n"}, {"a.rb": "\n"}, {"b.rb": "verb = :head\n"}}, ""},
		"after a pattern": {[3]files{{"a.rb": "def f\n  all.each { |m| g(m) }\nend\n"}, {"a.rb": "def f\n  g(1)\nend\n"},
			{"a.rb": "def f\n  s.gsub(/#{x}/) do |m|\n    g(m)\n  end\nend\n"}}, ""},
		"a second declarator": {[3]files{{"a.c": "void f() {\n  int e = 0;\n  g(e);\n}\n"},
			{"a.c": "void f() {\n  g(1);\n}\n"}, {"a.c": "void f() {\n  int n = 1, *p, e;\n  g(e);\n}\n"}}, ""},
		"a type that has gone": {[3]files{{"a.ts": "interface Rect {\n  right: number\n}\n"}, {"a.ts": "\n"},
			{"b.ts": "export const x = window.bounds.right\n"}}, ""},
		"an array's": {[3]files{{"utils.js": "exports.map = function () {}\nexports.b = 1\n"},
			{"utils.js": "exports.b = 1\n"}, {"b.js": "const x = list.map(f)\n"}}, ""},
		"an export": {[3]files{{"utils.js": "exports.map = function () {}\n"}, {"utils.js": "\n"},
			{"b.js": "const Utils = require('./utils')\nUtils.map(f)\n"}}, "utils.js#exports.map"},
		"import": {[3]files{{"a.py": "import os\n\ndef f():\n    pass\n"}, {"a.py": "def f():\n    pass\n"},
			{"a.py": "def f():\n    return os.sep\n"}}, "removed os from"},
	} {
		t.Run(name, func(t *testing.T) {
			h := history{t, object.NewOverlay(nil)}
			trunk := h.commit(h.commit(object.ID{}, c.commits[0]), c.commits[1])
			trunk = h.commit(trunk, files{"later.py": "later = 1\n"})
			err := h.land(trunk, h.commit(trunk, c.commits[2]))
			_, conflict := errors.AsType[*proposal.ConflictError](err)
			if c.want == "" && err != nil || c.want != "" && (!conflict || !strings.Contains(err.Error(), c.want)) {
				t.Fatalf("got %v, want %q", err, c.want)
			}
		})
	}
}

func TestATreeThatStartsAnewOwesNothingToTheOldOne(t *testing.T) {
	const use = "def total():\n    return rounded(1)\n"
	h := history{t, object.NewOverlay(nil)}
	old := h.commit(object.ID{}, files{"money.py": "def rounded(n):\n    return n\n"})
	old = h.commit(old, files{"money.py": "def cents(n):\n    return n\n"})
	if h.land(old, h.commit(old, files{"cart.py": use})) == nil {
		t.Error("the use lands beside the old tree")
	}
	h.check(h.land(old, h.commit(old, files{"money.py": "", "cart.py": use})))
	anew := h.commit(old, files{"money.py": "", "other.py": "x = 1\n"})
	h.check(h.land(anew, h.commit(anew, files{"cart.py": use})))
}

// BenchmarkRebaseOnTrunk is an ordinary push, after a history in which each commit renames a function.
func BenchmarkRebaseOnTrunk(b *testing.B) {
	h := history{b, object.NewOverlay(nil)}
	file := func(n int) files {
		return files{
			fmt.Sprintf("m%d.py",
				n%8): strings.Repeat("x = compute(1, 2)\n", 500) + fmt.Sprintf("def f%d():\n    pass\n", n),
		}
	}
	var trunk object.ID
	for n := range 100 {
		trunk = h.commit(trunk, file(n))
	}
	tip := h.commit(trunk, files{"new.py": "def g():\n    return compute(3)\n"})
	for b.Loop() {
		h.check(h.land(trunk, tip))
	}
}
