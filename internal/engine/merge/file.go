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
	f := &file{name: name, outliner: outline}
	r := f.merge(t)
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
	*compared
	byLine chunks
	// fault is an error of the machine, which voids the result.
	fault error
}

func (f *file) read(t Texts) {
	f.texts = t
	f.compared = compare(t)
	f.byLine = f.compared.merge(nil, nowhere)
}

func (f *file) merge(t Texts) Result {
	f.read(t)
	if f.byLine.conflicted() > 0 {
		if plain, marked := t.withoutMark(); marked {
			return f.merge(plain).withMark()
		}
		if where, found := f.strandedCompanion(); found {
			return f.dispute(where, Mismatched)
		}
		if agreed, found := f.withHigherVersions(); found {
			f.read(agreed)
		}
	}
	if where, found := f.splitVersion(); found {
		return f.dispute(where, SplitVersion)
	}
	if where, found := f.strayed(); found {
		return f.dispute(where, Misplaced)
	}
	if where, found := f.releasedByLine(); found {
		return f.dispute(where, Released)
	}
	if where, found := f.assignedTwice(); found {
		return f.dispute(where, Duplicate)
	}
	var words vocabulary
	if symbols.Family(f.name) != "" {
		words = f.vocabulary()
	}
	if where, found := f.unbound(words); found {
		return f.dispute(where, Unbound)
	}
	gitMerges := f.byLine.conflicted() == 0
	if gitMerges && f.unrelated(words) && !f.reindents() {
		return Result{chunks: f.byLine}
	}
	r := f.resolve()
	if !gitMerges && r.chunks.conflicted() == 0 && f.copiesOutdated() {
		return Result{Conflicts: []Conflict{{Cause: Copied}}, chunks: f.byLine}
	}
	return r
}

// dispute returns a conflict in some lines that Git may merge.
func (f *file) dispute(where span, cause Cause) Result {
	conflict := Conflict{Cause: cause}
	if root := f.outline(f.texts[base]); root != nil {
		for u := range root.All() {
			if u.Line <= where.from+1 && where.to <= u.EndLine {
				conflict.Name = u.Name
			}
		}
	}
	marked := f.compared.merge(nil, where)
	if marked.conflicted() == 0 { // the sides agree there
		return Result{chunks: marked}
	}
	return Result{Conflicts: []Conflict{conflict}, chunks: marked}
}

// resolve merges by symbol if it can, and keeps the result unless a person should look at it.
func (f *file) resolve() Result {
	v, ok := f.outlines()
	// With no base, both sides have made a file of this name, and only a plain list is sure to mean the same to both.
	if len(f.texts[base]) == 0 && !holdsRecords(f.name) && (!ok || !onlyImports(v[ours]) || !onlyImports(v[theirs])) {
		return Result{chunks: f.byLine}
	}
	if !ok {
		return Result{chunks: f.settled()}
	}
	if f.byLine.conflicted() == 0 {
		if where, found := f.misplacedByLine(v); found {
			return f.dispute(where, Misplaced)
		}
	}
	r := f.bySymbol(v)
	if f.byLine.conflicted() > 0 && r.chunks.conflicted() == 0 {
		text := r.Text(Markers{})
		if doubt, found := doubtful(f.name, v, text); found {
			return Result{Conflicts: []Conflict{doubt}, chunks: f.byLine}
		}
		if !f.sound(v, text) {
			return Result{chunks: f.byLine}
		}
	}
	return r
}

func onlyImports(root *symbols.Unit) bool {
	return !slices.ContainsFunc(root.Members, func(u symbols.Unit) bool { return u.Kind != symbols.Import })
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
	return f.checked(f.compared.merge(newSettler(f.name), nowhere))
}

func (f *file) checked(merged chunks) chunks {
	if merged.conflicted() == 0 && Account(f.texts, merged.render(Markers{})) != nil {
		return f.byLine
	}
	return merged
}

// pass merges by symbol, with one version's text wherever there is a conflict.
func (f *file) pass(h *hazards, v Outlines, favoured int) (*merger, []byte) {
	m := newMerger(h, func(string) bool { return true }, favoured)
	m.settler = newSettler(f.name)
	merged, _ := m.unit(v)
	return m, merged.text
}

// bySymbol returns the merge by symbol, unless one by line is as good.
func (f *file) bySymbol(v Outlines) Result {
	gitMerges := f.byLine.conflicted() == 0
	m, text := f.pass(survey(f.name, v), v, ours)
	switch {
	case !m.foundHidden() && !gitMerges && v.misread():
		return Result{chunks: f.settled()}
	case len(m.conflicts) > 0:
		return f.markConflicts(v, m, text)
	case gitMerges:
		// Git's result stands, unless it holds twice what both sides added and the file may have only once.
		name, breaks := m.repeated(v)
		if byLine := f.byLine.render(Markers{}); breaks && len(filledLines(text)) < len(filledLines(byLine)) {
			return Result{Conflicts: []Conflict{{Name: name, Cause: Duplicate}}, chunks: opposed(text, byLine)}
		}
		return Result{chunks: f.byLine}
	case m.overlapped && m.arranged:
		// Sides that worked on the same definition may well have added rivals, which only a person can rank.
		return Result{chunks: f.byLine}
	default:
		return Result{chunks: f.checked(whole(text))}
	}
}

// markConflicts returns the conflicts of m, the pass that favoured ours and gave text, in as few lines as it can.
// A merge by line may leave none.
func (f *file) markConflicts(v Outlines, m *merger, text []byte) Result {
	byLine := f.byLine
	if !m.foundHidden() {
		byLine = f.settled()
		if byLine.conflicted() == 0 {
			return Result{chunks: byLine}
		}
	}
	// The three passes differ only in the units that conflict, so a merge by line marks just those.
	favouring := Texts{ours: text}
	_, favouring[base] = f.pass(m.hazards, v, base)
	_, favouring[theirs] = f.pass(m.hazards, v, theirs)
	marked := mergeLines(favouring, nil)
	if marked.conflicted() == 0 {
		marked = opposed(favouring[ours], favouring[theirs])
	}
	if n := marked.conflicted(); n == 0 || 0 < byLine.conflicted() && byLine.conflicted() < n {
		marked = byLine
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
	return chunks{}.oppose(SplitLines(a), SplitLines(b))
}
