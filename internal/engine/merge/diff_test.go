package merge_test

import (
	"bytes"
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"lonca.dev/lonca/internal/engine/merge"
)

func TestDiffTurnsOneVersionIntoTheOther(t *testing.T) {
	line := rapid.SampledFrom(merge.SplitLines([]byte("a\nb\nc\nd\n")))
	rapid.Check(t, func(t *rapid.T) {
		size := rapid.SampledFrom([]int{0, 0, 0, 0, 5, 20, 1500}).Draw(t, "size")
		before := rapid.SliceOfN(line, size, size+8).Draw(t, "before")
		after := rapid.SliceOfN(line, size/2, size+8).Draw(t, "after")
		patched := slices.Clone(before)
		for _, h := range slices.Backward(merge.Diff(before, after)) {
			patched = slices.Replace(patched, h.OldFrom, h.OldTo, after[h.NewFrom:h.NewTo]...)
		}
		if !slices.EqualFunc(patched, after, bytes.Equal) {
			t.Fatalf("patched to %q", patched)
		}
	})
}

func TestNetLinesAreWhatCountingEveryLineGives(t *testing.T) {
	text := rapid.SliceOfBytesMatching(`[ab\n]{0,60}`)
	rapid.Check(t, func(t *rapid.T) {
		before := text.Draw(t, "before")
		after := text.Draw(t, "after")
		want := make(map[string]int)
		for line := range bytes.Lines(before) {
			want[string(line)]--
		}
		for line := range bytes.Lines(after) {
			want[string(line)]++
		}
		maps.DeleteFunc(want, func(_ string, n int) bool { return n == 0 })
		if got := merge.NetLines(before, after); !maps.Equal(got, want) {
			t.Fatalf("got %#v, want %#v", got, want)
		}
	})
}
