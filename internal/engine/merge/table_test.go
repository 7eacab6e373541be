package merge_test

import (
	"bytes"
	"regexp"
	"strings"
	"testing"

	"lonca.dev/lonca/internal/engine/merge"
)

// choice marks where the versions of a file differ: «base¦ours¦theirs», and ¦merged if that is not plain.
var choice = regexp.MustCompile(`(?s)«(.*?)»`)

// expand returns the three versions of a marked text, and their merge.
func expand(marked string, save func(string) string) (texts merge.Texts, want []byte) {
	version := func(n int) []byte {
		return []byte(save(choice.ReplaceAllStringFunc(marked, func(s string) string {
			parts := strings.Split(strings.Trim(s, "«»"), "¦")
			switch {
			case n < len(parts):
				return parts[n]
			case parts[1] == parts[0]:
				return parts[2]
			case parts[2] == parts[0]:
				return parts[1]
			}
			return parts[1] + parts[2]
		})))
	}
	return merge.Texts{version(0), version(1), version(2)}, version(3)
}

// mustMerge holds each file, named by the start of its key, to the merge that its marks give, however it is saved.
func mustMerge(t *testing.T, cases map[string]string) {
	t.Helper()
	for name, marked := range cases {
		t.Run(name, func(t *testing.T) {
			file, _, _ := strings.Cut(name, " ")
			for _, save := range savings {
				texts, want := expand(marked, save)
				if got, _ := merged(t, file, texts); !bytes.Equal(got, want) {
					t.Fatalf("merged to\n%s\nthat is %q", got, got)
				}
			}
		})
	}
}

func mustConflict(t *testing.T, cases map[string]string) {
	t.Helper()
	for name, marked := range cases {
		t.Run(name, func(t *testing.T) {
			file, _, _ := strings.Cut(name, " ")
			for _, save := range savings {
				texts, _ := expand(marked, save)
				if got, clean := merged(t, file, texts); clean {
					t.Fatalf("merged to\n%s", got)
				}
			}
		})
	}
}
