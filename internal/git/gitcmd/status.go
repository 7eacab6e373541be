package gitcmd

import (
	"context"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/filemode"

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
	// Of those, Untracked are not in the index, and Modified are there and not as it has them.
	Untracked, Modified []string
	// Indexed is what the index has for those that have not been deleted since. Of a conflict it is our side.
	Indexed map[string]object.Node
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
	s := Status{Indexed: make(map[string]object.Node)}
	for line := range strings.SplitSeq(printed, "\x00") {
		s.add(line)
	}
	look.Settle(root, s.Modified)
	return s, nil
}

func (s *Status) add(line string) {
	switch kind, rest, _ := strings.Cut(line, " "); kind {
	case "#":
		s.addHeader(rest)
	case "?":
		path := strings.TrimSuffix(rest, "/") // a repository within is listed with a slash
		s.Files = append(s.Files, path)
		s.Untracked = append(s.Untracked, path)
	case "u": // XY sub m1 m2 m3 mW h1 h2 h3 path
		fields := strings.SplitN(rest, " ", 10)
		s.addFile(fields[9], 'M', nodeOf(fields[3], fields[7]))
	case "1": // XY sub mH mI mW hH hI path
		fields := strings.SplitN(rest, " ", 8)
		s.addFile(fields[7], rest[1], nodeOf(fields[3], fields[6]))
	}
}

func nodeOf(mode, id string) (n object.Node) {
	n.Mode, _ = filemode.New(mode) // Git prints zeros for what is absent
	n.ID, _ = object.ParseID(id)
	return n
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
func (s *Status) addFile(path string, unstaged byte, indexed object.Node) {
	s.Files = append(s.Files, path)
	if unstaged == 'D' {
		return
	}
	if unstaged != '.' {
		s.Modified = append(s.Modified, path)
	}
	if indexed.Exists() {
		s.Indexed[path] = indexed
	}
}
