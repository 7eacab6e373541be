package merge_test

import "testing"

func TestAnAdditionStaysInABlockThatIsIndentedAnew(t *testing.T) {
	const in = "«¦    ¦»"
	mustConflict(t, map[string]string{
		"a.py class in a condition": "«¦if FULL:\n¦»" + in + "class Cart:\n" + in + "    def a(self):\n" + in +
			"        pass\n\n«¦¦    def b(self):\n        pass\n\n»\ndef z():\n    pass\n",
		"a.py below a blank line": "x = 1\n\n«¦if FULL:\n\n¦»" + in + "class Cart:\n" + in + "    n = 1\n\n" + in +
			"    def a(self):\n" + in + "        pass\n\n«¦¦    def b(self):\n        pass\n\n»\ndef z():\n    pass\n",
		"a.py with a new header": "x = 1\n«¦if FULL:\n¦»" + in + "class Cart«¦(Base)¦»:\n" + in + "    def a(self):\n" +
			in + "        pass\n\n«¦¦    def b(self):\n        pass\n\n»\nz = 1\n",
		"a.py taken away": "class A:\n    n = 1\n\n«class B:\n    m = 2\n¦¦class B:\n    m = 2\n»\n" +
			"«¦¦    k = 3\n\n»\nz = 1\n",
		"a.py loop in a context": "def f():\n«¦    with lock:\n¦»" + in + "    for x in xs:\n" + in +
			"        a(x)\n\n«¦¦        b(x)\n\n»    return 1\n",
		"a.yml item of a sequence": "- on: push\n«¦  when:\n¦»" + in + "  env:\n" + in +
			"    A: 1\n\n«¦¦    B: 2\n\n»  run: make\n",
		"a.ts loop in a condition": "function f() {\n«¦    if (on) {\n¦»" + in + "    for (const x of xs) {\n" + in +
			"        a(x);\n«¦        }\n¦»\n«¦¦        b(x);\n»    }\n}\n",
	})
	mustMerge(t, map[string]string{
		"a.py renamed": "class «A¦B¦A»:\n    n = 1\n\n«¦¦    m = 2\n\n»\nz = 1\n",
		"a.py after the block": "def f():\n«¦    with lock:\n¦»" + in + "    for x in xs:\n" + in +
			"        a(x)\n\n«¦¦    b()\n»    return 1\n",
	})
}

func TestListsThatGoTogetherStayInStep(t *testing.T) {
	mustConflict(t, map[string]string{
		"a.py": "def f(u):\n    head = ['id'«¦, 'name'¦, 'size'»]\n    show(head)\n" +
			"    row = [u.id«¦, u.title¦, u.bytes»]\n",
		"a.ts": "const head = [\n  'id',\n«¦  'name',\n¦  'size',\n»];\n\n" +
			"const row = (u) => [\n  u.id,\n«¦  u.title,\n¦  u.bytes,\n»];\n",
	})
	mustMerge(t, map[string]string{
		"a.py in step": "A = ['id'«¦, 'name'¦, 'size'»]\nB = [u.id«¦, u.name¦, u.size»]\n",
		"a.py of other lengths": "A = [\n    'a',\n«¦    'b',\n¦    'c',\n»]\n" +
			"B = [\n    'k',\n    'l',\n«¦    'z',\n¦    'y',\n¦    'y',\n    'z',\n»]\n",
	})
}

func TestAnEntryKeepsItsPlaceAmongRewrittenOnes(t *testing.T) {
	mustMerge(t, map[string]string{
		"a.py": "STEPS = [\n    «\"k\"¦'k'¦\"k\"»,\n«¦¦    \"z\",\n»    «\"l\"¦'l'¦\"l\"»,\n" +
			"    «\"m\"¦'m'¦\"m\"»,\n]\n",
		"a.yml": "steps:\n  - run: «a¦a -v¦a»\n«¦¦  - run: z\n»  - run: «b¦b -v¦b»\n",
	})
	mustConflict(t, map[string]string{
		"a.py": "STEPS = [\n«    k,\n    l,\n¦    a,\n    b,\n    c,\n¦    k,\n    z,\n    l,\n»]\n",
	})
}

func TestARouteGoesAboveOneThatWouldHideIt(t *testing.T) {
	mustMerge(t, map[string]string{
		"a.ts":    "app.get('/a', a);\n«¦app.get('/u/me', me);\n¦app.get('/u/:id', one);\n»",
		"b.ts":    "function f() {\n  r.get('/a', a);\n«¦  r.get('/z', z);\n¦  r.get('/*', rest);\n»}\n",
		"urls.py": "urls = [\n    path('a/', a),\n«¦    path('about/', about),\n¦    path('<slug>/', page),\n»]\n",
		"api.py": "app = API()\n«¦\n\n@app.get('/u/me')\ndef me():\n    pass\n" +
			"¦\n\n@app.get('/u/{id}')\ndef by_id(id):\n    pass\n»",
		"api.py other methods": "app = API()\n«¦\n\n@app.route('/u', methods=['GET'])\ndef a():\n    pass\n" +
			"¦\n\n@app.route('/u', methods=['PUT'])\ndef b():\n    pass\n»",
		"test_a.py one mock": "x = 1\n«¦\n\n@mock.patch('a.b')\ndef test_a(m):\n    pass\n" +
			"¦\n\n@mock.patch('a.b')\ndef test_b(m):\n    pass\n»",
		"test_a.py one request": "def test_f():\n    c.get('/a')\n«¦    c.get('/b')\n¦    c.get('/c')\n»",
	})
	mustConflict(t, map[string]string{
		"api.py": "app = API()\n«¦\n\n@app.get('/u')\ndef a():\n    pass\n¦\n\n@app.get(\"/u\")\ndef b():\n    pass\n»",
		"a.ts":   "app.get('/a', a);\n«¦app.get('/u/:id', one);\n¦app.get('/u/:name', two);\n»",
	})
}

func TestAShorthandGoesAboveWhatItWouldReset(t *testing.T) {
	mustMerge(t, map[string]string{"a.css": ".a {\n  border: 0;\n«¦  margin: 0;\n¦  margin-top: 1px;\n»}\n"})
}

func TestARowDoesNotMissANewColumn(t *testing.T) {
	mustConflict(t, map[string]string{
		"a.py": "ROWS = [\n    (a, 'x, y'«¦, 3¦»),\n    (b, 'z'«¦, 5¦»),\n«¦¦    (c, 'w'),\n»]\n",
		"a.ts": "it.each([\n  [a, 1«¦, true¦»],\n«¦¦  [c, 2],\n»])('f', f);\n",
		"a.md": "| A | B |«¦ C |¦»\n|---|---|«¦---|¦»\n| x | y |«¦ z |¦»\n«¦¦| v | w |\n»",
	})
}

func TestOneThingIsNotAddedTwice(t *testing.T) {
	mustConflict(t, map[string]string{
		"pyproject.toml":          "deps = [\n  \"a\",\n«¦  \"furo==1.0\",\n¦  \"furo==2.0\",\n»]\n",
		"pyproject.toml one line": "deps = [\"a\"«¦, \"Py_Yaml>=21\"¦, \"py-yaml[c]\"»]\n",
		"requirements.txt":        "a==1\n«¦Py_Yaml==1\n¦py-yaml==2\n»",
		"setup.py": "setup(\n    requires=[\n        'a',\n«¦        'b<2',\n¦        'b',\n" +
			"»    ],\n)\n",
		"environment.yml": "dependencies:\n  - a\n«¦  - numpy=1.26\n¦  - numpy>=2\n»",
		"a.py a number":   "class C(Enum):\n    A = 1\n«¦    B = 2\n¦    C = 2\n»",
		"a.py a string":   "class C(str, enum.Enum):\n«¦    B = 'x'\n¦»    A = 'a'\n«¦¦    C = \"x\"\n»",
	})
}

func TestNotAllThatHasTwoDotsIsAVersion(t *testing.T) {
	mustConflict(t, map[string]string{
		"a.py a date":    "START = '«01.02.2020¦05.02.2020¦02.03.2020»'\n",
		"a.md a section": "See RFC 7231, section «4.1.2¦4.1.3¦5.1.2».\n",
		"a.txt a number": "Call «555.123.4567¦555.124.0000¦555.200.1000».\n",
	})
}

func TestChangeLogsWithoutAnOutline(t *testing.T) {
	const (
		top     = "Changes\n=======\n\n"
		section = "1.1.0 (unreleased)\n******************\n\nFixes:\n\n"
		old     = "1.0.0\n*****\n\n- First.\n"
	)
	mustMerge(t, map[string]string{
		"CHANGELOG.rst": top + "«¦" + section + "- A.\n\n¦" + section + "- B.\n\n¦" + section + "- A.\n- B.\n\n»" + old,
		"CHANGES.rst an older release": top + "1.1.0 («unreleased¦2030-01-01¦unreleased»)\n***\n\n- A.\n\n" + old +
			"«¦¦- Forgotten.\n»",
	})
	mustConflict(t, map[string]string{
		"CHANGELOG.rst": top + "1.1.0 («unreleased¦2030-01-01¦unreleased»)\n***\n\n- A.\n«¦¦- B.\n»\n" + old,
		"CHANGES.rst":   top + "Version 1.1\n---\n\n«Unreleased¦Released today¦Unreleased»\n\n- A.\n«¦¦- B.\n»\n" + old,
		"CHANGELOG.md":  "## 1.1.0 («unreleased¦2030-01-01¦unreleased»)\n\n- A.\n«¦¦- B.\n»\n## 1.0.0\n",
	})
}
