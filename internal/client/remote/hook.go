package remote

import (
	"context"
	"fmt"
	"io"
	"os"
	"strconv"

	"lonca.dev/lonca/internal/base/disk"
	"lonca.dev/lonca/internal/base/home"
	"lonca.dev/lonca/internal/client"
	"lonca.dev/lonca/internal/client/identity"
	"lonca.dev/lonca/internal/client/workspace"
	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/internal/wire"
	"lonca.dev/lonca/internal/wire/receivepack"
)

// A push to a store through stock git receive-pack takes two hooks. Only
// pre-receive runs while the objects are in Git's quarantine, and only
// proc-receive can answer "ok" without a ref being moved. The first leaves its
// answers for the second in a file that is named after their common parent.
func answersFile() string { return "lonca-answers-" + strconv.Itoa(os.Getppid()) }

// Propose is the pre-receive hook of a store. It hands the push to the daemon,
// and then empties the quarantine, so that Git has nothing to move into the store.
func Propose(ctx context.Context, stdin io.Reader, stderr io.Writer) error {
	updates, err := receivepack.ReadUpdates(stdin)
	if err != nil {
		return err
	}
	c, err := dialStore()
	if err != nil {
		return err
	}
	defer c.Close()
	objects := openLocal(ctx)
	report := receivepack.Reporter{Stderr: stderr, Objects: objects}
	c.Progress = report.Say
	answers := report.Push(receivepack.Params(updates, hookOptions()), func(p wire.PushParams) (wire.Pushed, error) {
		p.Hook = true
		return send(ctx, c, objects, p)
	})
	// A push that only deletes has no quarantine.
	if quarantine := os.Getenv("GIT_QUARANTINE_PATH"); quarantine != "" {
		if err := disk.Empty(quarantine); err != nil {
			return fmt.Errorf("drop the pushed objects: %w", err)
		}
	}
	return os.WriteFile(answersFile(), receivepack.AppendAnswers(nil, answers, true), 0o600)
}

// Report is the proc-receive hook of a store. It gives Git the answers that Propose left.
func Report(stdin io.Reader, stdout io.Writer) error {
	answers, err := os.ReadFile(answersFile())
	if err != nil {
		return fmt.Errorf("the pre-receive hook has not run: %w", err)
	}
	if err := os.Remove(answersFile()); err != nil {
		return err
	}
	return receivepack.AnswerProcReceive(stdin, stdout, answers)
}

// dialStore returns a client for the store that is the working directory. A
// hook cannot see the clone that pushes, so only the environment can name a session.
func dialStore() (*client.Client, error) {
	dir, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	h, repo := home.OfStore(dir)
	if named, err := home.Find(); err == nil && disk.SameFile(string(named), string(h)) {
		h = named // as the daemon spells it
	}
	var c *client.Client
	if token := os.Getenv(home.TokenVariable); token != "" {
		c = client.ForSession(workspace.Session{Repo: repo, Token: oplog.Token(token)})
	} else if c, err = identity.Client(h, repo); err != nil {
		return nil, err
	}
	c.Home = h
	c.Start = false
	return c, nil
}

func hookOptions() []string {
	count, _ := strconv.Atoi(os.Getenv("GIT_PUSH_OPTION_COUNT")) // unset is none
	var options []string
	for i := range count {
		options = append(options, os.Getenv("GIT_PUSH_OPTION_"+strconv.Itoa(i)))
	}
	return options
}
