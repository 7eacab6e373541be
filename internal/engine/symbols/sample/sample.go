// Package sample writes small files in every language, for tests.
package sample

import (
	"fmt"
	"strings"
)

// Language is how to write a file of numbered definitions.
type Language struct {
	File string
	// preamble comes before the imports, and open and close go around the definitions.
	preamble, open, close string
	// imports takes a number, and definition a number and a value.
	imports, definition string
	// separator stands between two definitions.
	separator string
}

// Languages has one for each grammar and document format.
var Languages = []Language{
	{
		"a.go", "package a\n\n", "\n", "\n", "import \"m%d\"\n",
		"// F%[1]d is.\nfunc (c *Cart) F%[1]d() int {\n\treturn %[2]d\n}", "\n\n",
	},
	{
		"a.py", "", "\n\nclass Cart:\n", "\n", "import m%d\n",
		"    @cached\n    def f%d(self):\n        return %d", "\n\n",
	},
	{
		"a.rs", "", "\nimpl Cart {\n", "\n}\n", "use m%[1]d::T%[1]d;\n",
		"    #[inline]\n    fn f%d() -> u32 {\n        %d\n    }", "\n\n",
	},
	{
		"a.ts", "", "\nexport class Cart {\n", "\n}\n", "import { t%[1]d } from './m%[1]d';\n",
		"  f%d(): number {\n    return %d;\n  }", "\n\n",
	},
	{
		"a.tsx", "", "\n", "\n", "import T%[1]d from './m%[1]d';\n",
		"export const F%d = () => (\n  <b>{%d}</b>\n);", "\n\n",
	},
	{
		"a.js", "'use strict';\n", "\nmodule.exports = {\n", "\n};\n", "const m%[1]d = require('m%[1]d');\n",
		"  f%d() {\n    return %d;\n  }", ",\n",
	},
	{
		"a.cs", "", "\nnamespace Shop\n{\n  class Cart\n  {\n", "\n  }\n}\n", "using M%d;\n",
		"    int F%d()\n    {\n      return %d;\n    }", "\n\n",
	},
	{
		"A.java", "package a;\n\n", "\nclass Cart {\n", "\n}\n", "import m.T%d;\n",
		"  /** Is. */\n  int f%d() {\n    return %d;\n  }", "\n\n",
	},
	{
		"a.kt", "package a\n\n", "\nclass Cart {\n", "\n}\n", "import m.T%d\n",
		"    fun f%d(): Int {\n        return %d\n    }", "\n\n",
	},
	{"a.c", "", "\n", "\n", "#include <m%d.h>\n", "int f%d(void)\n{\n\treturn %d;\n}", "\n\n"},
	{
		"a.cpp", "#pragma once\n", "\nclass Cart {\n public:\n", "\n};\n", "#include <m%d>\n",
		"  int f%d() const {\n    return %d;\n  }", "\n\n",
	},
	{"a.rb", "", "\nclass Cart\n", "\nend\n", "require 'm%d'\n", "  def f%d\n    %d\n  end", "\n\n"},
	{
		"a.php", "<?php\n\n", "\nclass Cart\n{\n", "\n}\n", "use M\\T%d;\n",
		"    function f%d()\n    {\n        return %d;\n    }", "\n\n",
	},
	{
		"a.swift", "", "\nstruct Cart {\n", "\n}\n", "import M%d\n",
		"    func f%d() -> Int {\n        return %d\n    }", "\n\n",
	},
	{"a.md", "", "# Cart\n\n", "\n", "", "## F%d\n\nIt is %d.", "\n\n"},
	{"a.json", "", "{\n  \"cart\": {\n", "\n  }\n}\n", "", "    \"f%d\": %d", ",\n"},
	{"a.toml", "", "[cart]\n", "\n", "", "f%d = %d", "\n"},
	{"a.yaml", "", "cart:\n", "\n", "", "  f%d:\n    - %d", "\n"},
}

// Definition is one function or key.
type Definition struct{ Number, Value int }

// Write returns a file with the numbered imports, if the language has any, and the definitions.
func (l Language) Write(imports []int, definitions []Definition) string {
	var b strings.Builder
	b.WriteString(l.preamble)
	for _, n := range imports {
		b.WriteString(l.Import(n))
	}
	b.WriteString(l.open)
	for i, d := range definitions {
		if i > 0 {
			b.WriteString(l.separator)
		}
		b.WriteString(l.Definition(d))
	}
	return b.String() + l.close
}

// Import returns the line of one import, and nothing for a document.
func (l Language) Import(n int) string {
	if l.imports == "" {
		return ""
	}
	return fmt.Sprintf(l.imports, n)
}

// Definition returns the text of one.
func (l Language) Definition(d Definition) string {
	return fmt.Sprintf(l.definition, d.Number, d.Value)
}
