package view

import (
	"cmp"
	"fmt"
	"strings"

	"lonca.dev/lonca/internal/base/text"
	"lonca.dev/lonca/internal/wire"
)

// UpstreamLag says how far behind the upstream trunk is.
func UpstreamLag(u *wire.Upstream) string {
	switch {
	case u.Seen.IsZero():
		return "the upstream has not been seen since the daemon started"
	case u.Diverged && u.Tip.IsZero():
		return "MISSING from the upstream " + FromNow(u.Seen)
	case u.Diverged && u.Behind == 0:
		return "DIVERGED from the upstream, which lacks commits of it, " + FromNow(u.Seen)
	case u.Diverged:
		return fmt.Sprintf("DIVERGED from the upstream and behind it by %s, %s",
			text.Count(u.Behind, "commit"), FromNow(u.Seen))
	case u.Behind > 0:
		return fmt.Sprintf("behind the upstream by %s, %s", text.Count(u.Behind, "commit"), FromNow(u.Seen))
	default:
		return "level with the upstream " + FromNow(u.Seen)
	}
}

// upstreamStops returns what keeps changes from the upstream, if there is one.
func upstreamStops(u *wire.Upstream) Page {
	var p Page
	switch {
	case u == nil:
		return nil
	case u.Diverged:
		p.Addf(Bad, "NOTHING LANDS%s: %s; see lonca upstream show", on(u.Target), u.Problem)
	case u.Suspended:
		p.Addf(Bad, "%s; %s", u.Problem, cmp.Or(strings.ReplaceAll(u.Hint, "\n", " "), "a person does that"))
	case u.Problem != "":
		p.Addf(Bad, "%s, since %s; see lonca upstream show", u.Problem, FromNow(u.Failing))
	}
	for _, further := range u.Further {
		if further.Problem != u.Problem {
			p = append(p, upstreamStops(further)...)
		}
	}
	return p
}

// starvation warns of each queue that others' pushes to the upstream keep from finishing.
func starvation(u *wire.Upstream) Page {
	if u == nil {
		return nil
	}
	var p Page
	if u.Starved() {
		p.Addf(Warning, "the queue has started again %d times in a row, because others pushed to the upstream first",
			u.Overtaken)
	}
	for _, further := range u.Further {
		p = append(p, starvation(further)...)
	}
	return p
}

// Upstream returns all that is known of the upstream.
func Upstream(u *wire.Upstream) Page {
	p := Page{Linef(Strong, "trunk follows %s of the upstream, and changes land by %s", u.Branch, u.Land)}
	p.field(Plain, "trunk", UpstreamLag(u))
	p.field(Plain, "url", u.URL)
	p.field(Plain, "key", u.PublicKey)
	if u.Forge != "" {
		p.field(Plain, "forge", fmt.Sprintf("%s, with %s open", u.Forge, text.Count(u.Requests, "pull request")))
	}
	p.field(Plain, "auto-merge", string(u.AutoMerge))
	for _, a := range u.Accounts {
		p.field(Plain, "author", fmt.Sprintf("%s is %s <%s>", a.Person, a.Name, a.Email))
	}
	if u.Signs {
		p.field(Plain, "commits", "signed")
	}
	if u.Starved() {
		p.field(Warning, "overtaken", fmt.Sprintf("%d times in a row", u.Overtaken))
	}
	p.field(Bad, "problem", u.Problem)
	p.field(Plain, "hint", u.Hint)
	if u.Error != u.Problem {
		p = append(p, Quoted(u.Error)...)
	}
	for _, further := range u.Further {
		p.heading(further.Target)
		p.field(Plain, "stands", UpstreamLag(further))
		p.field(Bad, "problem", further.Problem)
		p.field(Plain, "hint", further.Hint)
	}
	return p
}
