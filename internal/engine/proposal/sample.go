package proposal

import (
	"path"
	"slices"
	"strings"

	"lonca.dev/lonca/internal/engine/symbols"
	"lonca.dev/lonca/internal/git/object"
	"lonca.dev/lonca/internal/oplog"
)

// Text that has been moved to another file, added to or touched up is known by a sample of its lines. Unrelated work
// must not be, so short lines are left out, and those that the files nearby have too, such as a licence or imports.

// minTellingLine is the length below which a line could be anyone's.
const minTellingLine = 16

// indexAddedLines makes each version known by the lines that it adds and that have not merely moved.
func (c *Content) indexAddedLines() {
	for _, v := range c.versions {
		v.added = slices.DeleteFunc(v.added, func(line string) bool { return c.removed[line] })
		for _, line := range v.added {
			mark := c.fingerprint(line)
			c.byLine[mark] = append(c.byLine[mark], v)
		}
	}
}

// sample returns some of the lines that are v's own, or none if they are too few to tell it by.
func (c *Content) sample(v *version, usual usualLines) ([]oplog.Fingerprint, error) {
	const size = 16
	fewest := 2
	if v.edits { // one small edit is often made in many places
		fewest = 3
	}
	if len(v.added) < fewest {
		return nil, nil
	}
	common, err := usual.near(c.objects, c.base, v.path.Raw())
	if err != nil {
		return nil, err
	}
	var marks []oplog.Fingerprint
	for _, line := range v.added {
		if !common[line] {
			marks = append(marks, c.fingerprint(line))
		}
	}
	if len(marks) < fewest {
		return nil, nil
	}
	slices.Sort(marks) // so the first are a fair sample
	return marks[:min(len(marks), size)], nil
}

// usualLines remembers the lines of the files near each directory, by family of languages.
type usualLines map[[2]string]map[string]bool

func (u usualLines) near(r object.Reader, tree object.ID, file string) (map[string]bool, error) {
	const maxFiles, maxBytes = 32, 1 << 20
	family := symbols.Family(file)
	key := [2]string{path.Dir(file), family}
	if lines, known := u[key]; known {
		return lines, nil
	}
	lines := make(map[string]bool)
	u[key] = lines
	s := &search{objects: r, family: family}
	s.visit = func(_ string, blob object.Object) error {
		if s.files > maxFiles || s.bytes > maxBytes {
			return errEnough
		}
		for line := range strings.Lines(string(blob.Data)) {
			lines[strings.TrimSpace(line)] = true
		}
		return nil
	}
	return lines, s.around(tree, file, false)
}
