package merge

import (
	"bytes"
	"slices"
	"strings"

	"lonca.dev/lonca/internal/base/text"
)

// A routeStart holds the call or decorator that registers a route, its path, and the methods that it names.
var routeStart = text.Pattern(`^\s*([@\w$.:>-]*\b(?i:get|post|put|patch|delete|all|route|handle|handlefunc|` +
	`(?:get|post|put|patch|delete)mapping)|path)[( ]\s*["'` + "`" + `]([^"'` + "`" + `\s]*)["'` + "`" + `]` +
	`(?:.*\bmethods?\s*[=:]\s*(.*))?`)

// route is the requests that a handler is registered for.
type route struct {
	// verb is what registers it, with any methods.
	verb  string
	steps []string
}

// routeOf reads the route that a statement registers, or the decorators of a definition do.
func routeOf(text []byte) (route, bool) {
	for line := range bytes.Lines(text) {
		line = bytes.TrimSpace(line)
		if m := routeStart().FindSubmatch(line); m != nil &&
			(string(m[1]) == "path" || bytes.HasPrefix(m[2], []byte("/")) ||
				m[1][0] == '@' && !bytes.HasSuffix(m[1], []byte("patch")) || string(m[2]) == "*") {
			return route{string(m[1]) + string(m[3]), strings.Split(strings.Trim(string(m[2]), "/"), "/")}, true
		}
		if len(line) > 0 && !bytes.ContainsAny(line[:1], "@#/*") {
			break
		}
	}
	return route{}, false
}

// covers reports whether r, if it is tried first, takes all the requests that are meant for other.
func (r route) covers(other route) bool {
	if r.verb != other.verb {
		return false
	}
	for i, step := range r.steps {
		switch {
		case i == len(other.steps):
			return false
		case strings.HasPrefix(step, "*") || strings.HasPrefix(step, "<path:") || strings.HasSuffix(step, ":path}"):
			return true
		case step != other.steps[i] && (!isParameter(step) || other.steps[i] == ""):
			return false
		}
	}
	return len(r.steps) == len(other.steps)
}

func isParameter(step string) bool {
	return strings.IndexAny(step, ":<{") == 0 && !strings.HasPrefix(step, "<int:")
}

// shadows reports whether a route among first would keep one among then from being reached.
// So it says of more routes than it can compare quickly.
func shadows(first, then [][]byte) bool {
	const mostPairs = 1 << 20
	routes := func(texts [][]byte) (found []route) {
		for _, text := range texts {
			if r, ok := routeOf(text); ok {
				found = append(found, r)
			}
		}
		return found
	}
	above := routes(first)
	below := routes(then)
	return len(above)*len(below) > mostPairs ||
		slices.ContainsFunc(above, func(r route) bool { return slices.ContainsFunc(below, r.covers) })
}
