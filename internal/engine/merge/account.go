package merge

import (
	"bytes"
	"fmt"

	"lonca.dev/lonca/internal/engine/symbols"
)

// result is the index of the merged version, after the three of Texts.
const result = 3

// change is how many copies of a line or word each side adds and removes,
// and how many more the result has than the base.
type change struct {
	added, removed [3]int
	net            int
}

// explained reports whether the sides' changes add up to the result's. What both did alike may count once.
func (c change) explained() bool {
	a, r := c.added, c.removed
	return max(a[ours], a[theirs])-r[ours]-r[theirs] <= c.net && c.net <= a[ours]+a[theirs]-max(r[ours], r[theirs])
}

// tally is what became of one line: how often each version has it, and where it last does.
type tally struct {
	change
	text      []byte
	count, at [4]int
}

// Account checks a merge without any grammar: all that either side added is
// in merged, all that either removed is gone, nothing else is new, and nothing
// else moved. It counts lines, and words where lines were rewritten, as they
// are when names join a list. White space and separating commas do not count.
// What a merge by line gives is always accounted for, and the higher of two raised versions stands for both.
func Account(t Texts, merged []byte) error {
	err := account(t, merged)
	if err == nil {
		return nil
	}
	if plain, marked := t.withoutMark(); marked && Account(plain, bytes.TrimPrefix(merged, byteOrderMark)) == nil {
		return nil
	}
	c := compare(t)
	if byLine := c.merge(nil, nowhere); byLine.conflicted() == 0 && bytes.Equal(byLine.render(Markers{}), merged) {
		return nil
	}
	if agreed, found := c.withHigherVersions(); found && Account(agreed, merged) == nil {
		return nil
	}
	return err
}

func account(t Texts, merged []byte) error {
	byText := make(map[string]*tally)
	var tallies []*tally
	var lines [4][][]byte
	for version, text := range [][]byte{t[base], t[ours], t[theirs], merged} {
		lines[version] = filledLines(text)
		for at, line := range lines[version] {
			n := byText[string(line)]
			if n == nil {
				n = &tally{text: line}
				byText[string(line)] = n
				tallies = append(tallies, n)
			}
			n.count[version]++
			n.at[version] = at
			n.net = n.count[result] - n.count[base]
		}
	}
	var edits [3][]edit
	for side := ours; side <= theirs; side++ {
		edits[side] = editsOf(lines[base], lines[side])
		for _, e := range edits[side] {
			for _, line := range e.old {
				byText[string(line)].removed[side]++
			}
			for _, line := range e.new {
				byText[string(line)].added[side]++
			}
		}
	}
	if err := accountCounts(t, tallies, edits); err != nil {
		return err
	}
	return accountOrder(lines[result], byText)
}

// filledLines returns the lines of text that are not blank, without the space around them or a final comma.
func filledLines(text []byte) [][]byte {
	lines := make([][]byte, 0, bytes.Count(text, newline)+1)
	for line := range bytes.Lines(text) {
		line = bytes.TrimSuffix(bytes.TrimSpace(line), []byte(","))
		if len(line) > 0 {
			lines = append(lines, line)
		}
	}
	return lines
}

func accountCounts(t Texts, tallies []*tally, edits [3][]edit) error {
	var words map[string]change
	sides := [3]*haystack{ours: {text: t[ours]}, theirs: {text: t[theirs]}}
	for _, n := range tallies {
		if n.explained() {
			continue
		}
		if words == nil {
			words = wordChanges(tallies, edits)
		}
		if n.restates(sides, words) {
			continue
		}
		// A line that neither side touched has no excuse for going.
		lost := n.added == [3]int{} && n.removed == [3]int{} && n.net < 0
		for word := range symbols.Tokens(n.text) {
			if lost || string(word) != "," && !words[string(word)].explained() {
				return fmt.Errorf("the line %.80q is there %d times, which neither side explains",
					n.text, n.count[result])
			}
		}
	}
	return nil
}

// restates reports whether n is a line that one side adds and the result does
// without, because the other side adds the same name in another form: to a list
// of imports, say, and not in a statement of its own.
func (n *tally) restates(sides [3]*haystack, words map[string]change) bool {
	other := ours
	if n.added[ours] > 0 {
		other = theirs
	}
	if n.count != [4]int{ours: n.added[ours], theirs: n.added[theirs]} || n.added[ours]+n.added[theirs] != 1 {
		return false
	}
	shared := false
	for word := range symbols.Words(n.text) {
		if !sides[other].contains(word) {
			return false
		}
		shared = shared || words[string(word)].added[other] > 0 && words[string(word)].net > 0
	}
	return shared
}

// haystack is a text that many words are looked for in, as all those of a minified file may be.
type haystack struct {
	text  []byte
	found map[string]bool
}

func (h *haystack) contains(word []byte) bool {
	if h.found == nil {
		h.found = make(map[string]bool)
		for own := range symbols.Words(h.text) {
			if !h.found[string(own)] { // only a new key is copied
				h.found[string(own)] = true
			}
		}
	}
	if _, known := h.found[string(word)]; !known {
		h.found[string(word)] = bytes.Contains(h.text, word)
	}
	return h.found[string(word)]
}

func wordChanges(tallies []*tally, edits [3][]edit) map[string]change {
	words := make(map[string]change)
	for side := ours; side <= theirs; side++ {
		for _, e := range edits[side] {
			for word, gained := range e.gains(symbols.Tokens) {
				c := words[word]
				c.added[side] += max(0, gained)
				c.removed[side] += max(0, -gained)
				words[word] = c
			}
		}
	}
	for _, n := range tallies {
		if n.net == 0 {
			continue
		}
		for word := range symbols.Tokens(n.text) {
			c := words[string(word)]
			c.net += n.net
			words[string(word)] = c
		}
	}
	return words
}

// accountOrder holds each two neighbours, among the lines that every version has once, to the order of one side.
func accountOrder(lines [][]byte, byText map[string]*tally) error {
	var previous *tally
	for _, line := range lines {
		n := byText[string(line)]
		if n.count != [4]int{1, 1, 1, 1} {
			continue
		}
		if previous != nil && n.at[ours] < previous.at[ours] && n.at[theirs] < previous.at[theirs] {
			return fmt.Errorf("the line %.80q has moved, and neither side moved it", n.text)
		}
		previous = n
	}
	return nil
}

// ChangedLines returns how many lines an edit adds plus how many it removes.
// A line that only moves counts for nothing.
func ChangedLines(before, after []byte) int {
	if len(before) == 0 || len(after) == 0 {
		return countLines(before) + countLines(after)
	}
	changed := 0
	for _, n := range NetLines(before, after) {
		changed += max(n, -n)
	}
	return changed
}

func countLines(text []byte) int {
	if len(text) == 0 {
		return 0
	}
	return bytes.Count(text[:len(text)-1], newline) + 1
}
