package patch

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// TestUnifiedLeadsFromOneVersionToTheOther applies each diff strictly by its headings.
func TestUnifiedLeadsFromOneVersionToTheOther(t *testing.T) {
	version := rapid.Custom(func(t *rapid.T) string {
		lines := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "a", "a", "a", "b", "+", "\tc", ""}),
			0, 40).Draw(t, "lines")
		return strings.Join(lines, "\n")
	})
	rapid.Check(t, func(t *rapid.T) {
		before := version.Draw(t, "before")
		after := version.Draw(t, "after")
		old := strings.SplitAfter(before, "\n")
		diff := Unified([]byte(before), []byte(after))
		var made []string
		at := 0
		for i, line := range diff {
			body := line[1:] + "\n"
			if i+1 < len(diff) && diff[i+1][0] == '\\' {
				body = line[1:]
			}
			var from, count, newFrom, newCount int
			if _, err := fmt.Sscanf(line, "@@ -%d,%d +%d,%d @@", &from, &count, &newFrom, &newCount); err == nil {
				from -= min(count, 1)
				made = append(made, old[at:from]...)
				at = from
				if len(made) != newFrom-min(newCount, 1) {
					t.Fatalf("%s comes after %d new lines", line, len(made))
				}
			}
			if line[0] == ' ' || line[0] == '-' {
				at++
				if old[at-1] != body {
					t.Fatalf("line %d is %q, not %q", at, old[at-1], body)
				}
			}
			if line[0] == ' ' || line[0] == '+' {
				made = append(made, body)
			}
		}
		if got := strings.Join(append(made, old[at:]...), ""); got != after {
			t.Fatalf("got %q from\n%s", got, strings.Join(diff, "\n"))
		}
	})
}
