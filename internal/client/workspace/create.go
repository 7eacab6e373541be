package workspace

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"

	"lonca.dev/lonca/internal/base/fault"
	"lonca.dev/lonca/internal/base/home"
	"lonca.dev/lonca/internal/git/gitindex"
	"lonca.dev/lonca/internal/oplog"
)

// Plan is a workspace to make.
type Plan struct {
	Dir     string
	Session Session
	Agent   string
	// Branch is the gated one that it works on. Further means that this is not trunk.
	Branch  string
	Further bool
	// Linear is whether the repository's history is.
	Linear bool
}

// CheckFree returns an error unless a workspace can be made at dir.
func CheckFree(dir string) error {
	switch entries, err := os.ReadDir(dir); {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return fault.Refusef("%w", err).Hintf("give --workspace a new or empty directory")
	case len(entries) > 0:
		return fault.Refusef("%s is not empty", dir).Hintf("give --workspace a new or empty directory")
	}
	return nil
}

// Create clones the repository, set up so that plain git commit, git push and git pull do the right thing.
func Create(ctx context.Context, p Plan) (*Workspace, error) {
	if err := p.clone(ctx); err != nil {
		return nil, fmt.Errorf("make workspace: %w", err)
	}
	if err := gitindex.Backdate(p.Dir); err != nil {
		return nil, fmt.Errorf("make workspace: %w", err)
	}
	if err := p.pinStockSettings(); err != nil {
		return nil, fmt.Errorf("make workspace: %w", err)
	}
	w := &Workspace{Root: p.Dir, GitDir: filepath.Join(p.Dir, ".git"), Session: &p.Session}
	encoded, err := json.Marshal(p.Session)
	if err != nil {
		return nil, err
	}
	if err := os.Mkdir(filepath.Join(w.GitDir, home.WorkspaceStateDir), 0o700); err != nil {
		return w, err
	}
	return w, os.WriteFile(filepath.Join(w.GitDir, sessionFile), encoded, 0o600)
}

// mergeDriver finds lonca as Git finds the remote helper, on PATH. Without it Git
// would report a conflict and write no markers, so its own merge stands in. Git quotes %P.
const mergeDriver = "command -v lonca >/dev/null || exec git merge-file --marker-size=%L %A %O %B; " +
	"exec lonca merge-file --marker-size=%L --path=%P -- %A %O %B"

// gitConfig overrides whatever the user's own configuration says of identity, pulling and pushing.
func (p Plan) gitConfig() []string {
	settings := []string{
		// With linear history a pull rebases, and drops what has landed by the tracking ref's fork point.
		"pull.rebase=" + strconv.FormatBool(p.Linear), "pull.ff=true", "merge.ff=true",
		"remote.origin.push=HEAD:refs/heads/" + p.Branch, "push.followTags=false", "push.gpgSign=false",
		// The person's key must not sign an agent's commits.
		"commit.gpgSign=false", "tag.gpgSign=false",
		// As the default, the driver needs no attributes file, and yields to the project's own.
		"merge.default=lonca", "merge.lonca.name=merge by symbol", "merge.lonca.driver=" + mergeDriver,
		"merge.lonca.recursive=text",
	}
	for _, role := range []string{"user", "author", "committer"} {
		settings = append(settings, role+".name="+p.Agent, role+".email="+oplog.AgentEmail(p.Agent))
	}
	return settings
}
