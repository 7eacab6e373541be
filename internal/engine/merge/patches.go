package merge

import (
	"bytes"
	"maps"

	"lonca.dev/lonca/internal/engine/symbols"
)

// Patches returns the runs of whole lines that turn before into after, in order. It only compares the lines that both
// begin and end with, so one edit to a large file costs little.
func Patches(before, after []byte) []symbols.Patch {
	start, old, now := Differing(before, after)
	oldLines := SplitLines(old)
	newLines := SplitLines(now)
	oldAt := offsetsOf(start, oldLines)
	newAt := offsetsOf(start, newLines)
	var patches []symbols.Patch
	for _, h := range Diff(oldLines, newLines) {
		patches = append(patches, symbols.Patch{
			OldFrom: oldAt[h.OldFrom], OldTo: oldAt[h.OldTo], NewFrom: newAt[h.NewFrom], NewTo: newAt[h.NewTo],
		})
	}
	return patches
}

// offsetsOf returns where each of the lines begins, and then where the last ends.
func offsetsOf(start int, lines [][]byte) []int {
	offsets := append(make([]int, 0, len(lines)+1), start)
	for i, line := range lines {
		offsets = append(offsets, offsets[i]+len(line))
	}
	return offsets
}

// Differing returns two texts without the lines that both begin and end with, and where the rest start.
func Differing(a, b []byte) (start int, ofA, ofB []byte) {
	start = bytes.LastIndexByte(a[:commonPrefix(a, b)], '\n') + 1
	a = a[start:]
	b = b[start:]
	_, shared, _ := bytes.Cut(a[len(a)-commonSuffix(a, b):], newline)
	return start, a[:len(a)-len(shared)], b[:len(b)-len(shared)]
}

// NetLines returns the lines that two texts have in different numbers, with how many more copies the second has.
// Wherever the texts run alike, it only compares them.
func NetLines(before, after []byte) map[string]int {
	net := make(map[string]int)
	take := func(text *[]byte, by int) {
		line := firstLine(*text)
		*text = (*text)[len(line):]
		net[string(line)] += by
	}
	for len(before) > 0 || len(after) > 0 {
		alike := bytes.LastIndexByte(before[:commonPrefix(before, after)], '\n') + 1
		before = before[alike:]
		after = after[alike:]
		// The side that meets lines which the other has passed is behind, and catches up.
		left := len(before) + len(after)
		for len(before) > 0 && net[string(firstLine(before))] > 0 {
			take(&before, -1)
		}
		for len(after) > 0 && net[string(firstLine(after))] < 0 {
			take(&after, 1)
		}
		if left == len(before)+len(after) {
			take(&before, -1)
			take(&after, 1)
		}
	}
	maps.DeleteFunc(net, func(line string, n int) bool { return n == 0 || line == "" })
	return net
}

func firstLine(text []byte) []byte {
	if i := bytes.IndexByte(text, '\n'); i >= 0 {
		return text[:i+1]
	}
	return text
}

// stride is how many bytes are compared at a time, which is many times faster than one by one.
const stride = 256

func commonPrefix(a, b []byte) int {
	most := min(len(a), len(b))
	n := 0
	for n+stride <= most && bytes.Equal(a[n:n+stride], b[n:n+stride]) {
		n += stride
	}
	for n < most && a[n] == b[n] {
		n++
	}
	return n
}

func commonSuffix(a, b []byte) int {
	most := min(len(a), len(b))
	n := 0
	for n+stride <= most && bytes.Equal(a[len(a)-n-stride:len(a)-n], b[len(b)-n-stride:len(b)-n]) {
		n += stride
	}
	for n < most && a[len(a)-1-n] == b[len(b)-1-n] {
		n++
	}
	return n
}
