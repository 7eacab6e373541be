package toolcall

import (
	"slices"
	"strings"

	"lonca.dev/lonca/internal/engine/proposal"
	"lonca.dev/lonca/internal/engine/symbols"
	"lonca.dev/lonca/internal/git/object"
	"lonca.dev/lonca/internal/oplog"
)

// An excerpt costs less than its file from minExcerpted bytes of that, and up to maxKept units of its own.
const (
	minExcerpted = 4 << 10
	maxKept      = 200
)

// Needs returns the leases that changing a file takes. Nil stands for no file.
//
// An agent waits for the answer, so of a large file only an excerpt around the
// edit is parsed anew. If its names are not those in the file, all of it is.
func Needs(outlines proposal.Outliner, file oplog.Path, before, after []byte) ([]oplog.Symbol, error) {
	if len(before) >= minExcerpted && after != nil {
		if short, edited, ok := excerpts(outlines, file.Raw(), before, after); ok {
			before, after = short, edited
		}
	}
	fact, err := proposal.Edit(outlines, file.Raw(), before, after)
	return fact.Needs(), err
}

// excerpts returns the part around an edit, before and after it, if that can stand for the file.
func excerpts(outlines proposal.Outliner, file string, before, after []byte) (_, _ []byte, ok bool) {
	root, err := outlines.Outline(file, object.New(object.TypeBlob, before))
	if err != nil {
		return nil, nil, false
	}
	x := excerpt{start: commonPrefix(before, after)}
	suffix := commonSuffix(before[x.start:], after[x.start:])
	x.end = len(before) - suffix
	x.take(root)
	if len(x.kept) > maxKept {
		return nil, nil, false
	}
	// Nothing was left out from the edit's start to its end.
	at := x.start - x.droppedBefore
	edited := slices.Concat(x.text[:at], after[x.start:len(after)-suffix], x.text[at+x.end-x.start:])
	short, err := outlines.Outline(file, object.New(object.TypeBlob, x.text))
	if err != nil ||
		!slices.EqualFunc(slices.Collect(short.All()), x.kept,
			func(a, b *symbols.Unit) bool { return a.Name == b.Name }) {
		return nil, nil, false
	}
	if short, err = outlines.Outline(file, object.New(object.TypeBlob, edited)); err != nil || x.clashes(short) {
		return nil, nil, false
	}
	return x.text, edited, true
}

// excerpt is a file without the members that are far from the bytes start to end.
type excerpt struct {
	start, end int
	// at is the offset in the file, and droppedBefore how many bytes before start are left out.
	at, droppedBefore int
	text              []byte
	kept, dropped     []*symbols.Unit
}

func (x *excerpt) copy(parts ...[]byte) {
	for _, part := range parts {
		x.text = append(x.text, part...)
		x.at += len(part)
	}
}

func size(u *symbols.Unit) int { return len(u.Lead) + len(u.Text) + len(u.Comma) + len(u.Note) }

// take copies u. Of its members it keeps those at the edit, their neighbours,
// and the first and last, which punctuation depends on.
func (x *excerpt) take(u *symbols.Unit) {
	x.copy(u.Lead, u.Head)
	for i := range u.Members {
		m := &u.Members[i]
		if i == 0 || i == len(u.Members)-1 ||
			x.at-size(&u.Members[i-1]) <= x.end && x.at+size(m)+size(&u.Members[i+1]) >= x.start {
			x.kept = append(x.kept, m)
			x.take(m)
			continue
		}
		if x.at < x.start {
			x.droppedBefore += size(m)
		}
		x.at += size(m)
		x.dropped = slices.AppendSeq(append(x.dropped, m), m.All())
	}
	x.copy(u.Gap, u.Tail, u.Comma, u.Note)
}

// clashes reports whether an edited excerpt has a new name that would have to be told apart from one that was left out.
func (x *excerpt) clashes(edited *symbols.Unit) bool {
	stem := func(u *symbols.Unit) string {
		name, _, _ := strings.Cut(u.Name, "(")
		return name
	}
	for u := range edited.All() {
		if !slices.ContainsFunc(x.kept, func(k *symbols.Unit) bool { return k.Name == u.Name }) &&
			slices.ContainsFunc(x.dropped, func(d *symbols.Unit) bool { return stem(d) == stem(u) }) {
			return true
		}
	}
	return false
}

func commonPrefix(a, b []byte) int {
	n := 0
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return n
}

func commonSuffix(a, b []byte) int {
	n := 0
	for n < min(len(a), len(b)) && a[len(a)-1-n] == b[len(b)-1-n] {
		n++
	}
	return n
}
