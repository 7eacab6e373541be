package symbols

import (
	"regexp"
	"regexp/syntax"
	"strings"
	"sync"
)

// pattern is compiled when it is first used, to keep the start of every command short.
type pattern func() *expression

// expression is a regular one. Go's matcher reads a few megabytes a second, so it is
// given only text that a screen has passed.
type expression struct {
	*regexp.Regexp
	screen *screen
}

func anyOf(alternatives ...string) pattern {
	return sync.OnceValue(func() *expression {
		source := "(?m)" + strings.Join(alternatives, "|")
		parsed, _ := syntax.Parse(source, syntax.Perl) // MustCompile reports the error
		return &expression{regexp.MustCompile(source), newScreen(parsed)}
	})
}

// find returns the first n matches in text with their groups, or all if n is negative. A nil pattern has none.
func (p pattern) find(text []byte, n int) [][][]byte {
	if p == nil || !p().screen.passes(text) {
		return nil
	}
	return p().FindAllSubmatch(text, n)
}

func (p pattern) count(text []byte) int {
	if p == nil || !p().screen.passes(text) {
		return 0
	}
	return len(p().FindAllIndex(text, -1))
}

func (p pattern) matches(text []byte) bool {
	return p != nil && p().screen.passes(text) && p().Match(text)
}
