package toolcall

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"lonca.dev/lonca/internal/engine/outline"
	"lonca.dev/lonca/internal/engine/proposal"
	"lonca.dev/lonca/internal/oplog"
)

// An excerpt gives the leases that the whole file does.
func TestNeedsMatchTheWholeFile(t *testing.T) {
	outlines := outline.NewCache()
	defer outlines.Close()
	for _, lang := range []struct{ file, head, member, tail string }{
		{"a.go", "package a\n", "\n// F%[1]d does.\nfunc F%[1]d() int {\n\treturn %[2]d\n}\n", ""},
		{"a.py", "import os\n\nclass A:\n", "    def f%d(self):\n        return %d\n\n", "print(A)\n"},
		{"A.java", "class A {\n", "  int f%d(Type%[2]d a) {\n    return %[2]d;\n  }\n", "}\n"},
		{"a.json", "{\n", "  \"key%d\": [\"some value or other\", %d],\n", "  \"last\": 0\n}\n"},
		{"a.md", "# Title\n", "\n## Section %d\n\nSome text, and then %d.\n", ""},
	} {
		t.Run(lang.file, func(t *testing.T) {
			const size = 120
			var members []string
			for i := range size {
				members = append(members, fmt.Sprintf(lang.member, i, 0))
			}
			before := []byte(lang.head + strings.Join(members, "") + lang.tail)
			excerpted := 0
			rapid.Check(t, func(t *rapid.T) {
				at := rapid.IntRange(0, size).Draw(t, "at")
				var added []string
				for _, n := range rapid.SliceOfN(rapid.OneOf(rapid.Just(at), rapid.IntRange(0, 2*size)),
					0, 2).Draw(t, "names") {
					added = append(added, fmt.Sprintf(lang.member, n, 1))
				}
				edited := slices.Replace(slices.Clone(members),
					at, min(size, at+rapid.IntRange(0, 2).Draw(t, "removed")), added...)
				after := []byte(lang.head + strings.Join(edited, "") + lang.tail)
				if _, _, ok := excerpts(outlines, lang.file, before, after); ok {
					excerpted++
				}
				got := must(Needs(outlines, oplog.Path(lang.file), before, after))
				want := must(proposal.Edit(outlines, lang.file, before, after)).Needs()
				if !slices.Equal(got, want) {
					t.Fatalf("got %q, want %q", got, want)
				}
			})
			if excerpted == 0 {
				t.Error("no excerpt was ever enough")
			}
		})
	}
}
