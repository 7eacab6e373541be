package symbols

import (
	"fmt"
	"regexp/syntax"
	"slices"
	"sync"
	"sync/atomic"
	"unicode/utf8"
)

// screen tells whether a regular expression matches a text, at one step for each character. It is a deterministic
// automaton, whose states are made as they are first reached. It is safe for concurrent use.
type screen struct {
	prog  *syntax.Prog
	start *state

	mu     sync.Mutex
	states map[string]*state
}

// state is all that the text so far means for a match.
type state struct {
	// waiting are the instructions that have been reached, and last stands for the character before them.
	waiting []uint32
	last    rune
	// next is by character. All that are not ASCII count as one, which a class has if it has any.
	next [utf8.RuneSelf + 1]atomic.Pointer[state]
}

// maxStates bounds a screen's memory. A text that needs more is left to the regular matcher.
const maxStates = 1024

// mayMatch is the state in which a screen stops reading.
var mayMatch = new(state)

// endOfText stands for the character before a text, and the one after it.
const endOfText = -1

func newScreen(re *syntax.Regexp) *screen {
	prog, _ := syntax.Compile(re.Simplify()) // it fails for no expression that has been parsed
	return &screen{prog: prog, start: &state{last: endOfText}, states: make(map[string]*state)}
}

// passes is true of any text that has a match, and of hardly any other.
func (s *screen) passes(text []byte) bool {
	now := s.start
	for _, c := range string(text) {
		c = min(c, utf8.RuneSelf)
		next := now.next[c].Load()
		if next == nil {
			next = s.after(now, c)
			now.next[c].Store(next)
		}
		if next == mayMatch {
			return true
		}
		now = next
	}
	_, matched := s.advance(now, endOfText)
	return matched
}

// after returns the state that a character leads to.
func (s *screen) after(now *state, c rune) *state {
	waiting, matched := s.advance(now, c)
	last := ' '
	if c == '\n' {
		last = '\n'
	} else if syntax.IsWordChar(c) {
		last = 'a'
	}
	key := fmt.Sprint(last, waiting)
	s.mu.Lock()
	defer s.mu.Unlock()
	if matched || s.states[key] == nil && len(s.states) == maxStates {
		return mayMatch
	}
	if s.states[key] == nil {
		s.states[key] = &state{waiting: waiting, last: last}
	}
	return s.states[key]
}

// advance returns the instructions that follow those which take c, and whether a match ends before it.
func (s *screen) advance(now *state, c rune) (waiting []uint32, matched bool) {
	context := syntax.EmptyOpContext(now.last, c)
	seen := make([]bool, len(s.prog.Inst))
	todo := append([]uint32{uint32(s.prog.Start)}, now.waiting...)
	for ; len(todo) > 0; todo = todo[1:] {
		if seen[todo[0]] {
			continue
		}
		seen[todo[0]] = true
		switch inst := &s.prog.Inst[todo[0]]; inst.Op {
		case syntax.InstMatch:
			return nil, true
		case syntax.InstAlt, syntax.InstAltMatch:
			todo = append(todo, inst.Out, inst.Arg)
		case syntax.InstCapture, syntax.InstNop:
			todo = append(todo, inst.Out)
		case syntax.InstEmptyWidth:
			if syntax.EmptyOp(inst.Arg)&^context == 0 {
				todo = append(todo, inst.Out)
			}
		case syntax.InstRune, syntax.InstRune1, syntax.InstRuneAny, syntax.InstRuneAnyNotNL:
			if inst.MatchRune(c) || c == utf8.RuneSelf && goesBeyondASCII(inst) {
				waiting = append(waiting, inst.Out)
			}
		case syntax.InstFail:
		}
	}
	slices.Sort(waiting)
	return slices.Compact(waiting), false
}

func goesBeyondASCII(inst *syntax.Inst) bool {
	return syntax.Flags(inst.Arg)&syntax.FoldCase != 0 ||
		slices.ContainsFunc(inst.Rune, func(c rune) bool { return c >= utf8.RuneSelf })
}
