package symbols_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"lonca.dev/lonca/internal/engine/merge"
	"lonca.dev/lonca/internal/engine/symbols"
	files "lonca.dev/lonca/internal/engine/symbols/sample"
	"lonca.dev/lonca/internal/engine/symbols/syntax"
)

// reread fails unless Reread declines or agrees with a fresh parse. It
// returns its outline, and the bytes that it parsed.
func reread(t *testing.T, file string, earlier *symbols.Unit, src []byte) (root *symbols.Unit, parsed int) {
	t.Helper()
	counting := func(g syntax.Grammar, text []byte) (syntax.Flat, error) {
		parsed += len(text)
		return syntax.Parse(g, text)
	}
	root = symbols.Reread(counting, file, src, earlier, merge.Patches(earlier.Text, src))
	if root == nil {
		return nil, parsed
	}
	if fresh, err := symbols.Parse(file, src); !reflect.DeepEqual(root, fresh) {
		t.Fatalf("%s: reread as\n%s\nand parsed (%v) as\n%s\nfor\n%s\nafter\n%s",
			file, listing(root), err, listing(fresh), src, earlier.Text)
	}
	return root, parsed
}

func listing(root *symbols.Unit) (lines string) {
	if root == nil {
		return ""
	}
	for u := range root.All() {
		lines += fmt.Sprintf("%d-%d %s\n", u.Line, u.EndLine, u.Name)
	}
	return fmt.Sprintf("%swith %d flaws", lines, root.Flaws)
}

func numbered(n int) []files.Definition {
	definitions := make([]files.Definition, n)
	for i := range definitions {
		definitions[i].Number = i
	}
	return definitions
}

func TestRereadParsesOnlyWhatIsNearTheEdits(t *testing.T) {
	for _, lang := range files.Languages {
		if symbols.Family(lang.File) == "" {
			continue
		}
		for form, save := range map[string]func(string) string{
			"plain":        func(s string) string { return s },
			"with Windows": func(s string) string { return "\ufeff" + strings.ReplaceAll(s, "\n", "\r\n") },
		} {
			definitions := numbered(200)
			earlier := parse(t, lang.File, []byte(save(lang.Write([]int{1, 2}, definitions))))
			definitions[50].Value = 7
			definitions = slices.Delete(definitions, 100, 102)
			definitions = append(definitions, files.Definition{Number: 20}) // which renames one that is far away
			src := []byte(save(lang.Write([]int{1, 2, 3}, definitions)))
			if root, parsed := reread(t, lang.File, earlier, src); root == nil || parsed > len(src)/10 {
				t.Errorf("%s, %s: parsed %d of %d bytes, with a result: %t",
					lang.File, form, parsed, len(src), root != nil)
			}
		}
	}
}

// expectRereadable fails if src is parsed whole once it has an addition, or is read wrongly after random edits.
func expectRereadable(t *testing.T, file, src, addition string) {
	t.Helper()
	earlier := parse(t, file, []byte(src))
	if root, _ := reread(t, file, earlier, []byte(src+addition)); root == nil {
		t.Error("it was parsed whole")
	}
	walkOn(t, rand.New(rand.NewPCG(1, 2)), file, earlier, 500)
}

func TestRereadTakesAFileWithBlockComments(t *testing.T) {
	const comment = "/* A /* nested */ comment. */\n"
	src := "/*!\nThe crate.\n*/\n"
	for i := range 20 {
		src += fmt.Sprintf("%sfn f%d() { /* None. */ }\n", comment, i)
	}
	expectRereadable(t, "a.rs", src, "fn g() {}\n")
}

func TestRereadTakesAStringThatBeginsLikeAComment(t *testing.T) {
	var src string
	for i := range 20 {
		src += fmt.Sprintf("fn f%d() { ignore(\"/*\\n!/dir\"); }\n", i)
	}
	expectRereadable(t, "a.rs", src, "fn g() { ignore(\"*/\"); }\n")
}

// The grammar has two readings of each of these until it sees the next token.
func TestRereadTakesPythonWhoseFunctionsEndInDoubt(t *testing.T) {
	var src string
	for i := range 20 {
		src += fmt.Sprintf("def f%d(a):\n    b, c = a\n    return [b]\n@a\ndef g%[1]d():\n    a = (b, c)\n", i)
		src += fmt.Sprintf("x%d = 1\n", i)
	}
	expectRereadable(t, "a.py", src, "y = 2\n")
}

func TestRereadSeesALineThatIsOnlyABackslash(t *testing.T) {
	file := func(line string) []byte {
		return []byte("a = 1\nb = 2\nc = 3\nd = 4\ndef f():\n    for n in a:\n        assert n\n\n\n\\\n" + line +
			"def g():\n    pass\n" + strings.Repeat("def h():\n    pass\n", 20))
	}
	reread(t, "a.py", parse(t, "a.py", file("")), file("    for e in a:\n"))
}

func TestRereadSeesACommentThatReachesOverWhatItLeftOut(t *testing.T) {
	file := func(first, middle, last string) []byte {
		src := first + "\n"
		for i := range 40 {
			src += fmt.Sprintf("int v%d;\n", i)
			if i == 20 {
				src += middle + "\n"
			}
		}
		return []byte(src + last + "\n")
	}
	const opens, closes = "int a = b /* c;", `char *z = "*/";`
	reread(t, "a.c", parse(t, "a.c", file("int a;", closes, "int y;")), file(opens, closes, "int y;"))
	reread(t, "a.c", parse(t, "a.c", file("int a;", opens, "int y;")), file("int a;", opens, closes))
}

// farReaching is what changes how a grammar reads the text after it.
var farReaching = []string{
	"/*", "*/", "//", "#", `"`, `"""`, "'", "`", "{", "}", "(", ")", "[", "]", ",", ";", ":", "\\", "\n", "    ", "\t",
	"end", "do", "<<A", "A", "=begin", "=end", "__END__", "?>", "<?php", "#if A", "#else",
	"#endif", "@a", "#[a]", "<a>",
	"</a>", `R"(`, `r#"`, `$"`, "iota", "else", "=", "=>", "class A", "namespace A;", "case a",
	"async", "print", "match", "type", "a, b",
}

// disturb returns src with a line moved, copied or dropped, or with something put into one.
func disturb(random *rand.Rand, src []byte) []byte {
	lines := merge.SplitLines(src)
	i := random.IntN(len(lines))
	other := lines[random.IntN(len(lines))]
	token := []byte(farReaching[random.IntN(len(farReaching))])
	switch random.IntN(6) {
	case 0:
		lines = slices.Delete(lines, i, min(len(lines)-1, i+random.IntN(5)))
	case 1:
		lines = slices.Insert(lines, i, other)
	case 2:
		lines[i] = other
	case 3:
		lines = slices.Insert(lines, i, append(token, '\n'))
	case 4:
		lines[i] = slices.Concat(bytes.TrimRight(lines[i], "\n"), []byte(" "), token, []byte("\n"))
	default:
		lines[i] = slices.Insert(slices.Clone(lines[i]), random.IntN(len(lines[i])), token...)
	}
	return slices.Concat(lines...)
}

// walkOn disturbs a file again and again, going on from each version that was reread, and returns how many were.
func walkOn(t *testing.T, random *rand.Rand, file string, earlier *symbols.Unit, steps int) (count int) {
	for range steps {
		src := disturb(random, earlier.Text)
		if random.IntN(2) == 0 {
			src = disturb(random, src)
		}
		if root, _ := reread(t, file, earlier, src); root != nil {
			earlier = root
			count++
		}
	}
	return count
}

func TestRereadAgreesWithAFreshParse(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, lang := range files.Languages {
		if symbols.Family(lang.File) == "" {
			continue
		}
		earlier := parse(t, lang.File, []byte(lang.Write([]int{1, 2, 3, 4}, numbered(16))))
		if walkOn(t, random, lang.File, earlier, 150) == 0 {
			t.Errorf("%s was never reread", lang.File)
		}
	}
	for _, s := range samples(t) {
		walkOn(t, random, s.file, parse(t, s.file, s.src), 50)
	}
}

func FuzzReread(f *testing.F) {
	var all []sample
	for _, lang := range files.Languages {
		all = append(all, sample{file: lang.File, src: []byte(lang.Write([]int{1, 2, 3, 4}, numbered(12)))})
	}
	all = slices.DeleteFunc(append(all, samples(f)...), func(s sample) bool { return symbols.Family(s.file) == "" })
	f.Add(uint64(0))
	f.Fuzz(func(t *testing.T, seed uint64) {
		random := rand.New(rand.NewPCG(seed, 0))
		s := all[random.IntN(len(all))]
		walkOn(t, random, s.file, parse(t, s.file, s.src), 100)
	})
}
