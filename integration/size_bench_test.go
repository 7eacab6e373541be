package integration

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"lonca.dev/lonca/integration/gatetest"
)

// importFiles imports a repository of about n files, a hundred to a directory, and gives it an agent.
func (w *world) importFiles(n int) {
	var stream strings.Builder
	stream.WriteString("commit refs/heads/main\ncommitter Owner <owner@example.com> 1800000000 +0000\ndata 6\nStart\n")
	for i := range n {
		content := gatetest.Functions(5, map[int]int{0: i})
		fmt.Fprintf(&stream, "M 644 inline d%d/d%d/f%d.go\ndata %d\n%s\n",
			i/3200, i/100%32, i%100, len(content), content)
	}
	w.run("", "git", "init", "-q", "--bare", "bare.git")
	load := w.command("bare.git", "git", "fast-import", "--quiet")
	load.Stdin = strings.NewReader(stream.String())
	w.check(load.Run())
	w.run("", "lonca", "init", "shop", "--import", "bare.git", "--no-checks")
	w.run("", "lonca", "policy", "set", "observation.unobserved=allow")
	w.agent("gated")
}

// BenchmarkLargeRepository times a push to 100,000 files, beside the same push to 100.
func BenchmarkLargeRepository(b *testing.B) {
	worlds := []*world{newWorld(b), newWorld(b)}
	worlds[0].importFiles(100_000)
	worlds[1].importFiles(100)
	var times [2][]time.Duration
	for i := range 25 {
		for side, w := range worlds {
			w.commit("gated", "d0/d0/f0.go", gatetest.Functions(5, map[int]int{1: i + 1}))
			times[side] = append(times[side], w.time("gated", "git", "push", "-q"))
		}
	}
	compare(b, times[0], times[1])
}

// BenchmarkFetch times clones and fetches, beside stock Git over file://.
func BenchmarkFetch(b *testing.B) {
	for _, files := range []int{100, 20_000} {
		w := newWorld(b)
		w.importFiles(files)
		urls := []string{"lonca::shop", "file://" + w.store()}
		b.Run(fmt.Sprint("clone-", files), func(b *testing.B) {
			var times [2][]time.Duration
			for range 15 {
				for side, url := range urls {
					w.check(os.RemoveAll(w.path(fmt.Sprint("clone", side))))
					times[side] = append(times[side],
						w.time("", "git", "clone", "-q", "--no-checkout", url, fmt.Sprint("clone", side)))
				}
			}
			compare(b, times[0], times[1])
		})
		b.Run(fmt.Sprint("fetch-", files), func(b *testing.B) {
			var times [2][]time.Duration
			for side, url := range urls {
				w.check(os.RemoveAll(w.path(fmt.Sprint("fetch", side))))
				w.run("", "git", "clone", "-q", "--no-checkout", url, fmt.Sprint("fetch", side))
			}
			for i := range 25 {
				w.commit("gated", "d0/d0/f0.go", gatetest.Functions(5, map[int]int{1: i + 1}))
				w.run("gated", "git", "push", "-q")
				for side := range urls {
					times[side] = append(times[side], w.time(fmt.Sprint("fetch", side), "git", "fetch", "-q"))
				}
			}
			compare(b, times[0], times[1])
		})
	}
	benchmarkFetchWithDrafts(b)
}

// benchmarkFetchWithDrafts times what a session asks for while it has three large drafts open. Git's side is a
// repository with the same branches.
func benchmarkFetchWithDrafts(b *testing.B) {
	w := newWorld(b)
	w.importFiles(100)
	w.agent("drafter")
	w.run("", "git", "clone", "-q", "--bare", "file://"+w.store(), "stock.git")
	for i := range 3 {
		w.run("drafter", "git", "checkout", "-q", "-b", fmt.Sprint("draft", i), "origin/main")
		w.commit("drafter", "large", noise(i, 14*mebibyte))
		w.run("drafter", "git", "push", "-q", "-o", "draft", "origin", "HEAD")
		w.run("drafter", "git", "push", "-q", w.path("stock.git"), "HEAD")
	}
	w.run("", "git", "clone", "-q", "--no-checkout", "file://"+w.path("stock.git"), "stock")
	timeBoth := func(name string, prepare func(), command ...string) {
		b.Run("drafts-"+name, func(b *testing.B) {
			var times [2][]time.Duration
			for range 25 {
				prepare()
				for side, dir := range []string{"drafter", "stock"} {
					times[side] = append(times[side], w.time(dir, command...))
				}
			}
			compare(b, times[0], times[1])
		})
	}
	timeBoth("list", func() {}, "git", "ls-remote", "-q")
	timeBoth("nothing-new", func() {}, "git", "fetch", "-q")
	var landed int
	timeBoth("trunk", func() {
		landed++
		w.commit("gated", "d0/d0/f0.go", gatetest.Functions(5, map[int]int{1: landed}))
		w.run("gated", "git", "push", "-q")
		w.run("stock.git", "git", "fetch", "-q", w.store(), "main:main")
	}, "git", "fetch", "-q")
}
