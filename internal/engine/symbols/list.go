package symbols

import "bytes"

// list gathers the members of one container from its items, in order.
type list struct {
	src    []byte
	commas bool
	parts  []part
	// above is the comments and attributes that wait for a member. Bound is whether it holds an attribute.
	above struct {
		start, end int
		bound      bool
	}
	// broken is set if the commas are not where a list has them.
	broken bool
}

func (l *list) waiting() bool { return l.above.end > 0 }

// previous returns the last member, unless something has come since.
func (l *list) previous() *part {
	if len(l.parts) == 0 || l.waiting() {
		return nil
	}
	return &l.parts[len(l.parts)-1]
}

// breaks counts the line breaks between two offsets.
func (l *list) breaks(from, to int) int {
	return bytes.Count(l.src[min(from, to):to], []byte("\n"))
}

func (l *list) comment(start, end int) {
	end = trimEnd(l.src, start, end)
	switch p := l.previous(); {
	case p == nil || l.breaks(p.last(), start) > 0:
		l.hold(start, end, false)
	case l.commas:
		p.note = end
	default:
		p.end = end
	}
}

// hold keeps a comment, or an attribute that is bound to it, for the next member.
func (l *list) hold(start, end int, bound bool) {
	if l.waiting() && !l.above.bound && l.breaks(l.above.end, start) > 1 {
		l.release()
	}
	if !l.waiting() {
		l.above.start = start
		l.above.bound = false
	}
	l.above.end = trimEnd(l.src, start, end)
	l.above.bound = l.above.bound || bound
}

// release makes a unit of what is held.
func (l *list) release() {
	if l.waiting() {
		text := l.src[l.above.start:l.above.end]
		p := part{Unit: Unit{Kind: Comment, Key: describe("comment ", text)}, start: l.above.start, end: l.above.end}
		l.parts = append(l.parts, p)
		l.above.end = 0
	}
}

func (l *list) member(p part) {
	p.end = trimEnd(l.src, p.start, p.end)
	if before := l.previous(); before != nil && !l.commas && l.breaks(before.end, p.start) == 0 &&
		(before.Kind == Code || p.Kind == Code) {
		// What the grammar took for two things on one line is one, such as a macro and a function.
		if before.Kind == Code && p.Kind != Code {
			start := before.start
			*before = p
			p.start = start
		}
		before.end = p.end
		return
	}
	if l.waiting() && !l.above.bound {
		// An import leaves its comment apart, since the comment often heads a whole group.
		if attached := l.breaks(l.above.end, p.start) <= 1; !attached || p.Kind == Import {
			l.release()
			if attached {
				l.previous().Traits |= Leading
			}
		}
	}
	if l.waiting() {
		p.start = l.above.start
		l.above.end = 0
	}
	l.parts = append(l.parts, p)
}

// extend adds what lies between two offsets to the last member.
func (l *list) extend(start, end int) {
	end = trimEnd(l.src, start, end)
	if len(l.parts) == 0 || l.commas {
		l.member(code(l.src, start, end))
		return
	}
	l.parts[len(l.parts)-1].end = end
	l.above.end = 0
}

func (l *list) comma(end int) {
	p := l.previous()
	if p == nil || p.Kind == Comment || p.comma > 0 {
		l.broken = true
		return
	}
	p.end = max(p.end, p.note)
	p.note = 0
	p.comma = end
}

// done returns the members, and whether they make a list.
func (l *list) done() ([]part, bool) {
	l.release()
	ended := false
	for i := range l.parts {
		if p := &l.parts[i]; l.commas && p.Kind != Comment {
			l.broken = l.broken || ended
			ended = p.comma == 0
		}
	}
	return l.parts, !l.broken
}

func code(src []byte, start, end int) part {
	return part{Unit: Unit{Kind: Code, Key: describe("", src[start:end])}, start: start, end: end}
}
