package proposal

import (
	"regexp"
	"sync"
)

// joiner has no width, and no forge reads past it.
const joiner = "\u2060"

// triggers matches, as its two ends, what a forge would act on in a title, a description or a commit's message.
var triggers = sync.OnceValue(func() []*regexp.Regexp {
	return []*regexp.Regexp{
		regexp.MustCompile(`(@)([\pL\pN_])`), // a mention, or a command to a bot
		// A reference, which a keyword before it would close.
		regexp.MustCompile(`([#!]|(?i:\bGH-)|\b[A-Z]\w+-)(\d)`),
		regexp.MustCompile(`(:)(//)`),                                          // the same, as a URL
		regexp.MustCompile(`(?m)^([\s\pZ]*)(/)`),                               // a quick action
		regexp.MustCompile(`(?i)(\[|\*)([\w -]*?(?:skip|no[ _-]?ci)|ci[ _-])`), // [skip ci] and its kin
		regexp.MustCompile(`(?i)^([\s\pZ]*[\[(]?[dw])(raft|ip)\b`),             // a title that makes a draft
	}
})

// Inert returns s so that it reads the same, and a forge takes nothing in it for a mention, a reference or a command.
// Commits are made of its result, so what it does to a text must not change.
func Inert(s string) string {
	for _, trigger := range triggers() {
		s = trigger.ReplaceAllString(s, "${1}"+joiner+"${2}")
	}
	return s
}
