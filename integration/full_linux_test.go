package integration

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"lonca.dev/lonca/internal/base/disk"
)

// onSmallDisk returns a world whose LONCA_HOME has 8 MiB, or nil if the test has run in another process.
func onSmallDisk(t *testing.T) *world {
	m := throwaway(t)
	if m == nil {
		return nil
	}
	w := m.world
	w.check(os.Mkdir(w.path("lonca"), 0o700))
	w.check(unix.Mount("tmpfs", w.path("lonca"), "tmpfs", 0, "size=8m,mode=700"))
	t.Cleanup(func() {
		stopDaemon(w.dir)
		w.check(unix.Unmount(w.path("lonca"), unix.MNT_DETACH))
	})
	w.write("src/start", "here\n")
	return w
}

func TestACheckoutThatDoesNotFitLeavesRoom(t *testing.T) {
	w := onSmallDisk(t)
	if w == nil {
		return
	}
	w.importSource("verification.test=true")
	w.agent("ada")
	w.agent("bo")
	for i := range 9 {
		w.commit("ada", fmt.Sprint("zeros", i), strings.Repeat("\x00", mebibyte))
	}
	w.holds(w.run("ada", "sh", "-c", "! git push"), "no space left")
	w.commit("bo", "small", "fits\n")
	w.run("bo", "sh", "-c", "for try in 1 2 3 4 5; do git push && exit; sleep 1; done; false")
	w.holds(w.run("", "git", "-C", w.store(), "ls-tree", "main"), "small", "!zeros")
}

func TestAFullDiskIsReadFetchedAndBackedUp(t *testing.T) {
	w := onSmallDisk(t)
	if w == nil {
		return
	}
	w.importSource()
	w.agent("ada")
	w.commit("ada", "landed", "before\n")
	w.run("ada", "git", "push", "-q")
	w.commit("ada", "shared", "a draft\n")
	w.run("ada", "git", "push", "-q", "-o", "draft", "origin", "HEAD:work")
	if err := os.WriteFile(w.path("lonca", "filler"), make([]byte, 8*mebibyte), 0o600); !disk.IsFull(err) {
		t.Fatalf("fill the disk: %v", err)
	}
	w.commit("ada", "later", noise(0, 100_000))
	if out, err := w.command("ada", "git", "push").CombinedOutput(); err == nil ||
		!strings.Contains(string(out), "no space left") {
		t.Fatalf("a push to a full disk: %v\n%s", err, out)
	}
	for _, copy := range []string{"first", "restarted"} {
		w.holds(w.run("", "lonca", "status"), "DISK IS FULL")
		w.holds(w.run("", "sh", "-c", "! lonca doctor"), "the disk is full")
		w.run("", "lonca", "log")
		w.run("", "lonca", "blame", "landed")
		w.run("", "git", "clone", "-q", "lonca::shop", copy)
		w.run(copy, "git", "cat-file", "-e", "HEAD:landed")
		w.run(copy, "git", "fetch", "-q", "origin", "work")
		w.run(copy, "git", "cat-file", "-e", "FETCH_HEAD:shared")
		w.run("", "lonca", "backup", copy+".zip")
		w.run("", "lonca", "daemon", "stop")
		w.run("", "lonca", "daemon", "start")
	}
	w.check(os.Remove(w.path("lonca", "filler")))
	w.run("ada", "git", "push", "-q")
	w.audit()

	stopDaemon(w.dir)
	w.check(os.RemoveAll(w.store()))
	w.run("", "lonca", "restore", "restarted.zip")
	w.run("", "git", "clone", "-q", "lonca::shop", "restored")
	w.run("restored", "git", "fetch", "-q", "origin", "work")
	w.run("restored", "git", "cat-file", "-e", "FETCH_HEAD:shared")
}
