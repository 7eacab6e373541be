package audit

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"lonca.dev/lonca/internal/base/text"
)

func (f Finding) String() string {
	switch {
	case f.Entry == 0:
		return text.Line(f.Message)
	case f.Kind == "":
		return text.Line(fmt.Sprintf("entry %d: %s", f.Entry, f.Message))
	default:
		return text.Line(fmt.Sprintf("entry %d (%s) %s", f.Entry, f.Kind, f.Message))
	}
}

// Print writes the report for people.
func (r Report) Print(w io.Writer) {
	for _, f := range r.Findings {
		fmt.Fprintln(w, f)
	}
	for _, notice := range r.notices() {
		fmt.Fprintln(w, "note:", text.Line(notice))
	}
	r.printSummary(w)
}

// Annotate writes the report as the workflow commands of GitHub Actions.
func (r Report) Annotate(w io.Writer) {
	for _, f := range r.Findings {
		Annotation(w, "error", f.String())
	}
	for _, notice := range r.notices() {
		Annotation(w, "notice", notice)
	}
	r.printSummary(w)
}

// Annotation writes one workflow command, of the level "error" or "notice".
func Annotation(w io.Writer, level, message string) {
	fmt.Fprintf(w, "::%s title=lonca-audit::%s\n", level, strings.ReplaceAll(text.Line(message), "%", "%25"))
}

func (r Report) notices() []string {
	notices := slices.Clone(r.Notices)
	for _, c := range r.Recoveries {
		notices = append(notices,
			fmt.Sprintf("at entry %d, on %s, %s put a new daemon key in place without the old one",
				c.Entry, c.Time.Format(time.DateOnly), c.Person))
	}
	return notices
}

func (r Report) printSummary(w io.Writer) {
	if !r.Passed() {
		fmt.Fprintf(w, "audit FAILED: %s\n", text.Count(len(r.Findings), "finding"))
		return
	}
	fmt.Fprintf(w, "audit passed: %s has %s and %s\n",
		r.Repo, text.Count(int(r.Head.Seq), "entry"), text.Count(r.Landed, "landed change"))
	fmt.Fprintf(w,
		"  %d recomputed, %d replayed from an older engine's facts, %d replayed without their private content\n",
		r.Recomputed, r.Older, r.Withheld)
	r.printUngated(w)
	if r.Resumed > 0 {
		fmt.Fprintf(w, "  %s since the checkpoint\n", text.Count(int(r.Head.Seq-r.Resumed), "entry"))
	}
	fmt.Fprintf(w, "  genesis %s\n  head    %s\n  key     %s\n", r.Genesis, r.Head, r.DaemonKey)
}
