package glob

import (
	"path"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// gitPattern spells Git's patterns for doublestar, to which braces are special and named classes unknown.
var gitPattern = strings.NewReplacer(`\\`, `\\`, `\{`, `\{`, `\}`, `\}`, "{", `\{`, "}", `\}`,
	"[:digit:]", "0-9", "[:lower:]", "a-z", "[:upper:]", "A-Z", "[:alpha:]", "a-zA-Z", "[:alnum:]", "a-zA-Z0-9",
	"[:xdigit:]", "0-9a-fA-F", "[:space:]", " \t\n\r", "[:blank:]", " \t")

// MatchAttribute reports whether a pattern of a .gitattributes file matches a path from that
// file's directory. One with no slash goes by the name alone, and a bad one matches nothing.
func MatchAttribute(pattern, file string) bool {
	pattern = gitPattern.Replace(pattern)
	if !strings.Contains(pattern, "/") {
		file = path.Base(file)
	}
	if strings.HasSuffix(pattern, "/**") { // it stands for what is inside, and never for a file of that name
		pattern += "/*"
	}
	matched, err := doublestar.Match(strings.TrimPrefix(pattern, "/"), file)
	return matched && err == nil
}
