package daemon

import (
	"context"
	"testing"
	"time"

	"lonca.dev/lonca/integration/gatetest"
	"lonca.dev/lonca/internal/checks"
	"lonca.dev/lonca/internal/daemon/repo"
	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/policy/settings"
)

func TestMain(m *testing.M) { gatetest.Main(m) }

// heldRunner says when each run starts, and passes it when told to.
type heldRunner struct{ started, pass chan struct{} }

func (r heldRunner) Run(ctx context.Context, job checks.Job) (checks.Result, error) {
	r.started <- struct{}{}
	select {
	case <-r.pass:
		return checks.Result{
			Runs: []checks.Run{{Run: oplog.Run{Name: "test", Command: job.Checks[0].Run, Sandbox: "test"}}},
		}, nil
	case <-ctx.Done():
		return checks.Result{}, ctx.Err()
	}
}

func TestAStoppedRepositoryResumesWithoutAClient(t *testing.T) {
	runner := heldRunner{started: make(chan struct{}, 8), pass: make(chan struct{})}
	g := gatetest.New(t, repo.Config{Runner: runner}, map[string]string{"start": "here"}, "verification.test", "check")
	agent := g.Agents(1)[0]
	agent.Commit(map[string]string{"file": "content"})
	pushed, err := agent.Queue(t.Context())
	g.Check(err)
	awaitRun := func() {
		select {
		case <-runner.started:
		case <-time.After(time.Minute):
			t.Fatal("the queue has not resumed")
		}
	}
	awaitRun()
	g.Check(g.Stop())

	ctx, stop := context.WithCancel(t.Context())
	repos := newRepos(ctx, g.Config)
	defer func() {
		stop()
		g.Check(repos.closeAll())
	}()
	repos.keepAll()
	awaitRun()
	repo, err := repos.get(gatetest.Name)
	g.Check(err)
	repo.Ledger.RunOrStop(func() { panic("a bug") })
	awaitRun()

	close(runner.pass)
	repo, err = repos.get(gatetest.Name)
	g.Check(err)
	if change, err := repo.AwaitChange(ctx, agent.Caller, pushed.Change,
		func(string) {}); change.Status != oplog.Landed {
		t.Errorf("the change is %s: %v", change.Status, err)
	}
}

func (heldRunner) Environments(settings.Verification) []oplog.Digest { return []oplog.Digest{{}} }
