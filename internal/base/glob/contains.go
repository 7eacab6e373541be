package glob

import (
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Contains reports whether l matches every file that pattern does. Where that
// cannot be seen name by name, it reports false.
func (l List) Contains(pattern string) bool {
	if slices.Contains(l, pattern) {
		return true
	}
	var outers [][]string
	for _, own := range l {
		for _, outer := range expand(own) {
			outers = append(outers, strings.Split(outer, "/"))
		}
	}
	inners := expand(pattern)
	for _, inner := range inners {
		names := strings.Split(inner, "/")
		if last := len(names) - 1; names[last] == "**" {
			names[last] = "*" // whatever matches a directory covers all that is in it
		}
		if !slices.ContainsFunc(outers, func(outer []string) bool { return containsNames(outer, names) }) {
			return false
		}
	}
	return len(inners) > 0
}

// containsNames tracks every place in outer that the names of inner can lead to.
func containsNames(outer, inner []string) bool {
	reached := make([]bool, len(outer)+1)
	reached[0] = true
	for next := 0; ; next++ {
		for i, name := range outer {
			reached[i+1] = reached[i+1] || reached[i] && name == "**"
		}
		if reached[len(outer)] || next == len(inner) {
			return reached[len(outer)]
		}
		for i, name := range slices.Backward(outer) {
			reached[i+1] = reached[i+1] || reached[i] && containsName(name, inner[next])
			reached[i] = reached[i] && name == "**"
		}
	}
}

func containsName(outer, inner string) bool {
	switch {
	case outer == inner:
		return true
	case inner == "**":
		return false
	case outer == "*":
		return true
	case strings.ContainsAny(inner, `?[\`), strings.Contains(inner, "*") && strings.ContainsAny(outer, `?[\`):
		return false
	}
	// A star in inner can now be matched only by a star in outer.
	return doublestar.MatchUnvalidated(outer, inner)
}

// expand returns the patterns without braces that pattern stands for, or none if there are too many.
func expand(pattern string) []string {
	var done []string
	for todo := []string{pattern}; len(todo) > 0; todo = todo[1:] {
		before, after, _ := strings.Cut(todo[0], "}")
		open := strings.LastIndexByte(before, '{')
		switch {
		case len(todo)+len(done) > maxAlternatives, open >= 0 && strings.ContainsAny(before, `[\`):
			return nil
		case open < 0:
			done = append(done, todo[0])
		default:
			for choice := range strings.SplitSeq(before[open+1:], ",") {
				todo = append(todo, before[:open]+choice+after)
			}
		}
	}
	return done
}
