package merge

import (
	"bytes"

	"lonca.dev/lonca/internal/engine/symbols"
)

// unrelated reports, without parsing, that a clean merge by line hides no
// fault. Each of those takes a name that both sides add, one that a side does
// away with while the other adds it, or two edits to an enumeration.
func unrelated(file string, t Texts) bool {
	if symbols.Family(file) == "" {
		return false
	}
	was := SplitLines(t[base])
	var gained, lost [3]map[string]bool
	var enumerates [3]bool
	for side := ours; side <= theirs; side++ {
		gained[side] = make(map[string]bool)
		lost[side] = make(map[string]bool)
		edits := editsOf(was, SplitLines(t[side]))
		for _, e := range edits {
			for word, n := range e.gains(symbols.Words) {
				if n > 0 && !isKeyword(word) {
					gained[side][word] = true
				} else if n < 0 {
					lost[side][word] = true
				}
			}
		}
		enumerates[side] = touchesEnumeration(was, edits)
	}
	for side := ours; side <= theirs; side++ {
		other, searches := ours+theirs-side, 0
		for word := range gained[side] {
			if gained[other][word] {
				return false
			}
			// Past a few searches of the file, parsing it is no dearer.
			const maxSearches = 32
			if lost[other][word] {
				searches++
				if searches > maxSearches || !symbols.Mentioned(file, t[other], word) {
					return false
				}
			}
		}
	}
	return !enumerates[ours] || !enumerates[theirs]
}

// touchesEnumeration reports whether an edit lies between the word enum or iota and the bracket that closes its block.
func touchesEnumeration(lines [][]byte, edits []edit) bool {
	inside, depth := false, 0
	for i, line := range lines {
		if !inside && (bytes.Contains(line, []byte("enum")) || bytes.Contains(line, []byte("iota"))) {
			inside, depth = true, 0
		}
		for len(edits) > 0 && edits[0].to() < i {
			edits = edits[1:]
		}
		if inside && len(edits) > 0 && edits[0].from <= i {
			return true
		}
		closed := bytes.Count(line, []byte("}"))
		depth += bytes.Count(line, []byte("{")) - closed
		inside = inside && (depth > 0 || closed == 0 && line[0] != ')')
	}
	return false
}

// isKeyword knows the commonest words that name nothing. It need not know all.
func isKeyword(word string) bool {
	switch word {
	case "if", "else", "for", "while", "return", "try", "class", "const", "var", "let",
		"static", "public", "private", "protected", "final",
		"void", "int", "self", "this", "true", "false", "null", "nil", "None", "import",
		"using", "def", "fn", "pub", "func", "fun", "function":
		return true
	}
	return word[0] <= '9'
}
