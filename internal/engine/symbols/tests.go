package symbols

import (
	"bytes"
	"slices"
	"strings"
)

// testStyle is how a language's usual frameworks mark tests.
type testStyle struct {
	// A function is a test if one of marks comes before its name, or if its
	// path holds one of files and its name begins with one of prefixes.
	marks, files, prefixes []string
	// skips turn a test off, and focuses all the others.
	skips, focuses []string
}

// IsTest reports whether u, in the given file, is a test.
func IsTest(file string, u *Unit) bool {
	if u.Is(Test) || u.Signature == "" {
		return u.Is(Test)
	}
	style := testsOf(file)
	return slices.ContainsFunc(style.marks, func(mark string) bool {
		return bytes.Contains(u.Head[:u.intro], []byte(mark))
	}) ||
		slices.ContainsFunc(style.files, func(part string) bool { return strings.Contains(file, part) }) &&
			slices.ContainsFunc(style.prefixes, func(prefix string) bool { return strings.HasPrefix(u.Ident, prefix) })
}

// Skips counts the marks in u's own text that turn tests off.
func Skips(file string, u *Unit) int { return countMarks(u, testsOf(file).skips) }

// Focuses counts the marks in u's own text that turn all other tests off.
func Focuses(file string, u *Unit) int { return countMarks(u, testsOf(file).focuses) }

func testsOf(file string) testStyle {
	if l := languageOf(file); l != nil {
		return l.tests
	}
	return testStyle{}
}

func countMarks(u *Unit, marks []string) int {
	count := 0
	for _, mark := range marks {
		for at := 0; ; count++ {
			at = indexWord(u.Head, mark, at)
			if at < 0 {
				break
			}
			at += len(mark)
		}
	}
	return count
}

// indexWord returns the next place from at where text has mark, not as the
// end of a longer word nor, if mark is one lower-case word, as the start of one.
func indexWord(text []byte, mark string, at int) int {
	for ; ; at++ {
		i := bytes.Index(text[at:], []byte(mark))
		if i < 0 {
			return -1
		}
		at += i
		joinedBefore := at > 0 && isWordByte(mark[0]) && isWordByte(text[at-1])
		joinedAfter := strings.Trim(mark, "abcdefghijklmnopqrstuvwxyz") == "" && wordEnd(text, at) > at+len(mark)
		if !joinedBefore && !joinedAfter {
			return at
		}
	}
}
