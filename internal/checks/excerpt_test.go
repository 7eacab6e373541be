package checks

import (
	"strings"
	"testing"
)

func TestAnExcerptShowsTheFailureAndTheEnd(t *testing.T) {
	noise := strings.Repeat("Error: this is expected\n", 100)
	failure := "--- FAIL: TestTotal (0.00s)\n    cart_test.go:9: got 1, want 2\n"
	for name, c := range map[string]struct{ output, want string }{
		"short":         {failure + "done", failure + "done"},
		"no failure":    {noise + "done", "[...]\nError"},
		"amid noise":    {noise + failure + noise + "done", "[...]\n" + failure},
		"many failures": {strings.Repeat(failure+noise, 20) + "done", failure},
		"near the end":  {noise + failure + strings.Repeat("more\n", 29) + "done", failure + "more\n"},
	} {
		got := Excerpt(c.output)
		if !strings.Contains(got, c.want) || !strings.HasSuffix(got, "done") ||
			strings.Count(got, "\n") >= excerptLines || Excerpt(got) != got {
			t.Errorf("%s:\n%s", name, got)
		}
	}
}
