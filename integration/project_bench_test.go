package integration

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"lonca.dev/lonca/integration/gatetest"
)

// projectVariable names a clone of a real project to measure on. By default that is Lonca itself.
const projectVariable = "LONCA_BENCH_PROJECT"

// project is the latest commits of a real project, oldest first.
type project struct {
	objects string
	commits []string
}

func realProject(b *testing.B, changes string) project {
	git := func(args ...string) string {
		cmd := exec.Command("git", args...)
		cmd.Dir = cmp.Or(os.Getenv(projectVariable), ".")
		out, err := cmd.Output()
		if err != nil {
			b.Skipf("set %s to a clone: %v", projectVariable, err)
		}
		return strings.TrimSpace(string(out))
	}
	return project{
		objects: git("rev-parse", "--path-format=absolute", "--git-path", "objects"),
		commits: strings.Fields(git("rev-list", "--first-parent", "--reverse", "--max-count="+changes, "HEAD")),
	}
}

// importProject imports the project's first commit, with or without its history, and gives a person the clone "me".
func (w *world) importProject(p project, withHistory bool) {
	w.run("", "git", "init", "-q", "src")
	w.write("src/.git/objects/info/alternates", p.objects)
	start := p.commits[0]
	if !withHistory {
		start = w.run("src", "git", "commit-tree", "-m", "Start", start+"^{tree}")
	}
	w.run("src", "git", "reset", "-q", "--hard", start)
	w.run("", "lonca", "init", "shop", "--import", "src", "--no-checks")
	w.run("", "lonca", "policy", "set", "observation.unobserved=allow", "sessions.ops_per_minute=1000000")
	w.run("", "git", "clone", "-q", "lonca::shop", "me")
	w.write("me/.git/objects/info/alternates", p.objects)
}

// replay imports the project's first commit, and has the person land each other one.
func (w *world) replay(p project, withHistory bool) {
	w.importProject(p, withHistory)
	w.run("", "lonca", "policy", "set", "secrets.off=true")
	for _, commit := range p.commits[1:] {
		w.run("me", "sh", "-ec", landTree, commit)
	}
	w.run("me", "git", "reset", "-q", "--hard", "origin/main")
}

// landTree lands the tree of a commit. It skips an empty one, which the first release refuses.
const landTree = `git diff --quiet origin/main "$0" && exit
git push -q origin "$(git commit-tree -p origin/main -m Change "$0^{tree}")":main
git fetch -q`

// sources returns the files of code that the project's commits change, from the least often to the most.
func (w *world) sources(p project) []string {
	changes := make(map[string]int)
	for file := range strings.Lines(w.run("src", "git", "log", "--first-parent", "--format=", "--name-only",
		p.commits[0]+".."+p.commits[len(p.commits)-1])) {
		changes[strings.TrimSpace(file)]++
	}
	files := slices.DeleteFunc(strings.Split(w.run("me", "git", "ls-files"), "\n"), func(file string) bool {
		return changes[file] == 0 ||
			!slices.Contains([]string{".c", ".go", ".js", ".py", ".rs", ".ts"}, filepath.Ext(file))
	})
	if len(files) == 0 {
		w.Skip("the project has no C, Go, JavaScript, Python, Rust or TypeScript")
	}
	slices.SortStableFunc(files, func(a, b string) int { return changes[a] - changes[b] })
	return files
}

// addLine puts a line at the end of a file.
func (w *world) addLine(file, line string) {
	content, err := os.ReadFile(w.path(file))
	w.check(err)
	w.write(file, string(content)+line+"\n")
}

// beside times two commands in turn.
func (w *world) beside(b *testing.B, dir string, ours, baseline []string) {
	var times [2][]time.Duration
	for range 15 {
		times[0] = append(times[0], w.time(dir, ours...))
		times[1] = append(times[1], w.time(dir, baseline...))
	}
	compare(b, times[0], times[1])
	b.ReportMetric(times[0][0].Seconds()*1000, "first-ms")
}

// BenchmarkProjectPush times a person's push of each of a real project's last 100 commits, made again in a clone,
// beside the same push to a local bare repository. It leaves out those that are refused.
func BenchmarkProjectPush(b *testing.B) {
	const commitAgain = `git -C ../src diff --binary "$(git rev-parse HEAD^{tree})" "$0" |
git apply --index --allow-empty --whitespace=nowarn && git commit -q --allow-empty -m Change`
	w := newWorld(b)
	p := realProject(b, "101")
	w.importProject(p, false)
	w.run("", "sh", "-ec", `git clone -q lonca::shop gated
git clone -q --bare --no-local src bare.git; git clone -q bare.git plain`)
	var gated, plain []time.Duration
	for _, commit := range p.commits[1:] {
		w.run("gated", "sh", "-ec", commitAgain, commit)
		push := w.command("gated", "git", "push", "-q")
		start := time.Now()
		if push.Run() == nil {
			gated = append(gated, time.Since(start))
			w.run("plain", "sh", "-ec", commitAgain, commit)
			plain = append(plain, w.time("plain", "git", "push", "-q"))
		}
		w.run("gated", "sh", "-ec", "git fetch -q; git reset -q --hard origin/main")
	}
	compare(b, gated, plain)
	b.ReportMetric(float64(len(gated)), "pushes")
	b.ReportMetric(float64(total(gated))/float64(total(plain)), "ratio-of-sums")
}

func total(times []time.Duration) (sum time.Duration) {
	for _, t := range times {
		sum += t
	}
	return sum
}

// BenchmarkHistory times blame, diff and log on a real project with up to 500 landings, beside Git's nearest commands.
// They are given the busiest file, and diff an ordinary one too. The daemon has just started,
// so the first blame finds nothing parsed.
func BenchmarkHistory(b *testing.B) {
	w := newWorld(b)
	p := realProject(b, "501")
	w.replay(p, true)
	files := w.sources(p)
	w.addLine("me/"+files[len(files)/2], "// An edit.")
	w.run("me", "sh", "-ec", "git status; lonca log; lonca daemon stop; lonca log")
	b.Run("diff-ordinary", func(b *testing.B) {
		w.beside(b, "me", []string{"lonca", "diff"}, []string{"git", "status", "--short"})
	})
	w.run("me", "git", "reset", "-q", "--hard")
	file := files[len(files)-1]
	w.addLine("me/"+file, "// An edit.")
	for _, c := range []struct {
		name           string
		ours, baseline []string
	}{
		{"blame", []string{"lonca", "blame", file}, []string{"git", "blame", file}},
		{"diff", []string{"lonca", "diff"}, []string{"git", "status", "--short"}},
		{"log", []string{"lonca", "log"}, []string{"git", "log", "-n", "50"}},
		{"log-file", []string{"lonca", "log", "--path", file}, []string{"git", "log", "-n", "50", "--", file}},
		{"log-1000", []string{"lonca", "log", "-n", "1000"}, []string{"git", "log", "-n", "1000"}},
	} {
		b.Run(c.name, func(b *testing.B) { w.beside(b, "me", c.ours, c.baseline) })
	}
}

// BenchmarkBusyFile times blame on a file of 130 KB with 150 landings, beside git blame.
func BenchmarkBusyFile(b *testing.B) {
	const functions = 2500
	w := newWorld(b)
	values := make(map[int]int)
	w.write("src/shop.go", gatetest.Functions(functions, values))
	w.importSource()
	w.agent("ada")
	for i := range 150 {
		values[i*97%functions] = 1
		w.commit("ada", "shop.go", gatetest.Functions(functions, values))
		w.run("ada", "sh", "-ec", "git push -q; git pull -q")
	}
	w.run("", "sh", "-ec", "lonca log; lonca daemon stop; lonca log")
	w.beside(b, "ada", []string{"lonca", "blame", "shop.go"}, []string{"git", "blame", "shop.go"})
}

// BenchmarkLargeFile times a push of one line in a file of 1.8 MB, beside the same push to a local bare repository.
func BenchmarkLargeFile(b *testing.B) {
	const functions = 32_000
	w := newWorld(b)
	values := make(map[int]int)
	w.write("src/shop.go", gatetest.Functions(functions, values))
	w.importSource()
	w.agent("gated")
	w.run("", "sh", "-c", "git clone -q --bare src bare.git && git clone -q bare.git plain")
	var gated, plain []time.Duration
	for i := range 15 {
		values[i*2000] = 1
		w.commit("gated", "shop.go", gatetest.Functions(functions, values))
		w.commit("plain", "shop.go", gatetest.Functions(functions, values))
		gated = append(gated, w.time("gated", "git", "push", "-q", "origin", "HEAD:main"))
		plain = append(plain, w.time("plain", "git", "push", "-q", "origin", "HEAD:main"))
	}
	compare(b, gated, plain)
	b.ReportMetric(gated[0].Seconds()*1000, "first-ms")
}
