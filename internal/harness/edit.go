package harness

import (
	"bytes"
	"slices"
	"strings"

	"lonca.dev/lonca/policy/settings"
)

// Edit is what a tool would do to one file.
type Edit struct {
	Path string
	// Apply returns the new content from the old, where nil is no file. It reports
	// false if the edit does not fit. It is nil if the tool does not say what it writes.
	Apply func(before []byte) (after []byte, ok bool)
}

func readEdit(path string, t settings.Tool, args record) Edit {
	e := Edit{Path: path}
	switch {
	case args.field(t.Content) != nil:
		e.Apply = becomes([]byte(args.text(t.Content)))
	case args.field(t.Old) != nil:
		e.Apply = func(before []byte) ([]byte, bool) {
			return replace(before, args.text(t.Old), args.text(t.New), args.text(t.All) == "true")
		}
	}
	return e
}

func becomes(content []byte) func([]byte) ([]byte, bool) {
	return func([]byte) ([]byte, bool) { return content, true }
}

func replace(before []byte, old, with string, all bool) ([]byte, bool) {
	if old == "" {
		return []byte(with), len(before) == 0
	}
	// Harnesses show a model a file's lines without their carriage returns, and put them back.
	if bytes.Contains(before, []byte("\r\n")) && !strings.Contains(old+with, "\r") {
		if crlf := strings.ReplaceAll(old, "\n", "\r\n"); bytes.Contains(before, []byte(crlf)) {
			old = crlf
			with = strings.ReplaceAll(with, "\n", "\r\n")
		}
	}
	count := 1
	if all {
		count = -1
	}
	return bytes.Replace(before, []byte(old), []byte(with), count), bytes.Contains(before, []byte(old))
}

// readPatch reads the format that starts with "*** Begin Patch".
func readPatch(patch string) []Edit {
	var edits []Edit
	var body *[]string
	for line := range strings.Lines(patch) {
		header, path, _ := strings.Cut(strings.TrimSpace(line), ": ")
		path = strings.TrimSpace(path)
		lines := new([]string)
		switch header {
		case "*** Add File", "*** Update File":
			body = lines
			edits = append(edits, Edit{path, func(before []byte) ([]byte, bool) {
				if header == "*** Add File" {
					before = nil
				}
				return applyHunks(before, *lines)
			}})
		case "*** Delete File":
			edits = append(edits, Edit{path, becomes(nil)})
		case "*** Move to":
			if len(edits) > 0 {
				edits[len(edits)-1].Apply = becomes(nil)
			}
			edits = append(edits, Edit{Path: path})
		case "*** Begin Patch", "*** End Patch", "*** End of File":
		default:
			if body != nil {
				*body = append(*body, strings.TrimRight(line, "\r\n"))
			}
		}
	}
	return edits
}

// applyHunks applies hunks that are found by their context, in order. Each starts with @@ and perhaps a line before it.
func applyHunks(before []byte, patch []string) ([]byte, bool) {
	rest := slices.Collect(strings.Lines(string(before)))
	after := []byte{}
	eol := "\n"
	if bytes.Contains(before, []byte("\r\n")) {
		eol = "\r\n"
	}
	keep := func(n int) {
		after = append(after, strings.Join(rest[:n], "")...)
		rest = rest[n:]
	}
	for len(patch) > 0 {
		if anchor, ok := strings.CutPrefix(patch[0], "@@"); ok {
			patch = patch[1:]
			if strings.TrimSpace(anchor) != "" {
				keep(findLines(rest, []string{anchor}) + 1)
			}
			continue
		}
		end := 0
		for end < len(patch) && !strings.HasPrefix(patch[end], "@@") {
			end++
		}
		at := findLines(rest, oldLines(patch[:end]))
		if at < 0 {
			return nil, false
		}
		keep(at)
		for _, line := range patch[:end] {
			switch {
			case strings.HasPrefix(line, "+"):
				after = append(after, line[1:]+eol...)
			case strings.HasPrefix(line, "-"):
				rest = rest[1:]
			default:
				keep(1)
			}
		}
		patch = patch[end:]
	}
	keep(len(rest))
	return after, true
}

func oldLines(hunk []string) []string {
	var old []string
	for _, line := range hunk {
		if !strings.HasPrefix(line, "+") {
			old = append(old, line[min(1, len(line)):])
		}
	}
	return old
}

// findLines returns where wanted first is in lines, spacing at their ends aside, or -1. Nothing is found at the end.
func findLines(lines, wanted []string) int {
	if len(wanted) == 0 {
		return len(lines)
	}
	same := func(a, b string) bool { return strings.TrimSpace(a) == strings.TrimSpace(b) }
	for i := range len(lines) - len(wanted) + 1 {
		if slices.EqualFunc(lines[i:i+len(wanted)], wanted, same) {
			return i
		}
	}
	return -1
}
