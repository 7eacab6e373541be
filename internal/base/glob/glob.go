// Package glob matches repository paths against the patterns of capabilities
// and settings. In a pattern * stays within one name and ** crosses
// directories; a pattern that names a directory covers all that is in it.
package glob

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Bounds on the backtracking that one pattern can cause: its wildcards, and what its braces expand to.
const (
	maxWildcards    = 8
	maxAlternatives = 64
)

// List is a set of patterns. An empty List matches nothing.
type List []string

// Clean returns pattern as people mean it: "./src/" is "src", and "." is "**". A blank one stays empty.
func Clean(pattern string) string {
	pattern = strings.TrimSpace(pattern)
	switch {
	case pattern == "":
		return ""
	case path.Clean(pattern) == ".":
		return "**"
	}
	return path.Clean(pattern)
}

// Validate returns an error naming the first pattern that is malformed or could never match.
func (l List) Validate() error {
	for _, pattern := range l {
		switch {
		case strings.HasPrefix(pattern, "!"):
			return fmt.Errorf(`%q excludes nothing: list what is included, or write \! for a name that starts with it`,
				pattern)
		case Clean(pattern) == "" || !doublestar.ValidatePattern(pattern):
			return fmt.Errorf("%q is not a valid pattern", pattern)
		case path.IsAbs(pattern) || slices.Contains(strings.Split(pattern, "/"), ".."):
			return fmt.Errorf("%q must be relative to the repository's root", pattern)
		case pattern != Clean(pattern):
			return fmt.Errorf("write %q as %q", pattern, Clean(pattern))
		case strings.Count(strings.ReplaceAll(pattern, "**", "*"), "*")+strings.Count(pattern, "{") > maxWildcards:
			return fmt.Errorf("%q has more than %d wildcards", pattern, maxWildcards)
		case alternatives(pattern) > maxAlternatives:
			return fmt.Errorf("the braces of %.80q make more than %d patterns: write it as several",
				pattern, maxAlternatives)
		}
	}
	return nil
}

// alternatives returns no fewer than the patterns that the braces of pattern
// expand to, or else some number above maxAlternatives.
func alternatives(pattern string) int {
	n := 1
	for _, group := range strings.Split(pattern, "{")[1:] {
		n = min(n*(strings.Count(group, ",")+1), maxAlternatives+1)
	}
	return n
}

// Size returns no less than the length of valid patterns with their braces written out.
func (l List) Size() int {
	size := 0
	for _, pattern := range l {
		size += len(pattern) * alternatives(pattern)
	}
	return size
}

// Match reports whether a pattern matches, or is spelled as, file or a directory above it.
func (l List) Match(file string) bool {
	return slices.ContainsFunc(l, func(pattern string) bool {
		if pattern == "**" {
			return true
		}
		for prefix := file; prefix != "." && prefix != "/"; prefix = path.Dir(prefix) {
			if pattern == prefix || doublestar.MatchUnvalidated(pattern, prefix) {
				return true
			}
		}
		return false
	})
}

// MatchFile reports whether a valid pattern matches file itself.
func MatchFile(pattern, file string) bool { return doublestar.MatchUnvalidated(pattern, file) }

// DenyList matches the way a deny list must: in any letter case and at any depth.
type DenyList struct {
	names   map[string]bool // patterns that are one literal name
	single  []guarded       // other patterns for one name
	several []guarded
}

// guarded is a pattern with some text that all its matches hold, which is far quicker to look for.
type guarded struct{ pattern, holds string }

func guard(pattern string) guarded {
	g := guarded{pattern: pattern}
	plain := pattern[:strings.IndexAny(pattern+`\`, `[{\`)]
	for _, run := range strings.FieldsFunc(plain, func(r rune) bool { return strings.ContainsRune("*?/", r) }) {
		if len(run) > len(g.holds) {
			g.holds = run
		}
	}
	return g
}

// NewDenyList prepares l for matching.
func NewDenyList(l List) DenyList {
	d := DenyList{names: make(map[string]bool)}
	for _, pattern := range l {
		pattern = fold(pattern)
		switch {
		case strings.Contains(pattern, "/"):
			d.several = append(d.several, guard("**/"+pattern))
		case strings.ContainsAny(pattern, `*?[{\`):
			d.single = append(d.single, guard(pattern))
		default:
			d.names[pattern] = true
		}
	}
	return d
}

// Match reports whether a pattern matches any run of names in file.
func (d DenyList) Match(file string) bool {
	file = fold(file)
	names := strings.Split(file, "/")
	return slices.ContainsFunc(names, func(name string) bool { return d.names[name] }) ||
		slices.ContainsFunc(d.single, func(g guarded) bool {
			return strings.Contains(file, g.holds) &&
				slices.ContainsFunc(names, func(name string) bool { return MatchFile(g.pattern, name) })
		}) ||
		slices.ContainsFunc(d.several, func(g guarded) bool {
			return strings.Contains(file, g.holds) && List{g.pattern}.Match(file)
		})
}

// fold goes through upper case for the letters, such as U+017F, that
// case-insensitive file systems take for ASCII ones.
func fold(name string) string { return strings.ToLower(strings.ToUpper(name)) }
