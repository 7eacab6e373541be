package merge

import (
	"bytes"
	"path"
	"slices"
	"strings"
	"unicode"

	"lonca.dev/lonca/internal/base/text"
	"lonca.dev/lonca/internal/engine/symbols"
)

// A callStart holds a tag, a keyword, what is assigned into, or a function. An orderedCall is no entry of a list.
var (
	callStart = text.Pattern(`^\s*(?:await )?(?:(<[\w.:-]+)|(assert|import|from|export|#include)\s|` +
		`([\w$@]+)(?:\[.*\]|(?:\.|->)\w+)\s*=[^=]|([\w$.:>!-]*[\w!])(?:(?:<.*>)?\(| ["':]))`)
	orderedCall = text.Pattern(
		`(?i)(^|[.:>])(use$|(f|s|sn)?(write|print|read|scan|put[sc]|echo|encode|decode|sleep))|` +
			`^(if|for|foreach|while|switch|return|throw|raise|yield|else|elif|catch|defer|go|func|function|when|case)$`)
	declarativeFile = text.Pattern(`^((Gem|Pod|Brew)file|BUILD|CMakeLists\.txt)$|` +
		`\.(gradle|groovy|cmake|bazel|bzl|xml|\w+proj|html|vue|svelte|scala|dart|lua|exs?)$`)
)

// calls are a run of statements that are alike: routes, registrations, assertions, or elements of markup.
var calls = listKind{
	holds: func(l *list, entries [3][]entry) bool {
		all := slices.Concat(entries[:]...)
		family, named := callee(all[0].head())
		for _, e := range all {
			own, hasName := callee(e.head())
			named = named && hasName
			if own != family || string(e.separator) == "," {
				return false
			}
		}
		like := func(line []byte) bool {
			other, _ := callee(line)
			return other == family
		}
		inRun := len(entries[base]) > 0 || like(l.previous) || like(l.next)
		return family != "" && (symbols.Family(l.file) != "" || declarativeFile().MatchString(path.Base(l.file))) &&
			(inRun || named) && !bytes.HasSuffix(bytes.TrimSpace(l.last), []byte(","))
	},
	begins: func(_ *list, line []byte) bool {
		family, _ := callee(line)
		return family != ""
	},
	key: func(l *list, e *entry) string {
		if m := callStart().FindSubmatch(e.code); m != nil && m[3] != nil {
			return string(squeezed(e.code[:len(m[0])-1]))
		}
		return subject(l, e)
	},
}

// callee returns what a statement has in common with those that are like it, and whether its first argument is a name.
// Routes are alike if they have one receiver, as get and post do. Other calls have one verb.
func callee(line []byte) (family string, named bool) {
	m := callStart().FindSubmatch(line)
	if m == nil {
		return "", false
	}
	if m[4] == nil {
		return strings.Replace(string(slices.Concat(m[1], m[2], m[3])), "from", "import", 1), false
	}
	function := string(m[4])
	arguments := bytes.TrimLeft(line[bytes.Index(line, m[4])+len(m[4]):], "( ")
	named = len(arguments) > 1 && bytes.ContainsAny(arguments[:1], "\"'`:")
	isRoute := named && arguments[1] == '/'
	if orderedCall().MatchString(function) && (!isRoute || !strings.HasSuffix(function, ".use")) {
		return "", false
	}
	if isRoute {
		return function[:strings.LastIndexAny(function, ".:>")+1] + "/", true
	}
	// Of a name such as assertEqual or AddScoped, the verb is enough.
	method := strings.LastIndexAny(function, ".:>") + 1
	if end := strings.IndexFunc(function[min(method+1, len(function)):], unicode.IsUpper); end > 0 {
		function = function[:method+1+end]
	}
	return function + "(", named
}
