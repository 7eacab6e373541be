// Package workspace finds and makes the clones that sessions work in.
package workspace

import (
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"lonca.dev/lonca/internal/base/fault"
	"lonca.dev/lonca/internal/base/home"
	"lonca.dev/lonca/internal/oplog"
)

const sessionFile = home.WorkspaceStateDir + "/session.json"

// SessionFile returns where a Git directory keeps its Session.
func SessionFile(gitDir string) string { return filepath.Join(gitDir, sessionFile) }

// Session is what a workspace knows of its session. Only the token proves
// anything: the daemon takes the session from it.
type Session struct {
	Home  home.Home   `json:"home"`
	Repo  string      `json:"repo"`
	Token oplog.Token `json:"token"`
}

// ID returns the session's ID.
func (s Session) ID() oplog.SessionID { return oplog.SessionOf(s.Token.Hash()) }

// Workspace is a Git working tree.
type Workspace struct {
	Root string
	// GitDir is the directory that all its worktrees share.
	GitDir string
	// Session is nil in a person's clone.
	Session *Session
}

// Find returns the working tree that holds dir, or nil if none does. It runs no Git.
// A box's workspace is refused to all outside the box.
func Find(dir string) (*Workspace, error) {
	dir, err := filepath.Abs(dir)
	if err = cmp.Or(err, home.CheckUnboxed(dir)); err != nil {
		return nil, err
	}
	for ; ; dir = filepath.Dir(dir) {
		dotGit := filepath.Join(dir, ".git")
		if _, err := os.Stat(dotGit); err == nil {
			w := &Workspace{Root: dir, GitDir: commonDir(follow(dotGit, dotGit, "gitdir: "))}
			w.Session, err = ReadSession(w.GitDir)
			return w, err
		}
		if dir == filepath.Dir(dir) {
			return nil, nil
		}
	}
}

// OwnGitDir returns the directory that has this working tree's HEAD and index.
func (w *Workspace) OwnGitDir() string {
	dotGit := filepath.Join(w.Root, ".git")
	return follow(dotGit, dotGit, "gitdir: ")
}

func commonDir(gitDir string) string { return follow(filepath.Join(gitDir, "commondir"), gitDir, "") }

// follow returns the path that the file pointer holds after prefix, or otherwise if there is no such file.
func follow(pointer, otherwise, prefix string) string {
	content, err := os.ReadFile(pointer)
	if err != nil {
		return otherwise
	}
	path := strings.TrimSpace(strings.TrimPrefix(string(content), prefix))
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(pointer), path)
}

// ReadSession returns the session of a Git directory, or nil if it never had
// one. A workspace that has lost its token does not become a person's clone.
func ReadSession(gitDir string) (*Session, error) {
	gitDir = commonDir(gitDir)
	if _, err := os.Stat(filepath.Join(gitDir, home.WorkspaceStateDir)); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var s Session
	data, err := os.ReadFile(SessionFile(gitDir))
	if err == nil {
		err = json.Unmarshal(data, &s)
	}
	if err != nil {
		return nil, fault.Failf("read the workspace's session: %w", err).
			Hintf("a person can start another with lonca session start")
	}
	return &s, nil
}
