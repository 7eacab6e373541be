package integration

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"lonca.dev/lonca/internal/git/gitdir"
	"lonca.dev/lonca/internal/git/object"
)

// audit stops the daemon, since git fsck cannot follow an object into a new pack.
func (w *world) audit() {
	w.Helper()
	w.run("", "lonca-audit", "verify", w.store())
	stopDaemon(w.dir)
	w.run("", "git", "-C", w.store(), "fsck", "--strict", "--no-dangling")
}

func (w *world) eventually(holds func() bool) {
	w.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			w.Fatal("it has not come about")
		}
	}
}

// TestALargeChangeLivesThroughEverything waits for a person, and is fetched, backed up, restored and landed.
func TestALargeChangeLivesThroughEverything(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.write("src/start", "here\n")
	w.importSource("observation.unobserved=escalate", "sessions.max_bytes=100000000", "sessions.max_lines=1000000")
	w.agent("ada")
	w.write("ada/large.csv", table(0, object.LargeBytes+1))
	w.commitFiles("ada", 300, 10_000, noise)
	said, _ := w.command("ada", "git", "push", "origin", "HEAD:work").CombinedOutput() // it waits
	waits := regexp.MustCompile(`lonca approve (\w+)`).FindSubmatch(said)
	if waits == nil {
		t.Fatalf("%s", said)
	}
	id := string(waits[1])
	w.run("", "lonca", "backup", "saved.zip")
	stopDaemon(w.dir)
	w.check(os.RemoveAll(w.store()))
	w.run("", "lonca", "restore", "saved.zip")
	w.run("", "git", "clone", "-q", "lonca::shop", "person")
	w.run("person", "git", "fetch", "-q", "origin", "refs/changes/"+id)
	w.audit()
	w.run("", "lonca", "unfreeze")
	w.run("", "lonca", "approve", id)
	w.eventually(func() bool { return strings.Contains(w.run("", "lonca", "log", "--kind", "change.land"), id) })
	w.run("person", "git", "pull", "-q")
	if got, want := w.run("person", "git", "show", "-s", "--format=%T"),
		w.run("ada", "git", "show", "-s", "--format=%T"); got != want {
		t.Errorf("the tree %s has landed, and %s was pushed", got, want)
	}
	w.eventually(func() bool { return diskUse(filepath.Join(w.store(), "lonca")) < 1 })
	w.audit()
}

// The auditor keeps no large blob in memory, and must still hold each to its name.
func TestTheAuditFindsALargeFileExchanged(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.write("src/start", "here\n")
	w.importSource("sessions.max_bytes=100000000", "sessions.max_lines=1000000")
	w.agent("ada")
	content := table(0, object.LargeBytes+1)
	w.write("ada/large.csv", content)
	w.run("ada", "git", "add", ".")
	w.run("ada", "git", "commit", "-qm", "Add the table")
	w.run("ada", "git", "push", "-q")
	w.run("", "git", "init", "-q", "--bare", "-b", "main", "copy.git")
	w.run("copy.git", "git", "-c", "fetch.unpackLimit=1000", "fetch", "-q", w.store(), "refs/*:refs/*")
	w.run("", "lonca-audit", "verify", "copy.git")

	forged := object.New(object.TypeBlob, []byte("#"+content[1:]))
	id := object.New(object.TypeBlob, []byte(content)).ID
	path := gitdir.OpenObjects(filepath.Join(w.dir, "copy.git")).LoosePath(id)
	w.check(os.Remove(path))
	w.check(os.WriteFile(path, gitdir.EncodeLoose(forged), 0o600))
	said, err := w.command("", "lonca-audit", "verify", "copy.git").CombinedOutput()
	if err == nil || !strings.Contains(string(said), id.String()) || !strings.Contains(string(said), "damaged") {
		t.Errorf("%v: %s", err, said)
	}
}

func TestGitsHousekeepingUnderLoad(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.write("src/start", "here\n")
	w.importSource()
	ctx, stop := context.WithCancel(t.Context())
	var pushing sync.WaitGroup
	pusher, queuer := w.newAccount("main", "pusher"), w.newAccount("main", "queuer")
	pushing.Go(func() { pusher.keepPushing(ctx) })
	pushing.Go(func() { queuer.keepQueueing(ctx) })
	for range 25 {
		w.run("", "git", "-C", w.store(), "gc", "-q", "--prune=now")
		_ = w.command("", "git", "-C", w.store(), "prune").Run()              // it is refused
		_ = w.command("", "git", "-C", w.store(), "pack-refs", "--all").Run() // it may find the refs locked
	}
	stop()
	pushing.Wait()
	if log := w.run("", "lonca", "log", "--json", "--kind", "ref.stray"); strings.Contains(log, "stray") {
		t.Errorf("housekeeping was taken for tampering: %s", log)
	}
	w.audit()
}
