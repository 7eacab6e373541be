package merge

import (
	"bytes"
	"path"
	"slices"
	"strconv"
	"strings"

	"lonca.dev/lonca/internal/base/text"
)

// The looks of a companion: a line that is true of only one version of something.
var (
	checksum = text.Pattern(`(?i)\b[0-9a-f]{32,}\b|\b(sha\d+|md5|h1)[-:=][\w+/]{16}|` +
		`(\b|_)((sha|md|blake|b)\d+\w*|(check)?sums?|hash(es)?|integrity|digest|rev|ref|commit|sha|tag)` +
		`["']?\s*[:=( ][\s"'(\[]*[a-z]*\d[\w+/=]*["')\],;\s]*$|[a-z](Hash|Sha\d+)\s*[:=]|@[0-9a-f]{7,}\b`)
	download = text.Pattern(
		`(?i)\.(tar|tgz|tbz2?|txz|zip|whl|jar|gem|crate|nupkg|dmg|deb|rpm)\b|/(downloads?|archive)/`)
	date = text.Pattern(`(?i)(^|\D)((19|20)\d\d[-./]\d\d?[-./]\d\d?|\d\d?[-./]\d\d?[-./](19|20)\d\d)(\D|$)|` +
		`\b(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.? (\d\d?\w{0,2},? )?(19|20)\d\d\b|` +
		`(\b|_|release|build)(date|timestamp)["']?[\s:=>"']+\d`)
	// A detail is a companion only near the version.
	detail = text.Pattern(
		`(?i)://|(\b|_)(size|revision|release|pkgrel|build(_?number)?|version_?code)["']?[\s:=>"']+\d|` +
			`(\b|_)(sha\d+|md5|checksum|hash|integrity|digest|code_?name)\b`)
	lockfile = text.Pattern(
		`(?i)[.-]lock(file|\.json|\.ya?ml|\.hcl|\.toml)?$|^(npm-shrinkwrap\.json|package\.resolved)$`)
)

// maxRecord is the most lines that a version and its details are taken to fill.
const maxRecord = 12

// strandedCompanion finds a hash, a URL, a date or the like that one side wrote for its version of
// something, where the merge would keep the other side's version. It returns the lines that hold both.
func (f *file) strandedCompanion() (span, bool) {
	if where, found := f.companionOfLower(); found {
		return where, true
	}
	for o, t := range f.touching() {
		if max(len(o.new), len(o.old), len(t.new), len(t.old)) > maxRecord {
			continue
		}
		if movesVersion(o) && onlyCompanions(t, o) || movesVersion(t) && onlyCompanions(o, t) {
			return around(o, t), true
		}
	}
	return span{}, false
}

// companionOfLower looks at the versions that both sides raised.
func (f *file) companionOfLower() (span, bool) {
	contests := f.contests()
	locked := lockfile().MatchString(path.Base(f.name))
	for side := ours; side <= theirs; side++ {
		lost := slices.DeleteFunc(slices.Clone(contests), func(c contest) bool { return c.winner == side })
		if len(lost) == 0 {
			continue
		}
		replaced := make(map[int]bool)
		numbers := make(map[string]int)
		for _, c := range lost {
			replaced[c.raised[side].at] = true
			for i, v := range c.raised[side].versions {
				if !slices.Equal(v.numbers, c.raised[c.winner].versions[i].numbers) {
					numbers[v.dotted()] = c.at
				}
			}
		}
		shared := f.newLines(opposite(side))
		for _, e := range f.edits[side] {
			at := nearest(lost, e.from)
			for i, line := range e.new {
				if replaced[e.at+i] || shared[string(bytes.TrimSpace(line))] {
					continue
				}
				named, names := namedIn(line, numbers)
				if names {
					at = named
				}
				if names || locked || isCompanion(line, max(e.from-at, at-e.to()) <= maxRecord) {
					return span{min(at, e.from), max(at+1, e.to())}, true
				}
			}
		}
	}
	return span{}, false
}

// newLines returns the lines that a side wrote, without the space around them. The blank line is always one.
func (c *compared) newLines(side int) map[string]bool {
	lines := map[string]bool{"": true}
	for _, e := range c.edits[side] {
		for _, line := range e.new {
			lines[string(bytes.TrimSpace(line))] = true
		}
	}
	return lines
}

// nearest returns the line of the contest that is closest to a line of the base.
func nearest(contests []contest, line int) int {
	i, _ := slices.BinarySearchFunc(contests, line, func(c contest, line int) int { return c.at - line })
	if i == len(contests) || i > 0 && line-contests[i-1].at < contests[i].at-line {
		i--
	}
	return contests[i].at
}

func (v version) dotted() string {
	parts := make([]string, len(v.numbers))
	for i, n := range v.numbers {
		parts[i] = strconv.FormatUint(n, 10)
	}
	return strings.Join(parts, ".")
}

var spelledVersion = text.Pattern(`\d+(\.\d+)+|\d+(_\d+)+|\d+(-\d+)+`)

// namedIn finds one of the versions in a line, also where it is spelled 1_3_2 or 1-3-2.
func namedIn(line []byte, versions map[string]int) (at int, found bool) {
	for _, number := range spelledVersion().FindAllString(string(line), -1) {
		if at, found = versions[strings.ReplaceAll(strings.ReplaceAll(number, "_", "."), "-", ".")]; found {
			break
		}
	}
	return at, found
}

// isCompanion reports whether a line looks like one, and has no version of its own to go with.
func isCompanion(line []byte, near bool) bool {
	if _, own := readVersions(date().ReplaceAll(line, nil)); own != nil {
		return false
	}
	return checksum().Match(line) || download().Match(line) || date().Match(line) || near && detail().Match(line)
}

// movesVersion reports whether an edit changes a version and leaves the rest of its line.
func movesVersion(e edit) bool {
	now := byShape(e.new, e.at)
	for shape, was := range byShape(e.old, e.from) {
		if is := now[shape]; is.above(was) || was.above(is) {
			return true
		}
	}
	return false
}

// onlyCompanions reports whether e writes a companion that other does not, and no version for it to go with.
func onlyCompanions(e, other edit) bool {
	if len(byShape(e.new, e.at)) > 0 || len(e.new) > len(e.old)+2 {
		return false
	}
	return slices.ContainsFunc(e.new, func(line []byte) bool {
		same := func(l []byte) bool { return bytes.Equal(squeezed(l), squeezed(line)) }
		return isCompanion(line, false) && !slices.ContainsFunc(other.new, same) && !slices.ContainsFunc(e.old, same)
	})
}
