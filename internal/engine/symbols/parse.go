package symbols

import (
	"bytes"
	"errors"
	"fmt"

	"lonca.dev/lonca/internal/engine/symbols/syntax"
)

const byteOrderMark = "\ufeff"

// Parse returns a nameless unit that spans src and shares its bytes. The
// file's name chooses the language. The grammar runs in this process. The error is a
// NoOutline, or wraps ErrMachine.
func Parse(file string, src []byte) (*Unit, error) { return ParseWith(syntax.Parse, file, src) }

// ParseWith is like Parse, and leaves the grammar's work to parser.
func ParseWith(parser syntax.Parser, file string, src []byte) (*Unit, error) {
	lang, err := languageFor(file, src)
	if err != nil {
		return nil, err
	}
	root, err := lang.divide(parser, src)
	if err == nil {
		assignNames(root)
	}
	return root, err
}

// languageFor returns the language to read a file by, or why it is not read.
func languageFor(file string, src []byte) (*language, error) {
	lang := languageOf(file)
	switch {
	case lang == nil:
		return nil, ErrNoLanguage
	case len(src) > MaxBytes, crowded(src):
		return nil, ErrTooLarge
	case bytes.IndexByte(src, 0) >= 0:
		return nil, ErrNotText
	}
	return lang, nil
}

// divide returns the units of src, which have no Name yet.
func (l *language) divide(parser syntax.Parser, src []byte) (*Unit, error) {
	body := bytes.TrimPrefix(src, []byte(byteOrderMark))
	top, err := l.read(parser, body)
	if err != nil {
		return nil, err
	}
	if top.count() > MaxUnits {
		return nil, ErrTooLarge
	}
	top.Traits |= Container
	c := cutter{src: body, line: 1}
	root := c.cut(&top, len(body), scope{})
	root.Text = src
	root.Head = src[:len(src)-len(body)+len(root.Head)]
	return &root, nil
}

// crowded reports whether src may hold so many units that even finding them would take too much memory.
func crowded(src []byte) bool {
	const most = 3 * MaxUnits
	count := func(end string) int { return bytes.Count(src, []byte(end)) }
	return len(src) > most && count("\n")+count(",")+count(";")+count("}") > most
}

func (l *language) read(parser syntax.Parser, src []byte) (part, error) {
	if l.scan != nil {
		top, err := l.scan(src)
		top.entangled = true // a document's reader is quick enough
		return top, err
	}
	shown := src
	if l.disguise != nil {
		shown = l.disguise(src)
	}
	flat, err := parser(l.grammar, shown)
	if errors.Is(err, syntax.ErrGaveUp) {
		return part{}, ErrExhausted
	}
	if err != nil {
		return part{}, fmt.Errorf("%w: %w", ErrMachine, err)
	}
	tree, err := flat.Root(l.grammar, src)
	if err != nil {
		return part{}, ErrExhausted
	}
	r := reader{lang: l, src: src}
	top := part{end: len(src)}
	items := r.spread(tree, nil)
	top.members, _ = r.members(items, form{})
	top.entangled = r.entangled(items, form{})
	// Syntax that is only new to the grammar closes its brackets. Where they stay open, no boundary can be trusted.
	if tree.Flawed() && (!top.defines() || openBrackets(tree) != 0) {
		return part{}, ErrSyntax
	}
	top.Flaws = countFlaws(tree)
	top.entangled = top.entangled || tree.Flawed() || !bytes.Equal(shown, src) ||
		leavesCommentOpen(tree, src) || !l.freeLayout && continuesIndentation(src)
	if r.misread {
		top.Traits |= Misread
	}
	return top, nil
}

// countFlaws counts the innermost nodes that the grammar does not know.
func countFlaws(n syntax.Node) int {
	if !n.Flawed() {
		return 0
	}
	flaws := 0
	for child := range n.Children() {
		flaws += countFlaws(child)
	}
	return max(flaws, 1)
}

// openBrackets returns how many more brackets n opens than it closes, outside strings and comments.
func openBrackets(n syntax.Node) int {
	open := 0
	for child := range n.Children() {
		if child.Named() {
			open += openBrackets(child)
		} else {
			open += OpenBrackets(child.Text())
		}
	}
	return open
}

// part is a unit whose place in the source is known and whose bytes are not cut yet.
type part struct {
	Unit
	start, end int
	// name is where its name begins, and open where the members of a Container do.
	name, open int
	// comma and note are where those end, and zero if it has none.
	comma, note int
	members     []part
	// prefix is what its members' names begin with. Context is what else sets them apart.
	prefix, context string
	// inherited is the Variant of its members.
	inherited string
}

func (p *part) last() int { return max(p.end, p.comma, p.note) }

func (p *part) count() int {
	n := 1
	for i := range p.members {
		n += p.members[i].count()
	}
	return n
}

func (p *part) defines() bool {
	for i := range p.members {
		if m := &p.members[i]; m.Kind == Definition || m.defines() {
			return true
		}
	}
	return false
}

// scope is what a unit's name takes from the units around it.
type scope struct{ prefix, context, variant string }

// cutter hands out the bytes of src from first to last, so that none is lost
// or used twice, whatever a grammar made of them.
type cutter struct {
	src      []byte
	at, line int
}

func (c *cutter) take(end int) []byte {
	end = max(c.at, end)
	taken := c.src[c.at:end:end]
	c.at = end
	c.line += bytes.Count(taken, []byte("\n"))
	return taken
}

func (c *cutter) takeSpace(limit int) []byte { return c.take(skipSpace(c.src[:limit], c.at)) }

// cut makes a unit of p, which begins here and goes no further than limit.
func (c *cutter) cut(p *part, limit int, in scope) Unit {
	u := p.Unit
	start := c.at
	end := max(start, min(p.end, limit))
	u.Line = c.line
	u.plainName = in.prefix + u.Key
	if u.Variant == "" {
		u.Variant = in.variant
	}
	u.Identity = in.context + u.plainName + u.Variant
	if u.Is(Container) {
		u.Head = c.take(min(p.open, end))
		u.Members = make([]Unit, len(p.members))
		inner := scope{abridged(in.prefix + p.prefix), abridged(in.context + p.context), abridged(p.inherited)}
		for i := range p.members {
			lead := c.takeSpace(end)
			u.Members[i] = c.cut(&p.members[i], end, inner)
			u.Members[i].Lead = lead
		}
		u.Gap = c.takeSpace(end)
		u.Tail = c.take(end)
	} else {
		u.Head = c.take(end)
	}
	u.Text = c.src[start:c.at:c.at]
	u.EndLine = c.line
	u.intro = min(max(p.name-start, 0), len(u.Head))
	u.Comma = c.take(min(p.comma, limit))
	u.Note = c.take(min(p.note, limit))
	return u
}
