package integration

import (
	"context"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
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
	w.agent("stacker")
	stopDaemon(w.dir)

	ctx, stop := context.WithCancel(t.Context())
	var pushing sync.WaitGroup
	var told [agents][]string
	for i := range agents {
		pushing.Go(func() { told[i] = w.keepPushing(ctx, i) })
	}
	var stacks stackModel
	pushing.Go(func() { stacks = w.keepStacking(ctx, "stacker") })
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
	stacks.check(w)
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
	for n := 0; ctx.Err() == nil && !w.Failed(); n++ {
		w.commit(dir, file, fmt.Sprintln(n))
		commit := w.run(dir, "git", "rev-parse", "HEAD")
		w.until(dir, `landed as|has not landed yet|up-to-date`, "git", "push", "origin", ref)
		w.until(dir, commit, "git", "-C", w.store(), "log", "--first-parent", "-200",
			"--format=%P", "main")
		commits = append(commits, commit)
	}
	return commits
}

// until runs a command again and again, until what it prints matches done.
func (w *world) until(dir, done string, args ...string) {
	pattern := regexp.MustCompile(done)
	var out []byte
	for deadline := time.Now().Add(2 * time.Minute); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if out, _ = w.command(dir, args...).CombinedOutput(); pattern.Match(out) {
			return
		}
	}
	w.Errorf("%s never said %s, and last said %s", args, done, out)
}

// stackModel is what an agent's stacks should have come to.
type stackModel struct {
	// subjects are those of the changes that land, in their order.
	subjects []string
	// private are commits that were only ever part of a draft.
	private []string
}

// keepStacking stacks a change on a draft, and then either rewrites the draft and lands both, or deletes it.
func (w *world) keepStacking(ctx context.Context, dir string) (m stackModel) {
	commit := func(file, subject string) string {
		w.commit(dir, file, subject+"\n")
		w.run(dir, "git", "commit", "-q", "--amend", "-m", subject)
		return w.run(dir, "git", "rev-parse", "HEAD")
	}
	for n := 0; ctx.Err() == nil && !w.Failed(); n++ {
		base, top := fmt.Sprint("stack-base-", n), fmt.Sprint("stack-top-", n)
		w.until(dir, "fetched", "sh", "-c", "git fetch -q origin main && echo fetched")
		w.run(dir, "git", "checkout", "-q", "--detach", "origin/main")
		m.private = append(m.private, commit("base", "draft of "+base))
		w.until(dir, "it is a draft", "git", "push", "-o", "draft", "origin", "HEAD:refs/heads/"+base)
		m.private = append(m.private, commit("top", top))
		w.until(dir, "it lands by itself after", "git", "push", "origin", "HEAD:refs/heads/"+top)
		if n%3 == 1 {
			w.until(dir, "is withdrawn|you have no topic", "git", "push", "origin", ":refs/heads/"+base)
			continue
		}
		w.run(dir, "git", "checkout", "-q", "--detach", "HEAD~2")
		commit("base", base)
		w.until(dir, "landed as|landed already", "git", "push", "--force", "origin", "HEAD:refs/heads/"+base)
		w.until(dir, top+`\b`, "git", "-C", w.store(), "show", "main:top")
		m.subjects = append(m.subjects, base, top)
	}
	return m
}

func (m stackModel) check(w *world) {
	log := w.run("", "git", "-C", w.store(), "log", "--first-parent", "--reverse", "--format=%s",
		"--grep=stack-", "main")
	if landed := strings.Fields(log); !slices.Equal(landed, m.subjects) {
		w.Errorf("the stacks landed as %s, want %s", landed, m.subjects)
	}
	for _, commit := range m.private {
		if w.command("", "git", "-C", w.store(), "cat-file", "-e", commit).Run() == nil {
			w.Errorf("the store has %s, which never landed", commit)
		}
	}
}
