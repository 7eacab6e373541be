package policy

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"lonca.dev/lonca/internal/base/glob"
	"lonca.dev/lonca/internal/base/text"
	"lonca.dev/lonca/internal/oplog"
)

func (j *judgement) checkCapability(c oplog.Capability) {
	const maxPatterns, maxPatternBytes = 256, 1024
	if len(c.Paths) > maxPatterns ||
		slices.ContainsFunc(c.Paths, func(p string) bool { return len(p) > maxPatternBytes }) {
		j.deny("bad_paths", "").
			sayf("a session takes at most %d patterns, of %d bytes each", maxPatterns, maxPatternBytes)
	} else if err := c.Paths.Validate(); err != nil {
		j.deny("bad_paths", "").sayf("%v", err)
	}
	if len(c.Symbols) > 0 {
		j.checkSymbols(c.Symbols)
	}
	if c.MaxFiles < 0 || c.MaxLines < 0 || c.MaxBytes < 0 {
		j.deny("bad_limit", "").sayf("a limit cannot be negative")
	}
	for _, right := range c.Without {
		if !slices.Contains(oplog.Rights(), right) {
			j.deny("bad_right", "").sayf("%.40q is not one of the operations: %s", right, text.List(oplog.Rights()))
		}
	}
}

// checkNarrower denies a capability that has anything which the session's lacks.
func (j *judgement) checkNarrower(c oplog.Capability) {
	const hint = "give it a part of your own rights, which lonca session show lists"
	own := j.session.Capability
	for _, pattern := range c.Paths {
		if !own.Paths.Contains(pattern) {
			j.deny("wider", pattern).sayf("%s is not within your paths (%s)", pattern, listPaths(own)).hintf(hint)
		}
	}
	for _, symbol := range c.Symbols {
		if !grants(own, symbol) {
			j.deny("wider", string(symbol)).sayf("%s is not yours to give", symbol).hintf(hint)
		}
	}
	for _, symbol := range own.Symbols {
		if file := oplog.Symbol(symbol.Path()); grants(c, file) && !grants(own, file) {
			j.deny("wider", string(file)).sayf("you have only a part of %s", file).
				hintf("name that part with --symbols")
		}
	}
	check := func(noun string, limit, ownLimit int64) {
		if ownLimit != 0 && limit > ownLimit {
			j.deny("wider", noun).sayf("your own changes are limited to %d %s", ownLimit, noun).hintf(hint)
		}
	}
	check("files", int64(c.MaxFiles), int64(own.MaxFiles))
	check("lines", int64(c.MaxLines), int64(own.MaxLines))
	check("bytes", c.MaxBytes, own.MaxBytes)
}

// checkRight holds the session that asks to the operations that it was given.
func (j *judgement) checkRight(right oplog.Right) {
	if slices.Contains(j.session.Capability.Without, right) {
		j.deny("no_right", string(right)).sayf("the session was started without the right to %s", right).
			hintf("ask whoever started it for a session that has it")
	}
}

// partsOf returns the symbols to which c limits a file, or none if it goes by its paths.
func partsOf(c oplog.Capability, file oplog.Path) []oplog.Symbol {
	var parts []oplog.Symbol
	for _, symbol := range c.Symbols {
		if symbol.Path() == file {
			parts = append(parts, symbol)
		}
	}
	return parts
}

// grants reports whether c covers all of symbol.
func grants(c oplog.Capability, symbol oplog.Symbol) bool {
	if parts := partsOf(c, symbol.Path()); len(parts) > 0 {
		return coversAny(parts, symbol)
	}
	return c.Paths.Match(symbol.Path().Raw())
}

func coversAny(outers []oplog.Symbol, inner oplog.Symbol) bool {
	return slices.ContainsFunc(outers, func(outer oplog.Symbol) bool { return outer.Covers(inner) })
}

func listPaths(c oplog.Capability) string { return cmp.Or(strings.Join(c.Paths, " "), "none") }

const scopeHint = "leave it out of every commit that you push, or ask a person for a session that covers it"

// Reaches reports whether the session's own capability covers any of a file.
func (s *Session) Reaches(file oplog.Path) bool {
	return s.Capability.Paths.Match(file.Raw()) || len(partsOf(s.Capability, file)) > 0
}

// checkScope reports whether session, and each of its ancestors, may change some of the file.
func (j *judgement) checkScope(session *Session, file oplog.Path) bool {
	for member := range j.Lineage(session) {
		if !member.Reaches(file) {
			j.deny("out_of_scope", string(file)).
				sayf("%s is outside the session's paths (%s)", file, listPaths(member.Capability)).hintf(scopeHint)
			return false
		}
	}
	return true
}

// checkReach reports whether session, and each of its ancestors, may change all of symbol.
func (j *judgement) checkReach(session *Session, symbol oplog.Symbol) bool {
	for member := range j.Lineage(session) {
		if parts := partsOf(member.Capability, symbol.Path()); len(parts) > 0 && !coversAny(parts, symbol) {
			j.deny("out_of_scope", string(symbol)).
				sayf("%s is outside the session's symbols (%s)", symbol, text.List(parts)).hintf(scopeHint)
			return false
		}
	}
	return j.checkScope(session, symbol.Path())
}

// checkDirScope denies a directory in which the session that asks could name no new file.
func (j *judgement) checkDirScope(dir oplog.Path) {
	fills := func(pattern string) bool {
		if strings.Contains(path.Base(pattern), "*") && strings.Contains(pattern, "/") {
			pattern = path.Dir(pattern)
		}
		return glob.List{pattern}.Match(dir.Raw())
	}
	for member := range j.Lineage(j.session) {
		if c := member.Capability; !slices.ContainsFunc(c.Paths, fills) {
			j.deny("out_of_scope", string(dir)).sayf("%s is outside the session's paths (%s)", dir, listPaths(c)).
				hintf(scopeHint)
		}
	}
}
