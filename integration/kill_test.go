package integration

import (
	"context"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"
)

func TestKills(t *testing.T) {
	t.Parallel()
	killUnderLoad(t, 15)
}

// killUnderLoad kills the daemon again and again while agents push.
func killUnderLoad(t *testing.T, kills int) {
	const agents = 4
	w := newWorld(t)
	w.write("src/start", "here\n")
	w.write("src/tested/start", "here\n")
	w.importSource(`verification.checks=[{name="quick", run="true", paths=["tested"]}]`)
	for i := range agents {
		w.agent(fmt.Sprint("agent", i))
	}
	stopDaemon(w.dir)

	ctx, stop := context.WithCancel(t.Context())
	var pushing sync.WaitGroup
	var told [agents][]string
	for i := range agents {
		pushing.Go(func() { told[i] = w.keepPushing(ctx, i) })
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range kills {
		daemon := w.command("", "lonca-daemon")
		w.check(daemon.Start())
		time.Sleep(time.Duration(random.Int64N(int64(300 * time.Millisecond))))
		w.check(daemon.Process.Kill())
		if err := daemon.Wait(); !strings.Contains(err.Error(), "killed") {
			t.Errorf("the daemon ended by itself: %v", err)
		}
	}
	w.run("", "lonca", "daemon", "start")
	stop()
	pushing.Wait()

	history := w.run("", "git", "-C", w.store(), "log", "--first-parent",
		"--format=%(trailers:key=Lonca-Pushed)", "main")
	for _, commits := range told {
		for _, commit := range commits {
			if n := strings.Count(history, commit); n != 1 {
				t.Errorf("commit %s was acknowledged, and landed %d times", commit, n)
			}
		}
	}
	if stray := w.run("", "git", "-C", w.store(), "for-each-ref", "refs/stray"); stray != "" {
		t.Errorf("a crash was taken for tampering: %s", stray)
	}
	w.run("", "git", "-C", w.store(), "fsck", "--strict", "--no-dangling")
	t.Log(w.run("", "lonca-audit", "verify", w.store()))
}

// keepPushing returns the commits that the daemon acknowledged. The first agent's
// are only queued, and must land with no further push.
func (w *world) keepPushing(ctx context.Context, agent int) (commits []string) {
	dir := fmt.Sprint("agent", agent)
	file := fmt.Sprint("file", agent)
	ref := "HEAD:main"
	if agent == 0 {
		file, ref = "tested/file", "HEAD:refs/for/main"
	}
	until := func(done *regexp.Regexp, args ...string) {
		for deadline := time.Now().Add(2 * time.Minute); time.Now().
			Before(deadline); time.Sleep(20 * time.Millisecond) {
			if out, _ := w.command(dir, args...).CombinedOutput(); done.Match(out) {
				return
			}
		}
		w.Errorf("%s never said %s", args, done)
	}
	for n := 0; ctx.Err() == nil && !w.Failed(); n++ {
		w.commit(dir, file, fmt.Sprintln(n))
		commit := w.run(dir, "git", "rev-parse", "HEAD")
		until(regexp.MustCompile(`landed as|has not landed yet|up-to-date`), "git", "push", "origin", ref)
		until(regexp.MustCompile(commit), "git", "-C", w.store(), "log", "--first-parent", "-200",
			"--format=%P", "main")
		commits = append(commits, commit)
	}
	return commits
}
