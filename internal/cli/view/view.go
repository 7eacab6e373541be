// Package view words and colours what the daemon reports, for the command
// line and the dashboard alike. Nothing that it is given can act on a terminal.
package view

import (
	"fmt"
	"strings"
	"time"

	"lonca.dev/lonca/internal/base/text"
)

// Tone is the parameter of the SGR sequence that colours a line. They are all
// of the basic palette, so the terminal's theme decides how they look.
type Tone string

// The tones.
const (
	Plain   Tone = ""
	Strong  Tone = "1"
	Faint   Tone = "2"
	Inverse Tone = "7"
	Bad     Tone = "31"
	Good    Tone = "32"
	Warning Tone = "33"
	Marker  Tone = "36"
)

// Paint returns s in the tone.
func (t Tone) Paint(s string) string {
	if t == Plain {
		return s
	}
	return "\x1b[" + string(t) + "m" + s + "\x1b[m"
}

// Line is one line for a terminal. Its text has no control character.
type Line struct {
	Tone Tone
	Text string
}

// Linef returns a line, with whatever could steer a terminal spelled out.
func Linef(tone Tone, format string, args ...any) Line {
	return Line{tone, text.Line(fmt.Sprintf(format, args...))}
}

// Page is lines in order.
type Page []Line

// Addf adds a line.
func (p *Page) Addf(tone Tone, format string, args ...any) {
	*p = append(*p, Linef(tone, format, args...))
}

// field adds a named value, unless it is empty.
func (p *Page) field(tone Tone, name, value string) {
	if value != "" {
		p.Addf(tone, "  %-12s %s", name, value)
	}
}

// heading starts a section.
func (p *Page) heading(title string) { *p = append(*p, Line{}, Linef(Strong, "%s", title)) }

// Quoted returns someone else's lines, set off so that they cannot pass for ours.
func Quoted(lines string) Page {
	var p Page
	for line := range strings.Lines(text.Block(lines)) {
		p.Addf(Plain, "    | %s", untab(strings.TrimSuffix(line, "\n")))
	}
	return p
}

func untab(s string) string { return strings.ReplaceAll(s, "\t", "    ") }

// FromNow returns a moment as "in 5m" or "3h ago".
func FromNow(t time.Time) string {
	if d := time.Until(t); d >= 0 {
		return "in " + Span(d)
	}
	return Span(time.Since(t)) + " ago"
}

// Span returns a length of time in one unit, as in "5m".
func Span(d time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case d >= 2*day:
		return fmt.Sprintf("%dd", d.Round(day)/day)
	case d >= 2*time.Hour:
		return fmt.Sprintf("%dh", d.Round(time.Hour)/time.Hour)
	case d >= 2*time.Minute:
		return fmt.Sprintf("%dm", d.Round(time.Minute)/time.Minute)
	default:
		return fmt.Sprintf("%ds", d/time.Second)
	}
}
