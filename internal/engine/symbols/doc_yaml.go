package symbols

import (
	"bytes"
	"slices"
)

// line is one that is not blank, without its white space.
type line struct {
	start, end, indent int
}

func linesOf(src []byte) []line {
	lines := make([]line, 0, bytes.Count(src, []byte("\n"))+1)
	for at := 0; at < len(src); at++ {
		end := lineEnd(src, at)
		if start := skipSpace(src[:end], at); start < end {
			lines = append(lines, line{start, trimEnd(src, start, end), start - at})
		}
		at = end
	}
	return lines
}

// scanYAML reads the keys of block mappings. A sequence or a scalar is the
// text of its key, and in a stream of several documents each is one unit.
func scanYAML(src []byte) (part, error) {
	s := yamlScanner{src}
	lines := linesOf(src)
	first := slices.IndexFunc(lines, func(l line) bool { return !s.isComment(l) })
	if first >= 0 && slices.ContainsFunc(lines[first+1:], s.isMarker) {
		return part{end: len(src), members: s.documents(lines)}, nil
	}
	members, ok := s.mapping(lines, 0)
	if !ok {
		return whole(src), nil
	}
	return part{end: len(src), members: members}, nil
}

type yamlScanner struct{ src []byte }

func (s yamlScanner) isComment(l line) bool { return s.src[l.start] == '#' }

func (s yamlScanner) isMarker(l line) bool {
	return l.indent == 0 && hasPrefixAt(s.src, l.start, "---")
}

func (s yamlScanner) documents(lines []line) []part {
	var parts []part
	for i, l := range lines {
		if i == 0 || s.isMarker(l) {
			parts = append(parts, part{Unit: Unit{Kind: Code, Key: "(document)"}, start: l.start})
		}
		parts[len(parts)-1].end = l.end
	}
	return parts
}

// colon returns the offset of the colon that ends l's key, or -1 if l has no key.
func (s yamlScanner) colon(l line) int {
	at := l.start
	switch c := s.src[at]; {
	case c == '"' || c == '\'':
		at = stringEnd(s.src[:l.end], at)
	case bytes.IndexByte([]byte("[]{}?#|>"), c) >= 0, c == '-' && (at+1 == l.end || isSpace(s.src[at+1])):
		return -1
	}
	for ; at < l.end; at++ {
		if s.src[at] == ':' && (at+1 == l.end || isSpace(s.src[at+1])) {
			return at
		}
	}
	return -1
}

// mapping reads lines as the keys of one mapping, and reports whether they are.
func (s yamlScanner) mapping(lines []line, depth int) ([]part, bool) {
	members := list{src: s.src, parts: make([]part, 0, countAtIndent(lines))}
	indent := -1
	for len(lines) > 0 {
		l := lines[0]
		n := 1
		switch {
		case s.isComment(l):
			members.comment(l.start, l.end)
		case indent < 0 && s.isMarker(l):
			members.member(code(s.src, l.start, l.end))
		case s.colon(l) < 0 || indent >= 0 && l.indent != indent:
			return nil, false
		default:
			indent = l.indent
			n = s.extent(lines)
			members.member(s.entry(lines[:n], depth))
		}
		lines = lines[n:]
	}
	return members.done()
}

// countAtIndent counts the lines that begin in the same column as the first.
func countAtIndent(lines []line) (count int) {
	for _, l := range lines {
		if l.indent == lines[0].indent {
			count++
		}
	}
	return count
}

// extent returns how many lines belong to the key on the first.
func (s yamlScanner) extent(lines []line) int {
	n := 1
	for i, l := range lines[1:] {
		switch {
		case l.indent > lines[0].indent, l.indent == lines[0].indent && !s.isComment(l) && s.colon(l) < 0:
			n = i + 2
		case !s.isComment(l):
			return n
		}
	}
	return n
}

func (s yamlScanner) entry(lines []line, depth int) part {
	first := lines[0]
	colon := s.colon(first)
	p := section(phrase(bytes.TrimSpace(s.src[first.start:colon])), first.start, lines[len(lines)-1].end)
	// Only a comment, or an anchor alone, may stand between a key and its mapping.
	rest, _, _ := bytes.Cut(s.src[colon+1:first.end], []byte("#"))
	if words := bytes.Fields(rest); len(lines) == 1 || depth >= maxNesting || len(words) > 1 ||
		len(words) == 1 && words[0][0] != '&' {
		return p
	}
	if members, ok := s.mapping(lines[1:], depth+1); ok {
		p.members = members
		p.open = first.end
		p.Traits |= Container
	}
	return p
}
