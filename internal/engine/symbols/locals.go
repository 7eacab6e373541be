package symbols

import (
	"bytes"
	"iter"
	"slices"

	"lonca.dev/lonca/internal/base/text"
)

// Source is the text of a file of code, read for its parameters and local variables.
// It goes by the look of a declaration and by indentation, so it needs no parser.
type Source struct {
	family     string
	text, bare []byte
}

// NewSource reads the text of the named file.
func NewSource(file string, text []byte) Source { return Source{Family(file), text, Bare(file, text)} }

// reach bounds how far a list of parameters is followed, in bytes.
const reach = 4096

// places yields the offsets between from and to at which text has the word, other than after a dot or the like.
func places(text []byte, word string, from, to int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for at := from; ; at += len(word) {
			i := bytes.Index(text[min(at, to):to], []byte(word))
			if i < 0 {
				return
			}
			at += i
			if at > 0 && isWordByte(text[at-1]) || wordEnd(text, at) != at+len(word) {
				continue
			}
			spread := bytes.HasSuffix(text[:at], []byte(".."))
			if (spread || !mentionAt(text, at, at+len(word)).Qualified) && !yield(at) {
				return
			}
		}
	}
}

// Uses counts the places between two offsets that read the variable of that name, also from within a string.
func (s Source) Uses(word string, from, to int) int {
	uses := 0
	for at := range places(s.text, word, from, to) {
		before := s.text[:at]
		after := bytes.TrimLeft(s.text[at+len(word):], " ")
		switch {
		case s.bare[at] == ' ':
		case s.bare[at] != s.text[at]:
			if slices.ContainsFunc([]string{"{", "$", `\(`}, func(opener string) bool {
				return bytes.HasSuffix(before, []byte(opener))
			}) {
				uses++
			}
		case hasPrefixAt(after, 0, "=") && !hasPrefixAt(after, 0, "=="): // it is written to, or names an argument
		case hasPrefixAt(after, 0, ":") && bytes.IndexByte([]byte("{(,"), s.lastByte(at)) >= 0: // it is a key
		default:
			uses++
		}
	}
	return uses
}

// lastByte returns the last byte of code before the offset.
func (s Source) lastByte(at int) byte {
	if end := trimEnd(s.bare, 0, at); end > 0 {
		return s.bare[end-1]
	}
	return 0
}

// Declares finds the first place between two offsets that declares a parameter or
// a local variable of that name, and returns the offset at which its scope ends.
func (s Source) Declares(word string, from, to int) (end int, found bool) {
	// A declaration is among the first mentions of its name.
	tries := 64
	for at := range places(s.bare, word, from, to) {
		tries--
		if tries < 0 {
			break
		}
		start := s.lineStart(at)
		before := s.bare[max(start, at-reach):at]
		after := s.bare[at+len(word) : min(lineEnd(s.bare, at), at+reach)]
		if open, ok := s.parameterList(at); ok && s.isParameter(at, after) {
			return s.blockEnd(s.lineStart(open), at, true), true
		}
		if s.isBareParameter(before, after) {
			return s.blockEnd(start, at, true), true
		}
		if s.indent(start) == 0 || !s.isLocal(before, after) {
			continue
		}
		if header, ok := s.function(start); ok {
			return s.blockEnd(header, at, true), true
		}
		return s.blockEnd(start, at, blockHeader().Match(before)), true
	}
	return 0, false
}

// The shapes of the code before a declared name on its line, and after it.
var (
	declaringKeyword = text.Pattern(`\b(var|let|const|val|for|as|mut)\s+(\w+\s*,\s*|[({\[]\s*|\.\.\.)*\$?$`)
	blockHeader      = text.Pattern(`^[\s}]*(else )?(for|foreach|if|while|switch)\b`)
	functionKeyword  = text.Pattern(`\b(def|fn|func|fun|function|init|constructor)\b`)
	controlKeyword   = text.Pattern(`\b(if|elif|while|for|foreach|switch|match|when|with|case|return|using|lock)\b`)
	bodyStart        = text.Pattern(`^\s*(\{|=>|->|:|throws\b|const\b|noexcept\b|override\b)`)
	leadingNames     = text.Pattern(`^\s*(\$?\w+\s*,\s*)*\$?$`)
	assignedTo       = text.Pattern(`^(\s*,\s*\w+)*\s*(:[^=]+)?=[^=~>]`)
	shortAssignment  = text.Pattern(`^(\s*,\s*\w+)*\s*:=`)
	leadingType      = text.Pattern(`(\w+|\S>|\])\??(\s+[*&]*|[*&]+\s+|\.\.\.\s*)$`)
	earlierNames     = text.Pattern(`^\s*([\w:<>\[\]]+\s+)+([*&]*\w+(\[\w*\])*(\s*=[^,()]+)?\s*,\s*)+[*&]*$`)
	nameEnd          = text.Pattern(`^\s*([;,):\[]|=[^=]|$)`)
	openBars         = text.Pattern(`(\bdo|\bmove|[({=,])\s*\|\s*([(*&]*\w+\)*\s*,\s*)*[(*&]*$`)
	loopStart        = text.Pattern(`\bfor\s+\(\s*$`)
	loopNameEnd      = text.Pattern(`^\s*([,)=]|:[^:]|(in|of)\b)`)
	arrowStart       = text.Pattern(`^\s*[=-]>`)
)

func (s Source) isLocal(before, after []byte) bool {
	switch {
	case loopStart().Match(before): // a keyword or a type may come first
		return loopNameEnd().Match(after)
	case declaringKeyword().Match(before), shortAssignment().Match(after):
		return true
	case s.assignmentDeclares():
		return leadingNames().Match(before) && assignedTo().Match(after) &&
			!bytes.HasSuffix(bytes.TrimSpace(after), []byte(","))
	}
	if s.typeComesFirst() && earlierNames().Match(before) {
		return nameEnd().Match(after)
	}
	return s.typeComesFirst() && !bytes.ContainsAny(before, "=") && isTyped(before, after) &&
		(!bytes.ContainsAny(before, "(") || blockHeader().Match(before) && bytes.ContainsAny(after, "=:"))
}

// isBareParameter reports whether a name is a parameter of a block or a closure that has no brackets around them.
func (s Source) isBareParameter(before, after []byte) bool {
	if s.family == ruby.family || s.family == rust.family {
		return openBars().Match(before)
	}
	arrows := s.family == javascript.family || s.family == csharp.family || s.family == java.family
	return arrows && arrowStart().Match(after) && bytes.ContainsAny(before, "({=")
}

func (s Source) assignmentDeclares() bool {
	return s.family == python.family || s.family == ruby.family || s.family == php.family
}

func (s Source) typeComesFirst() bool {
	return s.family == plainC.family || s.family == java.family || s.family == csharp.family
}

// isTyped reports whether a name stands after its type.
func isTyped(before, after []byte) bool {
	m := leadingType().FindSubmatch(before)
	return m != nil && nameEnd().Match(after) &&
		!slices.Contains([]string{
			"return", "throw", "new", "delete", "else", "case", "goto", "in", "await",
		}, string(m[1]))
}

// isParameter reports whether the word at the offset, in a list of parameters, is the name of one.
func (s Source) isParameter(at int, after []byte) bool {
	before := s.bare[max(0, at-reach):at]
	typeFollows := hasPrefixAt(after, 0, ":") && !hasPrefixAt(after, 0, "::")
	if s.typeComesFirst() {
		return typeFollows || isTyped(before, after)
	}
	rest := bytes.TrimRight(before, "*&.")
	return typeFollows || bytes.IndexByte([]byte("(,{[$"), s.lastByte(at-len(before)+len(rest))) >= 0
}

// parameterList returns the offset of the bracket that opens the list of parameters around an offset, if it is in one.
func (s Source) parameterList(at int) (open int, found bool) {
	from := max(0, at-reach)
	open = from + Unclosed(s.bare[from:at])
	const deepest = 4
	for depth := 0; open >= from && depth < deepest && s.opensPattern(open); depth++ {
		open = from + Unclosed(s.bare[from:open])
	}
	if open < from || s.bare[open] != '(' {
		return 0, false
	}
	head := s.bare[max(from, s.lineStart(open)):open]
	closed := open + 1
	for depth := 1; depth > 0 && closed < min(len(s.bare), at+reach); closed++ {
		depth += OpenBrackets(s.bare[closed : closed+1])
	}
	rest := s.bare[closed:min(len(s.bare), closed+reach)]
	if hasPrefixAt(rest, skipSpace(rest, 0), "=>") && s.family != rust.family {
		return open, true
	}
	if keyword := functionKeyword().FindAllIndex(head, -1); keyword != nil {
		return open, !bytes.ContainsAny(head[keyword[len(keyword)-1][1]:], "{=")
	}
	hasMethods := s.typeComesFirst() || s.family == javascript.family
	return open, hasMethods && bodyStart().Match(rest) && !controlKeyword().Match(head)
}

// opensPattern reports whether the bracket at the offset may take a parameter apart, as in ({ name }, [key, value]).
func (s Source) opensPattern(at int) bool {
	return (s.bare[at] == '{' || s.bare[at] == '[' && s.family == javascript.family) &&
		bytes.IndexByte([]byte("(,["), s.lastByte(at)) >= 0
}

// function returns the start of the line that defines the function around a line, where that is a variable's scope.
func (s Source) function(start int) (header int, found bool) {
	for least := s.indent(start); s.assignmentDeclares() && start > 0 && least > 0; {
		start = s.lineStart(start - 1)
		line := bytes.TrimSpace(s.bare[start:lineEnd(s.bare, start)])
		if len(line) == 0 || line[0] == '{' || line[0] == ')' || s.indent(start) >= least {
			continue
		}
		if functionKeyword().Match(line) {
			return start, true
		}
		least = s.indent(start)
	}
	return 0, false
}

// blockEnd returns the end of the block that holds the line at start or, for a header, of the one that the line opens.
func (s Source) blockEnd(start, from int, header bool) int {
	least := s.indent(start)
	for at := lineEnd(s.bare, from) + 1; at < len(s.bare); at = lineEnd(s.bare, at) + 1 {
		line := bytes.TrimSpace(s.bare[at:lineEnd(s.bare, at)])
		if len(line) == 0 || line[0] == '#' || line[0] == '_' && s.text[at] != '_' && s.indent(at) == 0 {
			continue // a directive, or the inside of a string
		}
		goesOn := bytes.ContainsAny(line[:1], "{})") && bytes.ContainsAny(line[len(line)-1:], "{:")
		if indent := s.indent(at); indent < least || indent == least && header && !goesOn {
			return at
		}
	}
	return len(s.bare)
}

func (s Source) lineStart(at int) int { return bytes.LastIndexByte(s.bare[:at], '\n') + 1 }

func (s Source) indent(start int) int {
	return len(s.text) - start - len(bytes.TrimLeft(s.text[start:], " \t"))
}

// OpensParameters reports whether the bracket after some bare code opens the parameters of a function that it defines.
func OpensParameters(bare []byte) bool { return functionKeyword().Match(bare) }
