package report

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"lonca.dev/lonca/internal/base/text"
)

// tap reads the Test Anything Protocol, up to version 14. Other output can look
// like it, so nothing counts unless there is a plan or a version line.
type tap struct {
	found   Report
	certain bool
	// planned and seen count the points at the top level, of all the streams in the output.
	planned, seen int
	// parents are the names of the subtests that are open, and blamed says of each depth that a test in it has failed.
	parents []string
	blamed  [maxDepth + 2]bool
	// failing says that the lines which follow are about the last failed test, and yaml that they are a block of data.
	failing, yaml bool
}

const (
	maxDepth = 16
	// separator joins the name of a subtest to its parent's.
	separator = " > "
)

var (
	tapPoint     = text.Pattern(`^(not )?ok(?: +(\d+))?(?: +-)?(?: +(.*))?$`)
	tapPlan      = text.Pattern(`^1\.\.(\d{1,9})\s*(#.*)?$`)
	tapDirective = text.Pattern(`(?i)(?:^|\s)#\s*(skip|todo|time=)`)
	tapEscapes   = strings.NewReplacer(`\#`, "#", `\\`, `\`)
)

func (t *tap) read(line string) {
	line = strings.TrimRight(strings.TrimPrefix(line, "\ufeff"), " \t\r\n")
	text := strings.TrimLeft(line, " ")
	indent := len(line) - len(text)
	depth := indent / 4
	switch {
	case t.yaml || text == "---" && indent%4 == 2 && t.seen+len(t.parents) > 0:
		t.yaml = text != "..."
		t.explain(text)
	case indent%4 != 0 || depth > maxDepth:
		t.explain(text)
	case strings.HasPrefix(text, "TAP version "):
		t.certain = true
	case strings.HasPrefix(text, "Bail out!"):
		t.found.Cut = true
	case strings.HasPrefix(text, "# Subtest: "):
		t.failing = false
		t.parents = append(t.parents[:min(depth, len(t.parents))], tapEscapes.Replace(text[len("# Subtest: "):]))
	case strings.HasPrefix(text, "1..") && tapPlan().MatchString(text):
		n, _ := strconv.Atoi(tapPlan().FindStringSubmatch(text)[1]) // it has at most nine digits
		t.failing = false
		if depth == 0 {
			t.certain = true
			t.planned += n
		}
	case (strings.HasPrefix(text, "ok") || strings.HasPrefix(text, "not ok")) && tapPoint().MatchString(text):
		t.point(tapPoint().FindStringSubmatch(text), depth)
	default:
		t.explain(text)
	}
}

func (t *tap) point(parts []string, depth int) {
	if t.found.Passed == nil {
		t.found.Passed = make(map[string]bool)
	}
	if depth == 0 {
		t.seen++
	}
	name, directive := parts[3], ""
	if at := tapDirective().FindStringSubmatchIndex(name); at != nil {
		directive = strings.ToLower(name[at[2]:at[3]])
		name = name[:at[0]]
	}
	if name == "" {
		name = "test " + parts[2]
	}
	t.parents = t.parents[:min(depth, len(t.parents))]
	test := Test{Name: strings.Join(append(slices.Clone(t.parents), tapEscapes.Replace(name)), separator)}
	failed := parts[1] != ""
	explained := t.blamed[depth+1]
	t.blamed[depth+1] = false
	t.failing = false
	if directive == "skip" || directive == "todo" {
		return
	}
	t.blamed[depth] = t.blamed[depth] || failed
	if !failed || !explained {
		before := len(t.found.Failed)
		t.found.add(test, !failed)
		t.failing = len(t.found.Failed) > before
	}
}

func (t *tap) explain(text string) {
	if !t.failing || text == "---" || text == "..." {
		return
	}
	last := &t.found.Failed[len(t.found.Failed)-1]
	if value, ok := strings.CutPrefix(text, "duration_ms: "); ok {
		millis, _ := strconv.ParseFloat(value, 64) // it is only a hint
		last.Elapsed = seconds(millis / 1000)
	} else if len(last.Output) < maxOutput {
		last.Output += text + "\n"
	}
}

func (t *tap) end(r *Report) {
	if !t.certain {
		return
	}
	maps.Copy(r.Passed, t.found.Passed)
	for _, test := range t.found.Failed {
		r.add(test, false)
	}
	r.Cut = r.Cut || t.found.Cut || t.planned != t.seen
}
