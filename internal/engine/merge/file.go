package merge

import (
	"errors"
	"slices"

	"lonca.dev/lonca/internal/engine/symbols"
)

// Outliner divides one version of a file into units. Its errors are those of [symbols.Parse].
type Outliner func(text []byte) (*symbols.Unit, error)

// Result is a merged file.
type Result struct {
	// Conflicts is empty if the file has merged.
	Conflicts []Conflict
	chunks    chunks
	ending    string
}

// Text returns the file, with markers around what is in conflict.
func (r Result) Text(m Markers) []byte {
	m.ending = r.ending
	return r.chunks.render(m)
}

// File merges the three versions of the named text file. What Git merges it merges to the same bytes,
// unless that would hide a fault. The rest it merges by symbol, and by line within one or where there
// is no outline. The result is the same whichever side is ours. An error wraps [symbols.ErrMachine].
func File(name string, t Texts, outline Outliner) (Result, error) {
	if text, ok := t.oneSided(); ok {
		return Result{chunks: whole(text)}, nil
	}
	f := file{name: name, texts: t, outliner: outline, byLine: mergeLines(t, nil)}
	r := f.merge()
	if f.fault != nil {
		return Result{}, f.fault
	}
	if len(r.Conflicts) == 0 && r.chunks.conflicted() > 0 {
		r.Conflicts = []Conflict{{Cause: Edited}}
	}
	r.ending = lineEnding(t[ours])
	return r, nil
}

// file is the work of merging one.
type file struct {
	name     string
	texts    Texts
	outliner Outliner
	byLine   chunks
	// fault is an error of the machine, which voids the result.
	fault error
}

func (f *file) merge() Result {
	gitMerges := f.byLine.conflicted() == 0
	// With no base, both sides have made a file of this name, and nothing says that they mean the same by it.
	if len(f.texts[base]) == 0 || gitMerges && unrelated(f.name, f.texts) {
		return Result{chunks: f.byLine}
	}
	v, ok := f.outlines()
	if !ok {
		return Result{chunks: f.settled()}
	}
	r := f.bySymbol(v)
	if !gitMerges && r.chunks.conflicted() == 0 && doubtful(f.name, v, r.Text(Markers{})) {
		return Result{chunks: f.byLine}
	}
	return r
}

// outline returns nil for a text that has none.
func (f *file) outline(text []byte) *symbols.Unit {
	root, err := f.outliner(text)
	if errors.Is(err, symbols.ErrMachine) {
		f.fault = err
	}
	return root
}

func (f *file) outlines() (v Outlines, ok bool) {
	for side, text := range f.texts {
		v[side] = f.outline(text)
		if v[side] == nil {
			return v, false
		}
	}
	return v, true
}

// settled returns the merge by line, without the conflicts that have only one reading.
func (f *file) settled() chunks {
	if f.byLine.conflicted() == 0 {
		return f.byLine
	}
	return f.checked(mergeLines(f.texts, &settler{f.name}))
}

func (f *file) checked(merged chunks) chunks {
	if merged.conflicted() == 0 && Account(f.texts, merged.render(Markers{})) != nil {
		return f.byLine
	}
	return merged
}

// bySymbol returns the merge by symbol, unless one by line is as good.
func (f *file) bySymbol(v Outlines) Result {
	gitMerges := f.byLine.conflicted() == 0
	h := survey(f.name, v)
	var favouring Texts
	pass := func(side int) *merger {
		m := newMerger(h, func(string) bool { return true }, side)
		m.settler = &settler{f.name}
		merged, _ := m.unit(v)
		favouring[side] = merged.text
		return m
	}
	m := pass(ours)
	switch {
	case len(m.conflicts) > 0:
	case gitMerges:
		// Git's result stands, unless it holds twice what both sides added and the file may have only once.
		name, breaks := h.repeated(f.name, v)
		if byLine := f.byLine.render(Markers{}); breaks &&
			len(filledLines(favouring[ours])) < len(filledLines(byLine)) {
			return Result{Conflicts: []Conflict{{name, Duplicate}}, chunks: opposed(favouring[ours], byLine)}
		}
		return Result{chunks: f.byLine}
	case m.overlapped && m.arranged:
		// Sides that worked on the same definition may well have added rivals, which only a person can rank.
		return Result{chunks: f.byLine}
	default:
		return Result{chunks: f.checked(whole(favouring[ours]))}
	}
	hidden := slices.ContainsFunc(m.conflicts, func(c Conflict) bool { return c.Cause >= Duplicate })
	other := f.byLine
	if !hidden {
		other = f.settled()
	}
	if !hidden && other.conflicted() == 0 {
		return Result{chunks: other}
	}
	// The three passes differ only in the units that conflict, so a merge by line marks just those.
	pass(base)
	pass(theirs)
	marked := mergeLines(favouring, nil)
	if marked.conflicted() == 0 {
		marked = opposed(favouring[ours], favouring[theirs])
	}
	if n := marked.conflicted(); n == 0 || 0 < other.conflicted() && other.conflicted() < n {
		marked = other
	}
	if marked.conflicted() == 0 {
		return Result{chunks: marked}
	}
	return Result{Conflicts: m.conflicts, chunks: marked}
}

// whole returns a text that is free of conflicts.
func whole(text []byte) chunks { return chunks{{ours: [][]byte{text}}} }

// opposed returns a conflict wherever two texts differ.
func opposed(a, b []byte) chunks {
	return chunks{}.join([][]byte{disputed.text}, SplitLines(a), SplitLines(b), nil)
}
