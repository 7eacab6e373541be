package symbols

import (
	"bytes"
	"path"
	"slices"
	"strings"
)

// Use is one place where code uses a function.
type Use struct {
	// known is false if its arguments cannot be counted: the function is passed on, or a list is spread into them.
	known      bool
	positional int
	keywords   []string
}

// maxCallBytes is how much of one call is read.
const maxCallBytes = 16 << 10

// constructors are the methods that are called by the name of their type.
var constructors = []string{"__init__", "__new__", "constructor", "initialize", "__construct", "init"}

// AsCalled returns t under the name that its callers write.
func (t Target) AsCalled() Target {
	if owner := t.owner(); owner != "" && slices.Contains(constructors, t.Ident) && Family(t.File) != golang.family &&
		Family(t.File) != rust.family {
		return Target{t.File, &Unit{Name: owner, Ident: owner, Signature: t.Signature}}
	}
	return t
}

// Uses returns the uses of t in text, which is from file.
func (t Target) Uses(file string, text []byte) []Use {
	const most = 1000
	if !bytes.Contains(text, []byte(t.Ident)) {
		return nil
	}
	accepts := t.accepts(file, text)
	var uses []Use
	for word, at := range CodeWords(file, text) {
		if end := at + len(word); string(word) == t.Ident && len(uses) < most && accepts(mentionAt(text, at, end)) {
			uses = append(uses, readUse(file, text[end:min(len(text), end+maxCallBytes)]))
		}
	}
	return uses
}

// readUse reads the text that follows a function's name.
func readUse(file string, text []byte) Use {
	open := 0
	if hasPrefixAt(text, 0, "<") {
		_, open = splitList(text, 0, true, false)
	}
	if !hasPrefixAt(text, open, "(") {
		return Use{}
	}
	args, end := splitList(text, open, false, languageOf(file).hashComments)
	use := Use{known: end < maxCallBytes}
	family := Family(file)
	for _, arg := range args {
		name := arg[:wordEnd([]byte(arg), 0)]
		named := name != "" && family != "js" && family != swift.family &&
			(indexOutside(arg, '=') == len(name) || indexOutside(arg, ':') == len(name))
		switch {
		case strings.HasPrefix(arg, "...") || strings.HasSuffix(arg, "...") ||
			spreadsByStar(family) && strings.HasPrefix(arg, "*"):
			use.known = false
		case named:
			use.keywords = append(use.keywords, name)
		default:
			use.positional++
		}
	}
	return use
}

// Alteration is a change to how a function is called.
type Alteration struct {
	before, after signature
	// read is whether both signatures could be divided, and untyped whether their types bind no caller.
	read, untyped bool
	// byName is whether a caller may name any parameter.
	byName bool
	// counted is whether a call must give each parameter one argument in its brackets, or be of another function.
	counted bool
}

// Alter returns the change from one version of a function in file to another.
func Alter(file string, before, after *Unit) Alteration {
	was, readBefore := readSignature(file, before)
	is, readAfter := readSignature(file, after)
	a := Alteration{before: was, after: is, read: readBefore && readAfter, untyped: untyped(file)}
	a.byName = Family(file) == python.family
	a.counted = a.byName || !a.untyped && !slices.Contains([]string{".swift", ".kt", ".kts", ".php"}, path.Ext(file))
	return a
}

// Harmless reports whether every use that was right still is.
func (a Alteration) Harmless() bool { return !a.MayBreak(Use{}) }

// Rejects reports whether use was right, and now has too few arguments, too many, or one of an unknown name.
func (a Alteration) Rejects(use Use) bool {
	_, was := a.before.bind(use)
	_, is := a.after.bind(use)
	return a.read && use.known && was && !is
}

// MayBreak reports whether a use that was right may not be now.
func (a Alteration) MayBreak(use Use) bool {
	_, fits := a.before.bind(use)
	if a.read && a.counted && use.known && !fits {
		return false
	}
	if !a.read || !a.keepsFrame() {
		return true
	}
	uses := []Use{use}
	if !fits || !use.known {
		uses = a.before.extremes(a.byName)
	}
	return slices.ContainsFunc(uses, func(use Use) bool {
		was, fitted := a.before.bind(use)
		is, fits := a.after.bind(use)
		return fitted && (!fits || !slices.EqualFunc(was, is, a.keepsMeaning))
	})
}

// keepsFrame reports whether all around the parameters is as it was, or is only more open.
func (a Alteration) keepsFrame() bool {
	words := func(s signature) []string {
		var kept []string
		for token := range Tokens([]byte(s.before)) {
			kept = append(kept, string(token))
		}
		return kept
	}
	was, is := words(a.before), words(a.after)
	opening := []string{"export", "public", "pub", "open"}
	idle := []string{"const", "let", "var", "function", "=", "inline", "final", "override", "private", "protected"}
	for _, word := range is {
		hides := word == "private" || word == "protected"
		if !slices.Contains(was, word) && (hides || !slices.Contains(opening, word) && !slices.Contains(idle, word)) {
			return false
		}
	}
	for _, word := range was {
		if !slices.Contains(is, word) && !slices.Contains(idle, word) {
			return false
		}
	}
	result := func(s signature) string { return strings.TrimSuffix(s.after, "=>") }
	// A result that was inferred is only being written down.
	spelt := result(a.before) == "" && strings.HasPrefix(result(a.after), ":")
	return a.untyped || spelt || result(a.before) == result(a.after)
}

// keepsMeaning reports whether an argument that went to one parameter may go to another.
func (a Alteration) keepsMeaning(was, is parameter) bool {
	has := func(s signature, name string) bool {
		return name != "" && slices.ContainsFunc(s.params, func(p parameter) bool { return p.name == name })
	}
	if was.name != is.name && !is.rest && !was.rest && (has(a.after, was.name) || has(a.before, is.name)) {
		return false // not renamed, but moved
	}
	if a.untyped || is.kind == "any" || is.kind == "unknown" {
		return true
	}
	alternatives := strings.Split(is.kind, "|")
	return !slices.ContainsFunc(strings.Split(was.kind, "|"), func(kind string) bool {
		return !slices.Contains(alternatives, kind)
	})
}

// bind returns the parameter that takes each argument of use, and whether the use fits.
func (s signature) bind(use Use) (taking []parameter, fits bool) {
	given := make([]bool, len(s.params))
	take := func(match func(at int, p parameter) bool) bool {
		for at, p := range s.params {
			if match(at, p) {
				given[at] = true
				taking = append(taking, p)
				return true
			}
		}
		return false
	}
	for range use.positional {
		if !take(func(at int, p parameter) bool { return !p.keyword && (p.rest || !given[at]) }) {
			return nil, false
		}
	}
	for _, name := range use.keywords {
		if !take(func(at int, p parameter) bool { return p.name == name && !p.rest && !given[at] }) &&
			!take(func(_ int, p parameter) bool { return p.keyword && p.rest }) {
			return nil, false
		}
	}
	for at, p := range s.params {
		if !given[at] && !p.optional {
			return nil, false
		}
	}
	return taking, true
}

// extremes returns uses that stand for all that fit s: the least, the most, and if wanted, all by name.
func (s signature) extremes(byName bool) []Use {
	var least, most, named Use
	for _, p := range s.params {
		name := p.name
		if p.rest {
			name = "*" // no parameter's own
		}
		for _, use := range []*Use{&least, &most, &named} {
			switch {
			case use == &least && p.optional, use == &named && p.rest && !p.keyword:
			case p.keyword || use == &named:
				use.keywords = append(use.keywords, name)
			default:
				use.positional++
			}
		}
	}
	if byName {
		return []Use{least, most, named}
	}
	return []Use{least, most}
}
