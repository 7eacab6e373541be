package integration

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"lonca.dev/lonca/integration/gatetest"
)

const crowd = 20

// together runs a command in the directories prefix0 to prefix19 at once, and
// returns how long the last took and how many failed.
func (w *world) together(prefix string, args ...string) (took time.Duration, failed int) {
	var all sync.WaitGroup
	var errs [crowd]error
	start := time.Now()
	for i := range crowd {
		all.Go(func() { errs[i] = w.command(fmt.Sprint(prefix, i), args...).Run() })
	}
	all.Wait()
	took = time.Since(start)
	for _, err := range errs {
		if err != nil {
			failed++
		}
	}
	return took, failed
}

// editEach has each of the clones prefix0 to prefix19 pull, and change its own function in one file.
func (w *world) editEach(prefix string, value func(i int) int) {
	for i := range crowd {
		dir := fmt.Sprint(prefix, i)
		w.run(dir, "sh", "-c", "git fetch -q && git reset -q --hard origin/main")
		src, err := os.ReadFile(w.path(dir, "shop.go"))
		w.check(err)
		opening := fmt.Sprintf("func F%d() int {\n", i)
		before, rest, _ := strings.Cut(string(src), opening)
		_, after, _ := strings.Cut(rest, "\n")
		w.commit(dir, "shop.go", fmt.Sprintf("%s%s\treturn %d\n%s", before, opening, value(i), after))
	}
}

func newCrowd(b *testing.B, settings ...string) *world {
	w := newWorld(b)
	w.write("src/shop.go", gatetest.Functions(crowd, nil))
	w.importSource(settings...)
	for i := range crowd {
		w.agent(fmt.Sprint("gated", i))
	}
	return w
}

// BenchmarkTwentyAgents lands twenty edits of one file, beside plain Git with a loop of pull, rebase and push.
func BenchmarkTwentyAgents(b *testing.B) {
	w := newCrowd(b)
	w.run("", "git", "clone", "-q", "--bare", "src", "bare.git")
	for i := range crowd {
		w.run("", "git", "clone", "-q", "bare.git", fmt.Sprint("plain", i))
	}
	var gated, plain []time.Duration
	for round := range 5 {
		w.editEach("gated", func(int) int { return round + 1 })
		w.editEach("plain", func(int) int { return round + 1 })
		ours, failed := w.together("gated", "git", "push", "-q")
		theirs, _ := w.together("plain", "sh", "-c", "until git push -q; do git pull -q --rebase || exit; done")
		gated = append(gated, ours)
		plain = append(plain, theirs)
		if failed > 0 {
			b.Fatalf("%d pushes failed", failed)
		}
	}
	compare(b, gated, plain)
}

// BenchmarkBatch lands twenty changes whose tests take two seconds. The baseline is one run of the tests.
func BenchmarkBatch(b *testing.B) {
	const test = "sleep 2; ! grep -q 'return -' shop.go"
	for bad, name := range []string{"good", "one-bad"} {
		b.Run(name, func(b *testing.B) {
			w := newCrowd(b, "verification.test="+test)
			var gated, once []time.Duration
			for round, culprit := range []int{3, 10, 18} {
				w.editEach("gated", func(i int) int {
					if bad == 1 && i == culprit {
						return -1
					}
					return round + 1
				})
				took, failed := w.together("gated", "git", "push", "-q")
				gated = append(gated, took)
				once = append(once, w.time("src", "sh", "-c", test))
				if failed != bad {
					b.Fatalf("%d pushes failed", failed)
				}
			}
			compare(b, gated, once)
		})
	}
}

// BenchmarkWarmChecks times a push that is built and tested, beside the same
// commands in a warm checkout. The project is cobra, from the module cache.
func BenchmarkWarmChecks(b *testing.B) {
	// One of its tests expects a permission error, which root does not get.
	const checks = "go build ./... && go test -skip TestFailGenFishCompletionFile ./..."
	found, err := exec.Command("sh", "-c",
		"go list -m -f '{{.Dir}}' github.com/spf13/cobra && go env GOMODCACHE").Output()
	if err != nil {
		b.Fatal(err)
	}
	source, modules, _ := strings.Cut(strings.TrimSpace(string(found)), "\n")
	w := newWorld(b)
	w.check(os.CopyFS(w.path("src"), os.DirFS(source)))
	download := exec.Command("go", "mod", "download")
	download.Dir = w.path("src")
	w.check(download.Run())
	w.run("", "env", "GOMODCACHE="+modules, "lonca", "daemon", "start")
	w.importSource("verification.test=" + checks)
	w.agent("gated")
	original, err := os.ReadFile(w.path("src", "args.go"))
	w.check(err)
	var gated, warm []time.Duration
	for i := range 8 {
		edited := fmt.Sprintf("%s\nfunc revision() int { return %d }\n", original, i)
		w.commit("gated", "args.go", edited)
		w.write("src/args.go", edited)
		gated = append(gated, w.time("gated", "git", "push", "-q"))
		warm = append(warm, w.time("src", "env", "GOMODCACHE="+modules, "sh", "-c", checks))
	}
	compare(b, gated[1:], warm[1:])
}
