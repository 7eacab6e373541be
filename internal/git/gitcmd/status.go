package gitcmd

import (
	"context"
	"strings"

	"lonca.dev/lonca/internal/git/gitindex"
	"lonca.dev/lonca/internal/git/object"
)

// Status is how a working tree stands.
type Status struct {
	// Head is zero before the first commit.
	Head object.ID
	// Branch is the one that is checked out, and Upstream the one that it tracks, as in origin/main.
	Branch, Upstream string
	// Files differ from HEAD, or are new and not ignored.
	Files []string
	// Of those, Deleted are in the index only, Untracked are not in it, and Modified are not as it has them.
	Deleted, Untracked, Modified []string
}

// Status looks at the working tree at root, whose own Git directory is gitDir. It takes no
// lock, and leaves the index's content as it is, but spares the next look the files that Git had to read.
func (g Git) Status(ctx context.Context, root, gitDir string) (Status, error) {
	look := gitindex.Begin(gitDir)
	defer look.Close()
	printed, err := g.With("GIT_OPTIONAL_LOCKS=0").Run(ctx, "status", "--porcelain=v2", "-z", "--branch",
		"--no-ahead-behind", "--untracked-files=all", "--no-renames", "--ignore-submodules=dirty")
	if err != nil {
		return Status{}, err
	}
	var s Status
	for line := range strings.SplitSeq(printed, "\x00") {
		s.add(line)
	}
	look.Settle(root, s.Modified)
	return s, nil
}

func (s *Status) add(line string) {
	const ordinaryFields, unmergedFields = 8, 10
	switch kind, rest, _ := strings.Cut(line, " "); kind {
	case "#":
		s.addHeader(rest)
	case "?":
		path := strings.TrimSuffix(rest, "/") // a repository within is listed with a slash
		s.Files = append(s.Files, path)
		s.Untracked = append(s.Untracked, path)
	case "u":
		s.addFile(lastField(rest, unmergedFields), 'M')
	case "1":
		s.addFile(lastField(rest, ordinaryFields), rest[1])
	}
}

func lastField(line string, of int) string {
	fields := strings.SplitN(line, " ", of)
	return fields[len(fields)-1]
}

func (s *Status) addHeader(header string) {
	switch name, value, _ := strings.Cut(header, " "); name {
	case "branch.oid":
		s.Head, _ = object.ParseID(value) // before the first commit it is a word
	case "branch.head":
		s.Branch = value
	case "branch.upstream":
		s.Upstream = value
	}
}

// addFile takes Git's letter for how the file differs from the index.
func (s *Status) addFile(path string, unstaged byte) {
	s.Files = append(s.Files, path)
	if unstaged == 'D' {
		s.Deleted = append(s.Deleted, path)
	} else if unstaged != '.' {
		s.Modified = append(s.Modified, path)
	}
}
