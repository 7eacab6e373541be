package console

import (
	"os"
	"path/filepath"
	"strings"

	"lonca.dev/lonca/internal/base/fault"
	"lonca.dev/lonca/internal/base/home"
	"lonca.dev/lonca/internal/base/text"
	"lonca.dev/lonca/internal/client"
	"lonca.dev/lonca/internal/client/identity"
	"lonca.dev/lonca/internal/client/roster"
	"lonca.dev/lonca/internal/client/workspace"
	"lonca.dev/lonca/internal/oplog"
)

// errNotOverSSH answers a command that needs the caller's own machine.
func errNotOverSSH() error { return fault.Refusef("this command does not run over SSH") }

func (con *Console) adopt(c *client.Client) *client.Client {
	c.Progress = func(line string) { con.Notef("%s", line) }
	con.clients = append(con.clients, c)
	return c
}

// Abandon leaves the clients made so far open when the command ends.
func (con *Console) Abandon() { con.clients = nil }

// Owner returns a client for the daemon itself. It does not start one.
func (con *Console) Owner(repo string) (*client.Client, error) {
	if con.Door != nil {
		return nil, errNotOverSSH()
	}
	h, err := home.Find()
	if err != nil {
		return nil, err
	}
	return con.adopt(client.ForOwner(h, repo)), nil
}

// Person returns a client that acts as the user, wherever the command runs.
// In a workspace it may be an agent that runs it, so there it starts no daemon.
func (con *Console) Person() (*client.Client, error) {
	if con.Door != nil {
		return nil, errNotOverSSH()
	}
	h, err := home.Find()
	if err != nil {
		return nil, err
	}
	repo, err := con.findRepo(h)
	if err != nil {
		return nil, err
	}
	c, err := identity.Client(h, repo)
	if err != nil {
		return nil, err
	}
	c.Start = SessionHere() == ""
	return con.adopt(c), nil
}

// Session returns the workspace that the command runs in, and a client that acts as its session.
// Over SSH there is no workspace.
func (con *Console) Session() (*client.Client, *workspace.Workspace, error) {
	if con.Door != nil {
		return con.adopt(con.Door), nil, nil
	}
	w, err := workspace.Find(".")
	if err != nil {
		return nil, nil, err
	}
	if w == nil || w.Session == nil {
		return nil, nil, fault.Failf("this directory is not in a session's workspace").
			Hintf("change to one, or make one with lonca session start")
	}
	if con.Repo != "" && con.Repo != w.Session.Repo {
		return nil, nil, fault.Failf("this workspace belongs to %s, not %s", w.Session.Repo, con.Repo).
			Hintf("leave out --repo")
	}
	return con.adopt(client.ForSession(*w.Session)), w, nil
}

// SessionClient is Session as a Connector.
func (con *Console) SessionClient() (*client.Client, error) {
	c, _, err := con.Session()
	return c, err
}

// Caller returns the session in a workspace of the repository, and otherwise the person.
func (con *Console) Caller() (*client.Client, error) {
	if con.Door != nil {
		return con.adopt(con.Door), nil
	}
	w, err := workspace.Around(".")
	if err != nil {
		return nil, err
	}
	if w == nil || con.Repo != "" && con.Repo != w.Session.Repo {
		return con.Person()
	}
	return con.adopt(client.ForSession(*w.Session)), nil
}

// Onlooker is Caller, but never starts the daemon.
func (con *Console) Onlooker() (*client.Client, error) {
	c, err := con.Caller()
	if err == nil {
		c.Start = false
	}
	return c, err
}

// Behind returns the Lonca remote of a working tree, and a client that neither starts the daemon nor signs.
// Without such a remote, or anyone to call as, they are nil and origin.
func (con *Console) Behind(w *workspace.Workspace) (_ *client.Client, remote string) {
	if w.Session != nil {
		return con.adopt(client.ForSession(*w.Session)), "origin"
	}
	remote, repo := loncaRemote(w)
	if repo == "" {
		return nil, "origin"
	}
	con.Repo = repo
	c, err := con.Onlooker()
	if err != nil {
		return nil, "origin"
	}
	c.NeverLogIn()
	return c, remote
}

// loncaRemote returns the first remote of w that is a Lonca repository, and that one's name. Both are "" if none is.
func loncaRemote(w *workspace.Workspace) (remote, repo string) {
	config, _ := os.ReadFile(filepath.Join(w.GitDir, "config")) // no file names no remote
	for line := range strings.Lines(string(config)) {
		line = strings.TrimSpace(line)
		if name, ok := strings.CutPrefix(line, `[remote "`); ok {
			remote = strings.TrimSuffix(name, `"]`)
		}
		if repo, ok := strings.CutPrefix(line, "url = lonca::"); ok {
			return remote, repo
		}
	}
	return "", ""
}

// forThisCheckout returns err with a hint whose Git commands name the remote as the current directory knows it.
func forThisCheckout(err error) error {
	failure := fault.From(err)
	if w, _ := workspace.Find("."); w != nil { // a box's workspace has only origin
		remote, _ := loncaRemote(w)
		failure.Hint = text.ForRemote(failure.Hint, remote)
	}
	return failure
}

// findRepo returns the repository that --repo names, or that of this directory, or the only one.
func (con *Console) findRepo(h home.Home) (string, error) {
	if con.Repo != "" {
		return con.Repo, nil
	}
	w, _ := workspace.Find(".") // a box's workspace names none
	if w != nil {
		if _, repo := loncaRemote(w); repo != "" {
			return repo, nil
		}
	}
	repos := client.Repos(con.Ctx, h)
	if w != nil && len(repos) > 1 {
		if imported := roster.ImportedFrom(h, repos, w.GitDir); len(imported) > 0 {
			repos = imported
		}
	}
	switch len(repos) {
	case 0:
		return "", fault.Failf("there is no repository in %s", h).Hintf("make one with lonca init NAME --import .")
	case 1:
		return repos[0], nil
	default:
		hint := "choose one with --repo"
		if w != nil {
			hint += ", or tie this checkout to one, as with git remote add lonca lonca::" + repos[0]
		}
		return "", fault.Failf("there are several repositories: %s", text.List(repos)).WithCode(CodeSeveralRepos).
			Hintf("%s", hint)
	}
}

// CodeSeveralRepos marks the error of a command that cannot tell which repository is meant.
const CodeSeveralRepos = "several_repos"

// SessionHere returns the session of this directory, or "". Its own file
// says so only if no box has had the writing of it.
func SessionHere() oplog.SessionID {
	if w, _ := workspace.Find("."); w != nil && w.Session != nil { // a broken one names none
		return w.Session.ID()
	}
	return oplog.SessionID(home.BoxedBy("."))
}
