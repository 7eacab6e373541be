package symbols

import "strings"

// scanTOML reads tables and their keys. An element of an array of tables is
// one unit, with the tables inside it.
func scanTOML(src []byte) (part, error) {
	s := tomlScanner{src: src, top: list{src: src}}
	s.keys = &s.top
	for at := skipSpace(src, 0); at < len(src); at = skipSpace(src, at) {
		start := at
		if src[at] == '#' {
			at = lineEnd(src, at)
			s.keys.comment(start, at)
			continue
		}
		end, equals := tomlStatement(src, at)
		at = end
		switch {
		case at < 0 || src[start] != '[' && equals == 0:
			return part{}, ErrSyntax
		case src[start] == '[':
			s.header(start, at)
		default:
			s.key(start, equals, at)
		}
	}
	s.closeTable()
	members, _ := s.top.done()
	return part{end: len(src), members: members}, nil
}

type tomlScanner struct {
	src []byte
	top list
	// keys gathers the members of table, and is top before the first header.
	keys  *list
	table part
	// array is the name of table if it is an element of an array.
	array string
}

// tomlStatement returns the end of the header or pair at the offset, comment included, and
// where its first equals sign is. The end is negative if a bracket is left open.
func tomlStatement(src []byte, at int) (end, equals int) {
	depth := 0
	for at < len(src) && (src[at] != '\n' || depth > 0) {
		next := at + 1
		switch src[at] {
		case '\'':
			next = endOf(src, at+1, "'", 1)
			if hasPrefixAt(src, at, "'''") {
				next = stringEnd(src, at)
			}
		case '"':
			next = stringEnd(src, at)
		case '#':
			next = lineEnd(src, at)
		case '[', '{':
			depth++
		case ']', '}':
			depth--
		case '=':
			if equals == 0 {
				equals = at
			}
		}
		at = next
	}
	if depth != 0 {
		return -1, 0
	}
	return trimEnd(src, 0, at), equals
}

func tomlName(text []byte) string {
	return strings.Map(func(r rune) rune {
		if strings.ContainsRune(`"'[]`, r) {
			return -1
		}
		return r
	}, compacted(text))
}

func (s *tomlScanner) key(start, equals, end int) {
	p := section(tomlName(s.src[start:equals]), start, end)
	if s.keys == &s.top {
		p.Traits |= Leading
	}
	if s.array != "" && s.table.Variant == "" {
		s.table.Variant = "(" + tomlName(s.src[equals+1:min(end, lineEnd(s.src, equals))]) + ")"
	}
	s.keys.member(p)
}

func (s *tomlScanner) header(start, end int) {
	name := tomlName(s.src[start:endOf(s.src[:end], start, "]", 0)])
	if s.array != "" && strings.HasPrefix(name, s.array+".") {
		s.keys.member(code(s.src, start, end))
		return
	}
	s.closeTable()
	s.table = section(name, start, end)
	s.keys = &list{src: s.src}
	s.array = ""
	s.table.open = end
	if hasPrefixAt(s.src, start, "[[") {
		s.table.Traits = Repeatable
		s.array = name
	}
}

// closeTable ends the table. A comment that still waits for a key goes to whatever comes next.
func (s *tomlScanner) closeTable() {
	if s.keys == &s.top {
		return
	}
	if members := s.keys.parts; len(members) > 0 {
		s.table.end = members[len(members)-1].end
	}
	if s.array == "" {
		s.table.members = s.keys.parts
		s.table.Traits |= Container
	}
	s.top.member(s.table)
	s.top.above = s.keys.above
}
