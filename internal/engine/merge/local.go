package merge

import (
	"slices"

	"lonca.dev/lonca/internal/engine/symbols"
)

// Local merges as a Git merge driver does, and reports whether the result is
// free of conflicts; otherwise it has markers. It goes by symbol, and by line
// within one. What Git merges it merges alike, unless that would hide a fault.
func Local(file string, t Texts, outline func(text []byte) (*symbols.Unit, error), markers Markers) ([]byte, bool) {
	if text, ok := t.oneSided(); ok {
		return text, true
	}
	l := local{file: file, texts: t, byLine: mergeLines(t, nil)}
	merged := l.byLine
	// With no base, both sides have made a file of this name, and nothing says that they mean the same by it.
	if len(t[base]) > 0 && (merged.conflicted() > 0 || !unrelated(file, t)) {
		if v, ok := outlinesOf(t, outline); ok {
			merged = l.vetted(v)
		} else {
			merged = l.settled()
		}
	}
	markers.ending = lineEnding(t[ours])
	return merged.render(markers), merged.conflicted() == 0
}

func outlinesOf(t Texts, outline func(text []byte) (*symbols.Unit, error)) (v Outlines, ok bool) {
	for side, text := range t {
		var err error
		if v[side], err = outline(text); err != nil {
			return v, false
		}
	}
	return v, true
}

type local struct {
	file   string
	texts  Texts
	byLine chunks
}

// settled returns the merge by line, without the conflicts that have only one reading.
func (l local) settled() chunks {
	if l.byLine.conflicted() == 0 {
		return l.byLine
	}
	return l.checked(mergeLines(l.texts, &settler{l.file}))
}

func (l local) checked(merged chunks) chunks {
	if merged.conflicted() == 0 && Account(l.texts, merged.render(Markers{})) != nil {
		return l.byLine
	}
	return merged
}

// vetted returns the merge by symbol, unless that resolves what a person should look at.
func (l local) vetted(v Outlines) chunks {
	merged := l.bySymbol(v)
	if l.byLine.conflicted() > 0 && merged.conflicted() == 0 && doubtful(l.file, v, merged.render(Markers{})) {
		return l.byLine
	}
	return merged
}

// bySymbol returns the merge by symbol, unless one by line is as good.
func (l local) bySymbol(v Outlines) chunks {
	gitMerges := l.byLine.conflicted() == 0
	h := survey(l.file, v)
	var favouring Texts
	pass := func(side int) *merger {
		m := newMerger(h, func(string) bool { return true }, side)
		m.settler = &settler{l.file}
		merged, _ := m.unit(v)
		favouring[side] = merged.text
		return m
	}
	m := pass(ours)
	switch {
	case len(m.conflicts) > 0:
	case gitMerges:
		// Git's result stands, unless it holds twice what both sides added and the file may have only once.
		if byLine := l.byLine.render(Markers{}); h.repeatBreaks(l.file, v) &&
			len(filledLines(favouring[ours])) < len(filledLines(byLine)) {
			return opposed(favouring[ours], byLine)
		}
		return l.byLine
	case m.overlapped && m.arranged:
		// Sides that worked on the same definition may well have added rivals, which only a person can rank.
		return l.byLine
	default:
		return l.checked(chunks{{ours: [][]byte{favouring[ours]}}})
	}
	hidden := slices.ContainsFunc(m.conflicts, func(c Conflict) bool { return c.Cause >= Duplicate })
	other := l.byLine
	if !hidden {
		other = l.settled()
	}
	if !hidden && other.conflicted() == 0 {
		return other
	}
	// The three passes differ only in the units that conflict, so a merge by line marks just those.
	pass(base)
	pass(theirs)
	marked := mergeLines(favouring, nil)
	if marked.conflicted() == 0 {
		marked = opposed(favouring[ours], favouring[theirs])
	}
	if n := marked.conflicted(); n > 0 && (n <= other.conflicted() || other.conflicted() == 0) {
		return marked
	}
	return other
}

// opposed returns a conflict wherever two texts differ.
func opposed(a, b []byte) chunks {
	return chunks{}.join([][]byte{disputed.text}, SplitLines(a), SplitLines(b), nil)
}
