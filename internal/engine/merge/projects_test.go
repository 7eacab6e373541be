package merge_test

import "testing"

func TestListsAsProjectsWriteThem(t *testing.T) {
	mustMerge(t, map[string]string{
		"a.py pytest": "@pytest.mark.parametrize('a,b', [\n    ('x', 1),\n«¦    ('y', 2),\n¦    ('z', 3),\n" +
			"»])\ndef test_f(a, b):\n    pass\n",
		"a.py ints":    "CASES = [\n    (1, 2),\n«¦    (3, 4),\n¦    (5, 6),\n»]\n",
		"a.py strenum": "class E(Enum):\n    A = 'a'\n«¦    B = 'b'\n¦    C = 'c'\n»",
		"a.py decorators": "@app.get('/a')\ndef a():\n    return {'ok': True, 'n': 1}\n«¦\n\n@app.get('/b')\n" +
			"def b():\n    return {'ok': True, 'n': 1}\n¦\n\n@app.get('/c')\ndef c():\n" +
			"    return {'ok': True, 'n': 1}\n»",
		"a.py argparse": "def f():\n    p.add_argument('--a')\n«¦    p.add_argument('--b', help='x')\n" +
			"¦    p.add_argument('--c', help='x')\n»    return p\n",
		"a.py nocomma":       "X = [\n    'a'«¦,\n    'b'¦,\n    'c'¦,\n    'b',\n    'c'»\n]\n",
		"a.ts each":          "it.each([\n  ['a', 1],\n«¦  ['b', 2],\n¦  ['c', 3],\n»])('x', () => {});\n",
		"a.ts exports":       "export * from './a';\n«¦export * from './b';\n¦export * from './c';\n»",
		"a.ts named exports": "export { a } from './a';\n«¦export { b } from './b';\n¦export { c } from './c';\n»",
		"a.ts export list":   "export {\n  a,\n«¦  b,\n¦  c,\n»};\n",
		"a.ts routes": "const routes: Route[] = [\n  { path: '/a', component: A },\n" +
			"«¦  { path: '/b', component: B },\n¦  { path: '/c', component: C },\n»];\n",
		"a.ts module":     "@Module({\n  providers: [A«¦, B¦, C»],\n})\nexport class M {}\n",
		"a.ts chain":      "router\n  .get('/a', a)«¦\n  .get('/b', b)¦\n  .get('/c', c)»;\n",
		"a.ts const enum": "enum E {\n  A = 1«¦,\n  B = 2¦,\n  C = 3»\n}\n",
		"a.ts expects": "it('x', () => {\n  expect(f(1)).toBe(1);\n«¦  expect(f(2)).toBe(2);\n" +
			"¦  expect(f(3)).toBe(3);\n»});\n",
		"a.js use routers": "app.use('/a', a);\n«¦app.use('/b', b);\n¦app.use('/c', c);\n»",
		"a.rs vec": "fn f() {\n    let v = vec![\n        (\"a\", 1),\n«¦        (\"b\", 2),\n" +
			"¦        (\"c\", 3),\n»    ];\n}\n",
		"a.rs chain": "fn f() -> R {\n    Router::new()\n        .route(\"/a\", get(a))\n" +
			"«¦        .route(\"/b\", get(b))\n¦        .route(\"/c\", get(c))\n»}\n",
		"a.rs block arm": "fn f() {\n    match x {\n        E::A => {\n            a();\n        }\n" +
			"«¦        E::B => {\n            b();\n        }\n¦        E::C => c(),\n»    }\n}\n",
		"a.rs struct variant": "enum E {\n    A,\n«¦    /// B.\n    B {\n        n: u8,\n    },\n¦    /// C.\n" +
			"    C {\n        n: u8,\n    },\n»}\n",
		"a.go addcommand": goFunc + "\troot.AddCommand(\n\t\ta(),\n«¦\t\tb(),\n¦\t\tc(),\n»\t)\n}\n",
		"a.go named": goFunc + "\tfor _, c := range []struct {\n\t\tin string\n\t}{\n\t\t{in: \"a\"},\n" +
			"«¦\t\t{in: \"b\"},\n¦\t\t{in: \"c\"},\n»\t} {\n\t\tf(c)\n\t}\n}\n",
		"a.go const": "package a\n\nconst (\n\tA K = \"a\"\n«¦\tB K = \"b\"\n¦\tC K = \"c\"\n»)\n",
		"a.go empty": goFunc + "«¦\tm.Handle(\"/b\", b)\n¦\tm.Handle(\"/c\", c)\n»}\n",
		"A.java switch": "class A {\n  int f(K k) {\n    return switch (k) {\n      case A -> 1;\n" +
			"«¦      case B -> 2;\n¦      case C -> 3;\n»    };\n  }\n}\n",
		"A.cs switch": "class A\n{\n    int F(K k) => k switch\n    {\n        K.A => 1,\n" +
			"«¦        K.B => 2,\n¦        K.C => 3,\n»    };\n}\n",
		"A.cs init": "class A\n{\n    string[] X = new[]\n    {\n        \"a\",\n«¦        \"b\",\n" +
			"¦        \"c\",\n»    };\n}\n",
		"a.kt enum": "enum class E {\n    A,\n«¦    B,\n¦    C,\n»}\n",
		"a.rb when": "def f(x)\n  case x\n  when :a\n    1\n«¦  when :b\n    2\n¦  when :c\n    3\n" +
			"»  end\nend\n",
		"a.rb words": "X = %w[\n  a\n«¦  b\n¦  c\n»]\n",
		"a.swift switch": "func f() {\n    switch x {\n    case .a: a()\n«¦    case .b: b()\n" +
			"¦    case .c: c()\n»    }\n}\n",
		"a.php routes": "<?php\nRoute::get('/a', A::class);\n«¦Route::get('/b', B::class);\n" +
			"¦Route::post('/c', C::class);\n»",
		"a.php enum": "<?php\nenum E: string {\n    case A = 'a';\n«¦    case B = 'b';\n" +
			"¦    case C = 'c';\n»}\n",
		"CMakeLists.txt":    "add_library(x\n  a.c\n«¦  b.c\n¦  c.c\n»)\n",
		"setup.cfg":         "[options]\ninstall_requires =\n    a\n«¦    b\n¦    c\n»",
		"package.json both": "{\n  \"d\": {\n    \"a\": \"1\"«¦,\n    \"b\": \"1\"¦,\n    \"c\": \"1\"»\n  }\n}\n",
		"Cargo.toml bin":    "[[bin]]\nname = \"a\"\n«¦\n[[bin]]\nname = \"b\"\n¦\n[[bin]]\nname = \"c\"\n»",
		"a.csv":             "a,1\n«¦b,2\n¦c,3\n»",
	})
}

func TestHazardsAsProjectsMeetThem(t *testing.T) {
	mustConflict(t, map[string]string{
		"a.go removed range var": goFunc +
			"\tfor _, «v¦w¦v» := range x {\n\t\ta(«v¦w¦v»)\n\t\tb()\n«¦¦\t\tc(v)\n»\t}\n}\nfunc G(v int){}\n",
		"a.go method": "package a\n\nfunc (s *S) F(«ctx C, ¦¦ctx C, »n int) error {\n\tb()\n\td()\n" +
			"«¦¦\tc(ctx)\n»\treturn nil\n}\nfunc G(ctx C){}\n",
		"a.go modified use": "package a\n\nfunc F(«ctx C, ¦¦ctx C, »n int) {\n\tb()\n\tc(«n¦n¦ctx»)\n}\n" +
			"func G(ctx C){}\n",
		"a.py last": "def f(a«, b¦¦, b»):\n    x()\n    return a«¦¦ + b»\n\ndef g(b): pass\n",
		"a.py local": "def f(a):\n«    t = 1\n¦¦    t = 1\n»    x()\n«¦¦    if t:\n        y()\n" +
			"»\ndef g(t): pass\n",
		"a.ts typed method": "class A {\n  async f(a: X«, b?: Y¦¦, b?: Y»): Promise<Z> {\n    x();\n" +
			"«¦¦    y({ b });\n»  }\n  g(b) {}\n}\n",
		"a.ts const": "function f() {\n«  const { t } = useX();\n¦¦  const { t } = useX();\n»  x();\n" +
			"«¦¦  y(t);\n»}\nfunction g(t) {}\n",
		"a.tsx prop": "export function P({ a«, b¦¦, b» }: Props) {\n  return (\n    <div>\n" +
			"      <A a={a} />\n«¦¦      <B x={b} />\n»    </div>\n  );\n}\nconst g = (b) => b;\n",
		"a.js bare arrow": "xs.forEach(«v¦w¦v» => {\n  x();\n«¦¦  y(v);\n»});\nconst g = (v) => v;\n",
		"a.rb block":      "xs.each do |«v¦w¦v»|\n  x\n«¦¦  y(v)\n»end\ndef g(v); end\n",
		"a.py augmented":  "def f(«n¦¦n»):\n    x()\n«¦¦    n += 1\n»\ndef g(n): pass\n",
		"a.kt cond": "fun f(«on: Boolean¦¦on: Boolean») {\n    x()\n«¦¦    if (on) y()\n»}\n" +
			"fun g(on: Int) {}\n",
		"a.rs derive split": "pub struct V { }\npub const VERSION_MAJOR: u8 = «1¦2¦1»;\n/// m\n" +
			"pub const VERSION_MINOR: u8 = «3¦0¦4»;\n",
		"a.h rev":     "#define LIB_VERSION_MINOR «3¦4¦3»\n#define LIB_VERSION_REVISION «0¦0¦2»\n",
		"a.h release": "#define LIB_VERSION_MINOR «3¦4¦3»\n#define LIB_VERSION_RELEASE «0¦0¦2»\n",
		"a.go multi label": goFunc +
			"\tswitch n {\n\tcase 1:\n\t\ta()\n«¦\tcase 2, 3:\n\t\tb()\n¦\tcase 3:\n\t\tc()\n»\t}\n}\n",
	})
}
