package text

import (
	"regexp"
	"sync"
)

// Pattern returns a regular expression that is compiled when it is first used. A
// package's variables are made whenever a program starts, which for a hook is on every tool call.
func Pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}
