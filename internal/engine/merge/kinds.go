package merge

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"lonca.dev/lonca/internal/engine/symbols"
)

// listKind is one kind of place where the order of two additions does not matter.
type listKind struct {
	// holds reports whether the entries of the three versions are in such a place.
	holds func(l *list, entries [3][]entry) bool
	// begins reports whether a line can be the first of an entry.
	begins func(l *list, line []byte) bool
	key    func(l *list, e *entry) string
	// separator, if it is not nil, follows each entry but the last, which ends as the last did before.
	separator []byte
	// set means that an entry stands for itself, so that one which both sides add is written once.
	set bool
	// cumulative means that two replacements of one entry can both stand.
	cumulative bool
}

var listKinds = []*listKind{&checksums, &records, &bullets, &clauses, &alternatives, &elements, &styles, &calls}

// The shapes of entries, and of the lines that open their lists.
var shapes = sync.OnceValue(func() (p struct {
	records, declarative                                                                      *regexp.Regexp
	bullet, clause, arm, choice, condition, jump, named, builder, call, ordered, quoted, enum *regexp.Regexp
},
) {
	p.records = regexp.MustCompile(
		`(?i)^(go\.(mod|work|sum|work\.sum)|.*(requirements|constraints).*\.(txt|in)|\.\w+ignore|` +
			`(authors|contributors|thanks)(\.txt)?|\.mailmap|.*\.properties|\.env(\..+)?|\.tool-versions)$`)
	p.declarative = regexp.MustCompile(`^((Gem|Pod|Brew)file|BUILD|CMakeLists\.txt)$|` +
		`\.(gradle|groovy|cmake|bazel|bzl|xml|\w+proj|html|vue|svelte|scala|dart|lua|exs?)$`)
	p.bullet = regexp.MustCompile(`^\s*([-*+]\s|\|.*\|\s*$)`)
	p.clause = regexp.MustCompile(`^\s*(case|when)\s`)
	p.arm = regexp.MustCompile(`^\s*[^_\s].*?\s(=>|->)`)
	p.choice = regexp.MustCompile(`\b(match|when|switch)\b`)
	p.condition = regexp.MustCompile(`\s(if|when|where|[<>=!]=|[<>]|&&|\|\|)\s|\.\.|^\s*(default|else)\b|^case _`)
	p.jump = regexp.MustCompile(`(\b(break|continue|return|throw|goto)\b[^:]*|[{}]|->.*)$`)
	p.named = regexp.MustCompile(`^((?:"[^"\n]*"|'[^'\n]*'|\[[^\]\n]*\]|[\w.$:-]*\w)\??)\s*(:[^:]|=[^=]|to\s)`)
	p.builder = regexp.MustCompile(`([=:]\s*|Of|\.of|\.ofEntries|asList|\barray|\bin |[lL]ist|[sS]et)(<.*>)?$`)
	p.call = regexp.MustCompile(`^\s*(?:await )?(?:(<[\w.:-]+)|(assert|import|from|export|#include)\s|` +
		`([\w$@]+)(?:\[.*\]|(?:\.|->)\w+)\s*=[^=]|([\w$.:>!-]*[\w!])(?:(?:<.*>)?\(| ["':]))`)
	p.ordered = regexp.MustCompile(
		`(?i)(^|[.:>])(use$|(f|s|sn)?(write|print|read|scan|put[sc]|echo|encode|decode|sleep))|` +
			`^(if|for|foreach|while|switch|return|throw|raise|yield|else|elif|catch|defer|go|func|function|when|case)$`)
	p.quoted = regexp.MustCompile("\"(?:[^\"\\\\\n]|\\\\.)*\"|'[^'\n]*'|`[^`]*`")
	p.enum = regexp.MustCompile(`\benum\b`)
	return p
})

func isProse(file string) bool {
	return slices.Contains([]string{"", ".md", ".markdown", ".mdx", ".rst", ".txt", ".adoc", ".rdoc"},
		strings.ToLower(path.Ext(file)))
}

func holdsRecords(file string) bool {
	return shapes().records.MatchString(path.Base(file)) || path.Base(path.Dir(file)) == "requirements" && isProse(file)
}

func isStyle(file string) bool {
	return slices.Contains([]string{".css", ".scss", ".less"}, strings.ToLower(path.Ext(file)))
}

func anyLine(_ *list, line []byte) bool { return !continues(line) }

func wholeText(_ *list, e *entry) string { return string(squeezed(e.code)) }

// every reports whether all entries of all versions are accepted.
func every(entries [3][]entry, accept func(e entry) bool) bool {
	return !slices.ContainsFunc(slices.Concat(entries[:]...), func(e entry) bool { return !accept(e) })
}

// checksums are the lines of go.sum, which may hold more than is needed.
var checksums = listKind{
	holds: func(l *list, _ [3][]entry) bool {
		return path.Base(l.file) == "go.sum" || path.Base(l.file) == "go.work.sum"
	},
	begins: anyLine,
	key: func(_ *list, e *entry) string {
		module, _, _ := bytes.Cut(e.code, []byte(" h1:"))
		return string(module)
	},
	set:        true,
	cumulative: true,
}

// records are the lines of a file that has one to a dependency, a setting, a pattern or a person.
var records = listKind{
	holds: func(l *list, _ [3][]entry) bool { return holdsRecords(l.file) },
	// A pattern that undoes another must stay below it.
	begins: func(_ *list, line []byte) bool { return !continues(line) && !bytes.HasPrefix(line, []byte("!")) },
	key: func(l *list, e *entry) string {
		line := string(e.head())
		fields := strings.Fields(strings.TrimPrefix(strings.TrimPrefix(line, "export "), "require "))
		switch name := strings.ToLower(path.Base(l.file)); {
		case strings.Contains(name, "author"), strings.Contains(name, "contributor"), strings.Contains(name, "thanks"),
			name == ".mailmap", strings.HasSuffix(name, "ignore"), len(fields) == 0, strings.HasPrefix(line, "-"):
			return line
		case fields[0] == "replace" || fields[0] == "exclude" || fields[0] == "use" || fields[0] == "tool":
			return strings.Join(fields[:min(2, len(fields))], " ")
		}
		end := strings.IndexAny(fields[0]+"=", "=<>~!;[:")
		return strings.ToLower(fields[0][:end])
	},
	set: true,
}

// bullets are the items of a list or the rows of a table in prose, and the items of a sequence in YAML.
var bullets = listKind{
	holds: func(l *list, entries [3][]entry) bool {
		if symbols.Language(l.file) != ".yaml" {
			return isProse(l.file)
		}
		// The arguments of a command go by their order.
		return every(entries, func(e entry) bool {
			return !bytes.HasPrefix(bytes.TrimLeft(e.code[1:], ` "'`), []byte("-"))
		})
	},
	begins: func(_ *list, line []byte) bool { return shapes().bullet.Match(line) },
	key: func(l *list, e *entry) string {
		if cells := bytes.Split(e.code, []byte("|")); e.code[0] == '|' {
			return string(squeezed(cells[1]))
		}
		if bytes.HasPrefix(e.code[1:], []byte(" name:")) || bytes.HasPrefix(e.code[1:], []byte(" id:")) {
			return string(e.head())
		}
		return wholeText(l, e)
	},
	set: true,
}

// clauses are those of a switch or a match, if each is for constants of its own and does not run on into the next.
var clauses = listKind{
	holds: func(l *list, entries [3][]entry) bool {
		family := symbols.Family(l.file)
		fallsThrough := slices.Contains([]string{"c", "js", "jvm", "csharp", "php"}, family)
		ends := func(code []byte) bool {
			code = bytes.TrimSpace(code)
			return !bytes.HasSuffix(code, []byte("fallthrough")) && (!fallsThrough || shapes().jump.Match(code))
		}
		if l.previous != nil && shapes().clause.Match(l.previous) && !ends(symbols.Bare(l.file, l.last)) {
			return false
		}
		return family != "" && every(entries, func(e entry) bool {
			label := clauseLabel(e.bare)
			isArm := !shapes().clause.Match(e.code)
			return !shapes().condition.Match(label) && (isArm || ends(e.bare)) &&
				(!isArm || shapes().choice.Match(l.opener) && (family == "jvm" || e.ended()))
		})
	},
	begins: func(_ *list, line []byte) bool { return shapes().clause.Match(line) || shapes().arm.Match(line) },
	key: func(_ *list, e *entry) string {
		return string(squeezed(e.code[:len(clauseLabel(e.bare))]))
	},
}

// ended reports whether a comma or a brace parts e from whatever follows.
func (e *entry) ended() bool { return len(e.separator) > 0 || bytes.HasSuffix(e.bare, []byte("}")) }

// clauseLabel returns the start of a clause's code, up to what it does.
func clauseLabel(bare []byte) []byte {
	label, _, _ := bytes.Cut(bare, newline)
	for _, end := range []string{" =>", " ->", ": ", " then "} {
		label, _, _ = bytes.Cut(label, []byte(end))
	}
	return bytes.TrimRight(label, ": {\r")
}

// alternatives are those of a union type, each on a line that begins with a bar.
var alternatives = listKind{
	holds:     func(l *list, _ [3][]entry) bool { return symbols.Family(l.file) == "js" },
	begins:    func(_ *list, line []byte) bool { return bytes.HasPrefix(bytes.TrimSpace(line), []byte("| ")) },
	key:       wholeText,
	separator: []byte{},
}

// elements are those of a literal, the members of an enumeration, and arguments that go by name.
var elements = listKind{
	holds: func(l *list, entries [3][]entry) bool {
		for _, version := range entries {
			for i, e := range version {
				if string(e.separator) != "," && (i < len(version)-1 || l.next != nil && len(e.separator) == 0) {
					return false
				}
			}
		}
		opener := symbols.Bare(l.file, l.opener)
		open := symbols.Unclosed(opener)
		if open < 0 || isProse(l.file) || !l.separated(entries) {
			return false
		}
		named := every(entries, func(e entry) bool { return shapes().named.Match(e.code) })
		switch family := symbols.Family(l.file); {
		case shapes().enum.Match(opener):
			return named && family != "" && distinctValues(entries) || slices.Contains([]string{"rust", "jvm"}, family)
		case opener[open] == '(':
			return named && !symbols.OpensParameters(opener[:open]) || shapes().builder.Match(opener[:open])
		case opener[open] == '{' && (family == "c" || family == "go") && !bytes.Contains(opener, []byte("[")):
			// A struct's fields may go by their order.
			return named || every(entries, func(e entry) bool { return bytes.ContainsAny(e.code[:1], `{"`) })
		}
		// Several numbers to a line are data, in which each has its place.
		return every(entries, func(e entry) bool {
			return !bytes.Contains(e.bare, []byte(",")) || !isNumber(e.bare[:1]) || e.bare[0] == 'v'
		})
	},
	begins:    anyLine,
	key:       elementKey,
	separator: []byte(","),
}

// distinctValues reports whether no two members of an enumeration that the sides add are given one value.
func distinctValues(entries [3][]entry) bool {
	names := make(map[string]string)
	return every(entries, func(e entry) bool {
		name, value, _ := strings.Cut(string(squeezed(e.code)), "=")
		other, taken := names[value]
		names[value] = name
		return !taken || other == name
	})
}

func elementKey(l *list, e *entry) string {
	if name := shapes().named.FindSubmatch(slices.Concat(e.head(), []byte(" "))); name != nil {
		return strings.Trim(string(name[1]), `"'`)
	}
	return subject(l, e)
}

// separated reports whether commas show that the entries are those of a list, and not statements in a block.
func (l *list) separated(entries [3][]entry) bool {
	comma := func(e entry) bool { return string(e.separator) == "," }
	return slices.ContainsFunc(slices.Concat(entries[:]...), comma) ||
		bytes.HasSuffix(bytes.TrimSpace(l.opener), []byte("["))
}

// subject returns what an entry is about: a route, or else the strings of its first line, or else all of it.
func subject(l *list, e *entry) string {
	head := e.head()
	found := shapes().quoted.FindAllIndex(head, -1)
	if len(found) == 0 {
		return wholeText(l, e)
	}
	for _, at := range found {
		if head[at[0]+1] == '/' {
			return string(squeezed(head[:at[1]]))
		}
	}
	if len(head) < len(e.code) && !bytes.ContainsAny(head[len(head)-1:], "{o:") { // its arguments go on below
		return wholeText(l, e)
	}
	return string(squeezed(head[:found[len(found)-1][1]]))
}

// styles are the rules of a style sheet, and the properties of one.
var styles = listKind{
	holds: func(l *list, entries [3][]entry) bool {
		return isStyle(l.file) &&
			every(entries, func(e entry) bool { return e.ended() && string(e.separator) != "," }) &&
			!bytes.HasSuffix(bytes.TrimSpace(l.last), []byte(","))
	},
	begins: anyLine,
	key: func(_ *list, e *entry) string {
		if selector, _, isRule := bytes.Cut(e.code, []byte("{")); isRule {
			return string(squeezed(selector))
		}
		property, _, _ := bytes.Cut(e.code, []byte(":"))
		return string(property)
	},
}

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
		return family != "" && (symbols.Family(l.file) != "" || shapes().declarative.MatchString(path.Base(l.file))) &&
			(inRun || named) && !bytes.HasSuffix(bytes.TrimSpace(l.last), []byte(","))
	},
	begins: func(_ *list, line []byte) bool {
		family, _ := callee(line)
		return family != ""
	},
	key: func(l *list, e *entry) string {
		if m := shapes().call.FindSubmatch(e.code); m != nil && m[3] != nil {
			return string(squeezed(e.code[:len(m[0])-1]))
		}
		return subject(l, e)
	},
}

// callee returns what a statement has in common with those that are like it, and whether its first argument is a name.
// Routes are alike if they have one receiver, as get and post do. Other calls have one verb.
func callee(line []byte) (family string, named bool) {
	m := shapes().call.FindSubmatch(line)
	if m == nil {
		return "", false
	}
	if m[4] == nil {
		return strings.Replace(string(slices.Concat(m[1], m[2], m[3])), "from", "import", 1), false
	}
	function := string(m[4])
	if shapes().ordered.MatchString(function) {
		return "", false
	}
	arguments := bytes.TrimLeft(line[bytes.Index(line, m[4])+len(m[4]):], "( ")
	named = len(arguments) > 1 && bytes.ContainsAny(arguments[:1], "\"'`:")
	if named && arguments[1] == '/' {
		return function[:strings.LastIndexAny(function, ".:>")+1] + "/", true
	}
	// Of a name such as assertEqual or AddScoped, the verb is enough.
	method := strings.LastIndexAny(function, ".:>") + 1
	if end := strings.IndexFunc(function[min(method+1, len(function)):], unicode.IsUpper); end > 0 {
		function = function[:method+1+end]
	}
	return function + "(", named
}
