package remote

import (
	"fmt"
	"os"

	"lonca.dev/lonca/internal/base/home"
	"lonca.dev/lonca/internal/base/text"
	"lonca.dev/lonca/internal/client"
	"lonca.dev/lonca/internal/client/identity"
	"lonca.dev/lonca/internal/client/workspace"
	"lonca.dev/lonca/internal/oplog"
)

// Dial returns a client for repo. Git that a session runs is that session, in whatever clone; any other is the user's.
func Dial(repo string) (*client.Client, error) {
	session, err := findSession()
	if err != nil {
		return nil, err
	}
	if session != nil {
		session.Repo = repo
		return client.ForSession(*session), nil
	}
	h, err := home.Find()
	if err != nil {
		return nil, err
	}
	return identity.Client(h, repo)
}

// findSession returns the session of the environment, of the Git directory, or of whoever runs Git.
func findSession() (*workspace.Session, error) {
	if token := os.Getenv(home.TokenVariable); token != "" {
		return &workspace.Session{Token: oplog.Token(token)}, nil
	}
	gitDir := os.Getenv("GIT_DIR")
	if gitDir != "" {
		if session, err := workspace.ReadSession(gitDir); session != nil || err != nil {
			return session, err
		}
	}
	w, err := workspace.OfCaller(gitDir, ".")
	if w == nil || err != nil {
		return nil, err
	}
	fmt.Fprintf(os.Stderr, "lonca: this Git was run from the workspace %s, so it acts as that session\n",
		text.Line(w.Root))
	return w.Session, nil
}
