package roster

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"lonca.dev/lonca/internal/base/text"
	"lonca.dev/lonca/internal/git/gitcmd"
	"lonca.dev/lonca/internal/git/gitdir"
	"lonca.dev/lonca/internal/git/object"
	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/internal/wire"
)

// Unpushed is the work that exists only in a workspace. A change that has ended without landing is such work again.
type Unpushed struct {
	Commits int `json:"commits"`
	// Files are changed or new, and not committed. Those that Git ignores do not count.
	Files int `json:"files"`
	// Inner counts the workspaces of sub-sessions and the further working trees, which cannot be looked into safely.
	Inner int `json:"inner_workspaces,omitempty"`
	// Problem is why it is not known.
	Problem string `json:"problem,omitempty"`

	commits []string
}

// Any reports whether there is some, or may be.
func (u Unpushed) Any() bool { return u.Commits+u.Files+u.Inner > 0 || u.Problem != "" }

// Holds reports whether the commit of a change is among it.
func (u Unpushed) Holds(c wire.Change) bool { return slices.Contains(u.commits, c.Commit.String()) }

func (u Unpushed) String() string {
	if u.Problem != "" {
		return "work that Git cannot read"
	}
	var parts []string
	for i, n := range []int{u.Commits, u.Files, u.Inner} {
		if n > 0 {
			parts = append(parts, text.Count(n, []string{"commit", "file", "inner workspace"}[i]))
		}
	}
	return strings.Join(parts, ", ")
}

// Unpushed looks into the workspace, whose sessions have pushed these changes.
func (r Record) Unpushed(ctx context.Context, changes []wire.Delivery) Unpushed {
	const patience = 30 * time.Second // an agent can leave a pipe where Git reads a file
	if _, err := os.Lstat(r.Workspace); err != nil || r.Unmade || r.TakenBy() != "" {
		return Unpushed{Inner: r.inner()}
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	git, err := onlooker(ctx, r.Workspace)
	if err != nil {
		return Unpushed{Problem: text.Line(err.Error())}
	}
	var commits []string
	var listErr error
	var listing sync.WaitGroup
	listing.Go(func() { commits, listErr = r.undelivered(ctx, git, changes) })
	status, err := git.Status(ctx, r.Workspace, filepath.Join(r.Workspace, ".git"))
	listing.Wait()
	if err := cmp.Or(err, listErr); err != nil {
		return Unpushed{Problem: text.Line(err.Error())}
	}
	return Unpushed{Commits: len(commits), Files: len(status.Files), Inner: r.inner(), commits: commits}
}

// onlooker returns a Git that writes nothing in a workspace, and starts no program that its configuration names.
func onlooker(ctx context.Context, dir string) (gitcmd.Git, error) {
	git, err := gitcmd.Stock("/").With("GIT_DIR="+filepath.Join(dir, ".git"), "GIT_WORK_TREE="+dir).
		Onlooker().Unfiltered(ctx)
	// Lonca's own filter keeps a harness's hooks, in a file that the project tracks, from counting as a change.
	return git.Set("filter.lonca-harness.clean=git cat-file blob :%f"), err
}

// undelivered returns the commits that were not fetched, and are in no change that has landed or still may.
func (r Record) undelivered(ctx context.Context, git gitcmd.Git, changes []wire.Delivery) ([]string, error) {
	tags, err := r.ownTags(ctx, git)
	if err != nil {
		return nil, err
	}
	args := []string{
		"rev-list", "--no-merges", "--ignore-missing", "--stdin", "HEAD", "--branches", "--glob=refs/stas[h]", "--not",
	}
	var revisions strings.Builder
	for _, id := range tags {
		fmt.Fprintln(&revisions, id)
	}
	for _, c := range changes {
		if c.Topic != "" { // its tracking ref says only that it was pushed
			args = append(args, "--exclude=origin/"+c.Topic)
		}
		if stands(c.Change, changes) {
			fmt.Fprintf(&revisions, "^%s\n", c.Commit)
		}
	}
	var out strings.Builder
	err = git.Pipe(ctx, strings.NewReader(revisions.String()), &out, append(args, "--remotes", "--")...)
	return strings.Fields(out.String()), err
}

// ownTags returns the workspace's tags that the repository lacks. To look at an old one Git walks all history.
func (r Record) ownTags(ctx context.Context, git gitcmd.Git) (own []object.ID, err error) {
	listed, err := git.Run(ctx, "for-each-ref", "--format=%(objectname) %(refname)", oplog.TagPrefix)
	stored, _ := gitdir.ListRefs(r.Roster.Home.Store(r.Roster.Repo)) // without them, every tag is looked at
	for name, id := range gitdir.ParseRefs(listed) {
		if stored[name] != id {
			own = append(own, id)
		}
	}
	return own, err
}

// stands reports whether c, or the change that the daemon has made of it, has landed or still may.
func stands(c wire.Change, changes []wire.Delivery) bool {
	for _, later := range changes {
		if c.Followed && later.ID == c.ReplacedBy {
			c = later.Change
		}
	}
	return c.Status == oplog.Landed || c.Status.IsOpen()
}

func (r Record) inner() (n int) {
	for dir, patterns := range map[string][]string{
		r.Workspace: {".git/worktrees/*/gitdir", ".git/box/worktrees/*/gitdir"},
		r.BoxHome(): {"workspaces/*/*/.git"},
	} {
		for _, pattern := range patterns {
			found, _ := fs.Glob(os.DirFS(dir), pattern) // the pattern is ours
			n += len(found)
		}
	}
	return n
}
