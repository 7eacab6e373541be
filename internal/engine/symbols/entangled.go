package symbols

import (
	"bytes"
	"slices"

	"lonca.dev/lonca/internal/engine/symbols/syntax"
)

// A grammar reads most members the same, whatever is around them, and Reread depends on that. This file finds the
// exceptions. A file with a flaw is one too, since how a grammar recovers depends on text at any distance.

// entangled reports whether the reading of one item of a list may depend on others. It does if the grammar could have
// drawn their bounds elsewhere, since it breaks that tie by all that came before.
func (r *reader) entangled(items []syntax.Node, f form) bool {
	var previous syntax.Node
	for _, n := range items {
		if isComment(n) || n.Type() == "," {
			continue
		}
		if n.Contested() && (r.mayDivide(n) || previous.Contested() && !r.endsSurely(previous, n)) {
			return true
		}
		previous = n
	}
	return !r.lang.freeLayout && f.traits&Commas == 0 && r.indentedUnevenly(items)
}

// endsSurely reports whether next cannot continue n. In Go nothing continues a declaration
// after its last brace, and in Python a definition continues only the word async.
func (r *reader) endsSurely(n, next syntax.Node) bool {
	endsWith := func(end string) bool { return bytes.HasSuffix(n.Text(), []byte(end)) }
	defines := next.Type() == "function_definition" || next.Type() == "class_definition"
	return endsWith(";") || r.lang.grammar == syntax.Go && endsWith("}") ||
		r.lang.grammar == syntax.Python && defines && !endsWith("async")
}

// mayDivide reports whether n has a place, outside its brackets, at which one member could end and another begin.
func (r *reader) mayDivide(n syntax.Node) bool {
	if n.Type() == "decorated_definition" { // nothing ends with a decorator
		n = n.Follow("definition:")
	}
	depth := 0
	var previous syntax.Node
	for token := range n.Tokens() {
		if depth == 0 && previous.Exists() && r.mayBegin(token, previous, n) {
			return true
		}
		if !token.Named() {
			depth += OpenBrackets(token.Text())
		}
		previous = token
	}
	return false
}

// mayBegin reports whether another member could begin at token, which follows previous within n.
func (r *reader) mayBegin(token, previous, n syntax.Node) bool {
	beginsLine := r.lineStart(previous, token) != nil
	if !r.lang.freeLayout {
		return beginsLine && len(r.indentationOf(token)) <= len(r.indentationOf(n))
	}
	return token.Type() != ";" && (beginsLine || slices.Contains([]string{";", ",", "}"}, previous.Type()))
}

// indentationOf returns what is before n on its line.
func (r *reader) indentationOf(n syntax.Node) []byte {
	return r.src[bytes.LastIndexByte(r.src[:n.Start()], '\n')+1 : n.Start()]
}

// lineStart returns the line break and indentation between two nodes, and nil if they are on one line.
func (r *reader) lineStart(previous, n syntax.Node) []byte {
	between := Unit{Lead: r.src[min(previous.End(), n.Start()):n.Start()]}
	return between.LineStart()
}

// indentedUnevenly reports whether items begin in several columns. Python's
// grammar allows that, and holds each to the first.
func (r *reader) indentedUnevenly(items []syntax.Node) bool {
	var first []byte
	for i, n := range items {
		if isComment(n) {
			continue
		}
		if first == nil {
			first = r.indentationOf(n)
		} else if start := r.lineStart(items[i-1], n); start != nil &&
			!bytes.Equal(bytes.TrimLeft(start, "\r\n"), first) {
			return true
		}
	}
	return false
}

// leavesCommentOpen reports whether a /* was read as operators, as it is until some text after it has a */.
// In Rust's grammar it is also the first token of every block comment, and a string may begin with it.
func leavesCommentOpen(tree syntax.Node, src []byte) bool {
	for token := range tree.Tokens() {
		if hasPrefixAt(src, token.Start(), "/*") && token.End() <= token.Start()+len("/*") &&
			token.Type() != "/*" && token.Type() != "string_content" {
			return true
		}
	}
	return false
}

// continuesIndentation reports whether some line is only a backslash, which adds its indentation to the next one's.
func continuesIndentation(src []byte) bool {
	for line := range bytes.Lines(src) {
		if string(bytes.TrimSpace(line)) == `\` {
			return true
		}
	}
	return false
}

// disguises reports whether the grammar is shown something other than src.
func (l *language) disguises(src []byte) bool {
	return l.disguise != nil && !bytes.Equal(l.disguise(src), src)
}
