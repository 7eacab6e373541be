package remote

import (
	"os"

	"lonca.dev/lonca/internal/base/home"
	"lonca.dev/lonca/internal/client"
	"lonca.dev/lonca/internal/client/workspace"
	"lonca.dev/lonca/internal/oplog"
)

// Dial returns a client for repo: the session of the Git directory or of the
// environment if there is one, and otherwise the user as a person.
func Dial(repo string) (*client.Client, error) {
	var session *workspace.Session
	if token := os.Getenv(home.TokenVariable); token != "" {
		session = &workspace.Session{Token: oplog.Token(token)}
	} else if gitDir := os.Getenv("GIT_DIR"); gitDir != "" {
		var err error
		if session, err = workspace.ReadSession(gitDir); err != nil {
			return nil, err
		}
	}
	if session != nil {
		session.Repo = repo
		return client.ForSession(*session), nil
	}
	h, err := home.Find()
	if err != nil {
		return nil, err
	}
	return client.ForPerson(h, repo)
}
