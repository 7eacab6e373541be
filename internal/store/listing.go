package store

import (
	"bytes"
	"io"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/pktline"

	"lonca.dev/lonca/internal/git/gitdir"
)

// listWith passes on the refs that u lists, with those of extra that were asked for. That needs no object.
func (u *uploadPack) listWith(out io.Writer, extra gitdir.Refs, asked Asked) error {
	lines, err := u.readSection()
	if err != nil {
		return err
	}
	// In the legacy protocol the first line ends with the capabilities, whichever ref it has.
	var capabilities string
	if len(lines) > 0 {
		if ref, rest, found := strings.Cut(lines[0], "\x00"); found {
			lines[0] = ref + "\n"
			capabilities = rest
		}
	}
	for _, ref := range extra.Names() {
		if id := extra[ref]; asked.Lists(ref) && !id.IsZero() {
			lines = putListed(lines, ref, id.String()+" "+ref+"\n")
		}
	}
	if capabilities != "" {
		lines[0] = strings.TrimSuffix(lines[0], "\n") + "\x00" + capabilities
	}
	return writeSection(out, lines)
}

// putListed puts the line of ref in its place among lines, instead of any that it has.
func putListed(lines []string, ref, line string) []string {
	at, found := slices.BinarySearchFunc(lines, ref, func(listed, ref string) int {
		return strings.Compare(listedName(listed), ref)
	})
	if !found {
		return slices.Insert(lines, at, line)
	}
	lines[at] = line
	return lines
}

// listedName returns the ref of a line, which follows its ID and may have attributes after it.
func listedName(line string) string {
	_, rest, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
	name, _, _ := strings.Cut(rest, " ")
	return name
}

// writeSection writes lines and a flush, at once.
func writeSection(out io.Writer, lines []string) error {
	var section bytes.Buffer
	packets := pktline.NewEncoder(&section)
	if err := packets.EncodeString(append(lines, pktline.FlushString)...); err != nil {
		return err
	}
	_, err := section.WriteTo(out)
	return err
}
