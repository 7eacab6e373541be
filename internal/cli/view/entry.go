package view

import (
	"fmt"
	"strings"
	"time"

	"lonca.dev/lonca/internal/base/text"
	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/internal/wire"
)

// Entry returns an entry of the log as a line, and a line for each of its reasons.
func Entry(e wire.Entry) Page {
	p := Page{
		Linef(verdictTone(e.Verdict), "%6s  %s  %-10s %s%s",
			fmt.Sprint("@", e.Seq), moment(e.Time), e.Actor(), verdictMark(e.Verdict), e.Summary),
	}
	for _, reason := range reasons(e.Reasons, e.Notes) {
		p.Addf(Faint, "%8s- %s", "", reason)
	}
	return p
}

// Grounds returns an entry's first reason, and then what it asked for.
func Grounds(e wire.Entry) string {
	if why := reasons(e.Reasons, e.Notes); len(why) > 0 {
		return why[0] + " · " + e.Summary
	}
	return e.Summary
}

// reasons returns the words of a decision, or its codes for a reader who does not get those.
func reasons(codes []oplog.Reason, notes []wire.Note) []string {
	var lines []string
	for _, n := range notes {
		lines = append(lines, n.Message)
	}
	for _, code := range codes[min(len(notes), len(codes)):] {
		lines = append(lines, string(code))
	}
	return lines
}

func moment(t time.Time) string { return t.Local().Format(time.DateTime) }

func verdictMark(v oplog.Verdict) string {
	switch v {
	case oplog.Deny:
		return "DENIED "
	case oplog.Escalate:
		return "HELD "
	default:
		return ""
	}
}

func verdictTone(v oplog.Verdict) Tone {
	switch v {
	case oplog.Deny:
		return Bad
	case oplog.Escalate:
		return Warning
	default:
		return Plain
	}
}

// Why returns a decision with its rules, its facts and what would change it.
func Why(w wire.Why) Page {
	e, outcome := w.Entry, "allowed: no rule stood against it"
	switch e.Verdict {
	case oplog.Deny:
		outcome = "denied"
	case oplog.Escalate:
		outcome = "held for " + text.Count(e.Approvals, "approval")
	}
	p := Page{Linef(verdictTone(e.Verdict), "entry %d was %s", e.Seq, outcome)}
	p.field(Plain, "asked", e.Summary)
	p.field(Plain, "by", e.Actor()+", at "+moment(e.Time))
	if c := w.Change; c != nil {
		p.field(StatusTone(c.Status), "now", fmt.Sprintf("change %s is %s", c.ID, ChangeStatus(*c)))
		p = append(p, Quoted(c.Detail)...)
	}
	var remedies Page
	if c := w.Change; c != nil && c.Status == oplog.Waiting {
		remedies.Addf(Plain, "  - read it with lonca change %s; then lonca approve %s lets it land", c.ID, c.ID)
	}
	for _, g := range w.Grounds {
		p.heading("Rule " + g.Rule)
		for _, message := range g.Messages {
			p.Addf(Plain, "  - %s", message)
		}
		p = append(p, Quoted(g.Cedar)...)
		for _, remedy := range g.Remedies {
			remedies.Addf(Plain, "  - %s", strings.ReplaceAll(remedy, "\n", " "))
		}
	}
	p.heading("Facts")
	for _, f := range w.Facts {
		if strings.Contains(f.Value, "\n") {
			p = append(append(p, Linef(Plain, "  %s", f.Name)), Quoted(f.Value)...)
		} else {
			p.field(Plain, f.Name, f.Value)
		}
	}
	if len(remedies) > 0 {
		p.heading("What would change it")
	}
	return append(p, remedies...)
}
