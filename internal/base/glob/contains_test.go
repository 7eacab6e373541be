package glob_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"lonca.dev/lonca/internal/base/glob"
)

func TestContains(t *testing.T) {
	for pair, want := range map[string]bool{
		"** src/**":                     true,
		"src src/**":                    true,
		"src/** src":                    true,
		"src/** src/a/*.go":             true,
		"src/**/*.go src/a/b/*_test.go": true,
		"**/*.go src/**/*.go":           true,
		"{a,b}/** a/x":                  true,
		"a,b {a,b}/x":                   true,
		"src/*.go src/cart.go":          true,
		"src/* src/**":                  true,
		"src/** **":                     false,
		"src srcs":                      false,
		"src/*.go src/*":                false,
		"src/*.go src/**/*.go":          false,
		"a {a,b}":                       false,
		"src/?.go src/*.go":             false,
		"src/*/x src/**/x":              false,
	} {
		outer, inner, _ := strings.Cut(pair, " ")
		list := glob.List{outer}
		if outer == "a,b" {
			list = strings.Split(outer, ",")
		}
		if got := list.Contains(inner); got != want {
			t.Errorf("that %s contains %s is %v", outer, inner, got)
		}
	}
}

func TestWhatIsContainedMatchesNothingMore(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	path := func(names ...string) string {
		parts := make([]string, 1+random.IntN(3))
		for i := range parts {
			parts[i] = names[random.IntN(len(names))]
		}
		return strings.Join(parts, "/")
	}
	patterns := []string{"a", "b", "*", "**", "a*", "*b", "?", "[ab]", "{a,b/a}", "a*b"}
	for range 5000 {
		outer := glob.List{path(patterns...)}
		inner := path(patterns...)
		for i := 0; i < 30 && outer.Contains(inner); i++ {
			// The last name is a file's, which no pattern here takes for a directory.
			if file := path("a", "b", "ab", "c") + "/f"; (glob.List{inner}).Match(file) && !outer.Match(file) {
				t.Fatalf("%s is said to contain %s, and lacks %s", outer, inner, file)
			}
		}
	}
}
