package merge_test

import (
	"bytes"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"pgregory.net/rapid"

	"lonca.dev/lonca/internal/engine/merge"
	"lonca.dev/lonca/internal/engine/symbols"
	"lonca.dev/lonca/internal/engine/symbols/sample"
)

type fataler interface {
	Fatalf(format string, args ...any)
}

func unshared(string) bool { return false }

func swapped(t merge.Texts) merge.Texts { return merge.Texts{t[0], t[2], t[1]} }

// inQueue merges as the queue does, in both orders, and checks the result.
func inQueue(t fataler, file string, texts merge.Texts, shared func(string) bool) ([]byte, []merge.Conflict) {
	var v merge.Outlines
	for i, text := range texts {
		var err error
		if v[i], err = symbols.Parse(file, text); err != nil {
			t.Fatalf("%v:\n%s", err, text)
		}
	}
	merged, conflicts := merge.File(file, v, shared)
	if other, _ := merge.File(file, merge.Outlines{v[0], v[2], v[1]}, shared); !bytes.Equal(merged, other) {
		t.Fatalf("the order matters:\n%s\n---\n%s", merged, other)
	}
	if len(conflicts) == 0 {
		if err := merge.Account(texts, merged); err != nil {
			t.Fatalf("%v:\n%s", err, merged)
		}
	}
	return merged, conflicts
}

func locally(file string, texts merge.Texts) ([]byte, bool) {
	parse := func(text []byte) (*symbols.Unit, error) { return symbols.Parse(file, text) }
	return merge.Local(file, texts, parse, merge.Markers{Size: 7})
}

// savings are the ways that people's editors leave a file.
var savings = []func(string) string{
	func(s string) string { return s },
	func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") },
	func(s string) string { return "\ufeff" + s },
	func(s string) string { return strings.TrimSuffix(s, "\n") },
}

// plan is what two sides do to a file: who edits or deletes each definition, and what each adds.
type plan struct {
	editors, deleters []int
	// inserts holds, for each side, the definitions after which it adds one.
	inserts, imports [3][]int
}

func drawPlan(t *rapid.T) plan {
	var p plan
	p.editors = rapid.SliceOfN(rapid.IntRange(0, 2), 1, 5).Draw(t, "editors")
	for i, editor := range p.editors {
		p.deleters = append(p.deleters, 0)
		if i > 0 && editor == 0 {
			p.deleters[i] = rapid.IntRange(0, 2).Draw(t, "deleter")
		}
	}
	for side := 1; side <= 2; side++ {
		p.inserts[side] = rapid.SliceOfNDistinct(rapid.IntRange(-1, len(p.editors)-1),
			0, 2, rapid.ID).Draw(t, "inserts")
		p.imports[side] = rapid.SliceOfNDistinct(rapid.IntRange(1, 4), 0, 2, rapid.ID).Draw(t, "imports")
	}
	return p
}

// after returns the imports and definitions once the given sides have done their parts.
func (p plan) after(sides ...int) (imports []int, definitions []sample.Definition) {
	imports = []int{0}
	for i := -1; i < len(p.editors); i++ {
		if i >= 0 && !slices.Contains(sides, p.deleters[i]) {
			d := sample.Definition{Number: 10 + i, Value: 1000 + i}
			if slices.Contains(sides, p.editors[i]) {
				d.Value += 1000
			}
			definitions = append(definitions, d)
		}
		for _, side := range sides {
			if slices.Contains(p.inserts[side], i) {
				definitions = append(definitions,
					sample.Definition{Number: 100*side + i + 1, Value: 5000 + 100*side + i})
			}
			imports = append(imports, p.imports[side]...)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(imports))), definitions
}

func TestDisjointEditsMergeInEitherOrder(t *testing.T) {
	for _, lang := range sample.Languages {
		t.Run(lang.File, rapid.MakeCheck(func(t *rapid.T) {
			p := drawPlan(t)
			save := savings[rapid.IntRange(0, len(savings)-1).Draw(t, "saved")]
			write := func(sides ...int) []byte { return []byte(save(lang.Write(p.after(sides...)))) }
			texts := merge.Texts{write(), write(1), write(2)}
			want := write(1, 2)
			merged, conflicts := inQueue(t, lang.File, texts, unshared)
			local, clean := locally(lang.File, texts)
			if len(conflicts) > 0 || !clean {
				t.Fatalf("conflicts %v in %q; locally:\n%s", conflicts, texts, local)
			}
			// Where both sides add at one spot, the order may differ from the plan's. Nothing else may.
			if !bytes.Equal(slices.Sorted(slices.Values(merged)), slices.Sorted(slices.Values(want))) {
				t.Fatalf("merged %q\nto   %q\nwant %q", texts, merged, want)
			}
			_, definitions := p.after(1, 2)
			for _, d := range definitions {
				text := []byte(lang.Definition(d))
				for _, result := range [][]byte{merged, local} {
					if n := bytes.Count(bytes.ReplaceAll(result, []byte("\r"), nil), text); n != 1 {
						t.Fatalf("%q is there %d times:\n%s", text, n, result)
					}
				}
			}
		}))
	}
}

// TestCases runs testdata/*.txtar. Each case is a base, ours and theirs, and
// then "merged", or else "conflicts" for the queue and "local" for the driver.
func TestCases(t *testing.T) {
	archives, _ := filepath.Glob("testdata/*.txtar") // the pattern is well formed
	for _, name := range archives {
		archive, err := txtar.ParseFile(name)
		if err != nil {
			t.Fatal(err)
		}
		files := archive.Files
		for len(files) > 0 {
			n := 4
			if files[3].Name == "conflicts" {
				n = 5
			}
			t.Run(files[0].Name, func(t *testing.T) { runCase(t, files[:n]) })
			files = files[n:]
		}
	}
}

func runCase(t *testing.T, files []txtar.File) {
	file, _, _ := strings.Cut(files[0].Name, ":")
	for _, save := range savings[:2] {
		saved := func(i int) []byte { return []byte(save(string(files[i].Data))) }
		texts := merge.Texts{saved(0), saved(1), saved(2)}
		want := saved(len(files) - 1)
		merged, conflicts := inQueue(t, file, texts, unshared)
		var names []string
		for _, c := range conflicts {
			names = append(names, c.Name+"\n")
		}
		if files[3].Name == "merged" && !bytes.Equal(merged, want) {
			t.Fatalf("conflicts in %q, and merged to\n%s", names, merged)
		}
		if got := strings.Join(slices.Compact(slices.Sorted(slices.Values(names))),
			""); files[3].Name == "conflicts" && got != string(files[3].Data) {
			t.Fatalf("conflicts in\n%s", got)
		}
		// Markers have a prefix in the archive, so that tools do not take it for a conflict.
		want = bytes.ReplaceAll(want, []byte("marker "), nil)
		local, clean := locally(file, texts)
		if !bytes.Equal(local, want) || clean == bytes.Contains(want, []byte("<<<<<<<")) {
			t.Fatalf("locally, clean is %v:\n%s", clean, local)
		}
		if _, also := locally(file, swapped(texts)); also != clean {
			t.Fatalf("locally, the order matters")
		}
	}
}

func TestSharedSymbolsJoinByLine(t *testing.T) {
	const src = "package a\n\nfunc F() {\n\ta()\n\tb()\n\tc()\n}\n"
	edit := func(pairs ...string) []byte { return []byte(strings.NewReplacer(pairs...).Replace(src)) }
	shared := func(name string) bool { return name == "F" }
	merged, _ := inQueue(t, "a.go", merge.Texts{edit(), edit("a()", "x()"), edit("c()", "y()")}, shared)
	if !bytes.Equal(merged, edit("a()", "x()", "c()", "y()")) {
		t.Errorf("merged to %q", merged)
	}
	if _, conflicts := inQueue(t, "a.go", merge.Texts{edit(), edit("a()", "x()"), edit("a()", "y()")},
		shared); len(conflicts) == 0 {
		t.Error("joined two edits of one line")
	}
}

func TestBytesThatAreNotUTF8Survive(t *testing.T) {
	const src = "# caf\xe9\ndef a():\n    return 1\ndef b():\n    return 2  # \xff"
	edit := func(pairs ...string) []byte { return []byte(strings.NewReplacer(pairs...).Replace(src)) }
	merged, _ := inQueue(t, "a.py", merge.Texts{edit(), edit("1", "10"), edit("2", "20")}, unshared)
	if !bytes.Equal(merged, edit("1", "10", "2", "20")) {
		t.Errorf("merged to %q", merged)
	}
}

func TestAccount(t *testing.T) {
	texts := merge.Texts{[]byte("k\nl\na\nb\n"), []byte("k\nl\na\nx\n"), []byte("k\nl\na\nb\ny\n")}
	for merged, right := range map[string]bool{
		"k l a x y":   true,
		"k l a y x":   true,
		"k l a x":     false,
		"k l a b x y": false,
		"k l a x y z": false,
		"k l a x x y": false,
		"k a x y":     false,
		"l k a x y":   false,
	} {
		if err := merge.Account(texts, []byte(strings.ReplaceAll(merged, " ", "\n"))); (err == nil) != right {
			t.Errorf("%s: %v", merged, err)
		}
	}
	texts = merge.Texts{[]byte("use {a}"), []byte("use {a, b}"), []byte("use {a, c}")}
	for merged, right := range map[string]bool{
		"use {a, b, c}":    true,
		"use {a, b}":       false,
		"use {b, c}":       false,
		"use {a, b, c, d}": false,
		"use {a, b, c, c}": false,
	} {
		if err := merge.Account(texts, []byte(merged)); (err == nil) != right {
			t.Errorf("%s: %v", merged, err)
		}
	}
}

// BenchmarkMerge parses three versions and merges them. The cost for each byte should not grow with the size.
func BenchmarkMerge(b *testing.B) {
	lang := sample.Languages[0]
	for _, size := range []int{200 << 10, 2 << 20} {
		definitions := make([]sample.Definition, size/len(lang.Definition(sample.Definition{Number: 10_000})))
		for i := range definitions {
			definitions[i].Number = i + 2
		}
		write := func(added ...sample.Definition) []byte {
			return []byte(lang.Write(nil, slices.Concat(definitions, added)))
		}
		texts := merge.Texts{write(), write(sample.Definition{Number: 0}), write(sample.Definition{Number: 1})}
		b.Run(fmt.Sprintf("%dKB", size>>10), func(b *testing.B) {
			b.SetBytes(int64(len(texts[0])))
			b.ReportAllocs()
			for b.Loop() {
				if _, clean := locally(lang.File, texts); !clean {
					b.Fatal("conflict")
				}
			}
		})
	}
}
