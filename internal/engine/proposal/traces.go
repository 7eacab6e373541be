package proposal

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"strings"

	"lonca.dev/lonca/internal/git/object"
	"lonca.dev/lonca/internal/oplog"
)

// Content is what a push brings, as fingerprints.
type Content struct {
	commits map[object.ID]bool
	// versions has each new version of a file, in any of the commits.
	versions []version
	byPrint  map[oplog.Fingerprint]version
	// lines has those that the net change adds or removes.
	lines map[oplog.Fingerprint]oplog.Path
}

type version struct {
	oplog.FileTrace
	path oplog.Path
	// edits is whether the net change makes it of a file that is there already.
	edits bool
}

// ReadContent takes the objects of a push, of which those that the overlay itself holds have never landed.
func ReadContent(
	objects *object.Overlay, h History, base object.ID, fingerprint func(text string) oplog.Fingerprint,
) (*Content, error) {
	c := &Content{
		commits: make(map[object.ID]bool),
		byPrint: make(map[oplog.Fingerprint]version),
		lines:   make(map[oplog.Fingerprint]oplog.Path),
	}
	reader := contentReader{c, objects, fingerprint, make(map[object.ID]bool)}
	from, err := object.TreeOf(objects, base)
	if err != nil {
		return nil, err
	}
	net, err := object.Diff(objects, from, h.Commits[0].Tree, MaxFiles)
	if err != nil {
		return nil, err
	}
	const maxByLine = 1000
	for i, d := range net {
		if err := reader.add(d, true, i < maxByLine); err != nil {
			return nil, err
		}
	}
	for _, commit := range h.Commits {
		c.commits[commit.ID] = true
		deltas, err := commit.Deltas(objects)
		if err != nil {
			return nil, err
		}
		for _, d := range deltas {
			if err := reader.add(d, false, false); err != nil {
				return nil, err
			}
		}
	}
	return c, nil
}

type contentReader struct {
	*Content
	objects     *object.Overlay
	fingerprint func(string) oplog.Fingerprint
	seen        map[object.ID]bool
}

func (r contentReader) add(d object.Delta, net, byLine bool) error {
	const sampled = 8
	fresh := r.objects.Holds(d.New.ID) && !r.seen[d.New.ID]
	if !fresh && !byLine {
		return nil
	}
	r.seen[d.New.ID] = true
	blobs, err := readBlobs(r.objects, d.Old, d.New)
	if err != nil {
		return err
	}
	v := version{path: oplog.PathOf(d.Path), edits: net && d.Old.Exists()}
	if fresh && len(bytes.TrimSpace(blobs[1].Data)) > 0 {
		v.Content = r.fingerprint(d.New.ID.String())
		r.byPrint[v.Content] = v
	}
	if byLine {
		for i, line := range editedLines(d, blobs[0].Data, blobs[1].Data) {
			mark := r.fingerprint(d.Path + "\x00" + line)
			r.lines[mark] = v.path
			if i < sampled {
				v.Lines = append(v.Lines, mark)
			}
		}
	}
	if v.Content != "" || len(v.Lines) > 0 {
		r.versions = append(r.versions, v)
	}
	return nil
}

// editedLines returns the lines that an edit adds or, if it adds none, those that it removes, the longest first.
// Their spacing and their places do not count. What is not an edit of lines has one that stands for it.
func editedLines(d object.Delta, before, after []byte) []string {
	gained := make(map[string]int)
	if isText(before) && isText(after) {
		for line := range strings.Lines(string(after)) {
			gained[strings.TrimSpace(line)]++
		}
		for line := range strings.Lines(string(before)) {
			gained[strings.TrimSpace(line)]--
		}
		delete(gained, "")
	}
	var added, removed []string
	for _, line := range slices.Sorted(maps.Keys(gained)) {
		if gained[line] > 0 {
			added = append(added, "+"+line)
		} else if gained[line] < 0 {
			removed = append(removed, "-"+line)
		}
	}
	if len(added) == 0 {
		added = removed
	}
	if len(added) == 0 {
		return []string{d.New.Mode.String() + d.New.ID.String()}
	}
	slices.SortStableFunc(added, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	return added
}

// Trace returns what to keep of the change ref, which brought c.
func (c *Content) Trace(ref oplog.ChangeRef) oplog.Trace {
	trace := oplog.Trace{ChangeRef: ref}
	for _, v := range c.versions {
		trace.Files = append(trace.Files, v.FileTrace)
	}
	return trace
}

// Repeats returns the most that c repeats of the change that left trace, if it repeats any.
func (c *Content) Repeats(trace oplog.Trace) (oplog.Repeat, bool) {
	if c.commits[trace.Commit] {
		return oplog.Repeat{Change: trace.ID, Extent: oplog.RepeatsCommit}, true
	}
	repeat := oplog.Repeat{Change: trace.ID, Extent: oplog.RepeatsEdit}
	same, missing := 0, 0
	for _, file := range trace.Files {
		v, found := c.byPrint[file.Content]
		switch {
		case found && !v.edits:
			return oplog.Repeat{Change: trace.ID, Extent: oplog.RepeatsContent, Path: v.path}, true
		case found:
			same++
			repeat.Path = cmp.Or(repeat.Path, v.path)
			continue
		case file.Content != "":
			missing++
		}
		lacks := func(line oplog.Fingerprint) bool { return c.lines[line] == "" }
		if len(file.Lines) > 0 && !slices.ContainsFunc(file.Lines, lacks) {
			repeat.Path = cmp.Or(repeat.Path, c.lines[file.Lines[0]])
		}
	}
	if same > 0 && missing == 0 {
		repeat.Extent = oplog.RepeatsContent
	}
	return repeat, repeat.Path != ""
}
