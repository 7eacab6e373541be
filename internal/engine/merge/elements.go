package merge

import (
	"bytes"
	"slices"
	"strings"

	"lonca.dev/lonca/internal/base/text"
	"lonca.dev/lonca/internal/engine/symbols"
)

// The parts of an element, and what comes before the bracket that opens a list of them.
var (
	namedElement = text.Pattern(`^((?:"[^"\n]*"|'[^'\n]*'|\[[^\]\n]*\]|[\w.$:-]*\w)\??)\s*(:[^:]|=[^=]|to\s)`)
	quotedString = text.Pattern("\"(?:[^\"\\\\\n]|\\\\.)*\"|'[^'\n]*'|`[^`]*`")
	enumOpener   = text.Pattern(`\benum\b`)
	listBuilder  = text.Pattern(`([=:]\s*|Of|\.of|\.ofEntries|asList|\barray|\bin |[lL]ist|[sS]et)(<.*>)?$`)
	addingCall   = text.Pattern(`([aA]dd|[rR]egister)\w*$`)
)

// elements are those of a literal, the members of an enumeration, and arguments that go by name.
var elements = listKind{
	holds: func(l *list, entries [3][]entry) bool {
		for _, version := range entries {
			for i, e := range version {
				if string(e.separator) != "," && (i < len(version)-1 || l.next != nil && len(e.separator) == 0) {
					return false
				}
			}
		}
		opener := symbols.Bare(l.file, l.opener)
		open := symbols.Unclosed(opener)
		if open < 0 || isProse(l.file) || !l.separated(entries) {
			return false
		}
		named := every(entries, func(e entry) bool { return namedElement().Match(e.code) })
		switch family := symbols.Family(l.file); {
		case enumOpener().Match(opener):
			return named && family != "" && distinctValues(entries) || slices.Contains([]string{"rust", "jvm"}, family)
		case opener[open] == '(':
			made := every(entries, func(e entry) bool { return bytes.HasSuffix(e.bare, []byte(")")) })
			return !symbols.OpensParameters(opener[:open]) &&
				(named || listBuilder().Match(opener[:open]) || made && addingCall().Match(opener[:open]))
		case opener[open] == '{' && (family == "c" || family == "go") && !bytes.Contains(opener, []byte("[")):
			// A struct's fields may go by their order.
			return named || every(entries, func(e entry) bool { return bytes.ContainsAny(e.code[:1], `{"`) })
		}
		// Several numbers to a line are data, in which each has its place.
		return every(entries, func(e entry) bool {
			return !bytes.Contains(e.bare, []byte(",")) || !isNumber(e.bare[:1]) || e.bare[0] == 'v'
		})
	},
	begins:    anyLine,
	key:       elementKey,
	separator: []byte(","),
}

// distinctValues reports whether no two members of an enumeration that the sides add are given one value.
func distinctValues(entries [3][]entry) bool {
	names := make(map[string]string)
	return every(entries, func(e entry) bool {
		name, value, _ := strings.Cut(string(squeezed(e.code)), "=")
		other, taken := names[value]
		names[value] = name
		return !taken || other == name
	})
}

func elementKey(l *list, e *entry) string {
	if name := namedElement().FindSubmatch(slices.Concat(e.head(), []byte(" "))); name != nil {
		return strings.Trim(string(name[1]), `"'`)
	}
	if name, ok := required(l.file, e.code); ok {
		return name
	}
	return subject(l, e)
}

// The files whose lists hold requirements of Python or Conda packages, and the name in one.
var (
	requiringFile = text.Pattern(`(^|/)(pyproject\.toml|hatch\.toml|setup\.py|environment[^/]*\.ya?ml)$|` +
		`(requirements|constraints).*\.(txt|in)$`)
	requirement = text.Pattern(`^(?:- +)?["']?([A-Za-z][\w.-]*)(?:\[[\w, -]*\])? *(?:[<>=!~]=?=? *\d.*|[;@].*|["']?)$`)
)

// required returns the package that an entry asks for, in whichever version.
func required(file string, code []byte) (name string, ok bool) {
	if !requiringFile().MatchString(file) {
		return "", false
	}
	m := requirement().FindSubmatch(code)
	if m == nil {
		return "", false
	}
	return strings.ReplaceAll(strings.ToLower(string(m[1])), "_", "-"), true
}

// separated reports whether commas show that the entries are those of a list, and not statements in a block.
func (l *list) separated(entries [3][]entry) bool {
	comma := func(e entry) bool { return string(e.separator) == "," }
	if slices.ContainsFunc(slices.Concat(entries[:]...), comma) {
		return true
	}
	// The first elements of an empty array have none. Nor do words, as in Ruby's %w.
	return l.previous == nil && len(entries[base]) == 0 && symbols.Language(l.file) != "" &&
		bytes.HasSuffix(bytes.TrimSpace(l.opener), []byte("[")) && !bytes.Contains(l.opener, []byte("%"))
}

// subject returns what an entry is about: a route, or else the strings of its first line, or else all of it.
func subject(l *list, e *entry) string {
	head := e.head()
	found := quotedString().FindAllIndex(head, -1)
	if len(found) == 0 {
		return wholeText(l, e)
	}
	for _, at := range found {
		if head[at[0]+1] == '/' {
			return string(squeezed(head[:at[1]]))
		}
	}
	if len(head) < len(e.code) && !bytes.ContainsAny(head[len(head)-1:], "{o:") { // its arguments go on below
		return wholeText(l, e)
	}
	return string(squeezed(head[:found[len(found)-1][1]]))
}
