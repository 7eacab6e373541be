package object_test

import (
	"fmt"
	"strings"
	"testing"

	"lonca.dev/lonca/internal/git/object"
)

func FuzzParseBatchHeader(f *testing.F) {
	id := strings.Repeat("ab", 20)
	for _, line := range []string{
		id + " blob 12\n", id + " missing\n", id + " ofs-delta 1\n", id + " tree -1\n", "a b c",
	} {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, line string) {
		h, err := object.ParseBatchHeader(line)
		if err != nil {
			return
		}
		again, err := object.ParseBatchHeader(fmt.Sprintf("%s %s %d\n", h.ID, h.Type, h.Size))
		if err != nil || again != h || h.Size < 0 || h.Type.IsDelta() {
			t.Errorf("%q gives %+v, and then %+v: %v", line, h, again, err)
		}
	})
}
