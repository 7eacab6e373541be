package integration

import (
	"fmt"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"
)

// nodeProject imports a project with 400 packages of 40 files each, from a registry on loopback. Its
// test loads them all. The directory src stays as a warm checkout.
func nodeProject(b *testing.B) *world {
	for _, program := range []string{"npm", "bwrap"} {
		if _, err := exec.LookPath(program); err != nil {
			b.Skip(err)
		}
	}
	const packages, files = 400, 40
	w := newWorld(b)
	var wanted []string
	for p := range packages {
		name := fmt.Sprint("dep", p)
		dir := "packages/npm/" + name + "@1.0.0/"
		var index strings.Builder
		for f := range files {
			w.write(fmt.Sprintf("%sf%d.js", dir, f),
				strings.Repeat(fmt.Sprintf("exports.f = () => %d + %d\n", p, f), 150))
			fmt.Fprintf(&index, "require('./f%d.js')\n", f)
		}
		w.write(dir+"index.js", index.String())
		w.write(dir+"package.json", fmt.Sprintf(`{"name": %q, "version": "1.0.0"}`, name))
		wanted = append(wanted, fmt.Sprintf(`%q: "1.0.0"`, name))
	}
	server, err := serveRegistry(w.dir)
	b.Cleanup(server.Close)
	w.check(err)
	w.write("src/.gitignore", "node_modules\n")
	w.write("src/package.json",
		`{"scripts": {"test": "node all.js"}, "dependencies": {`+strings.Join(wanted, ", ")+"}}")
	w.write("src/all.js", "Object.keys(require('./package.json').dependencies).forEach(name => require(name))\n")
	w.run("src", "sh", "-c", "npm install && git init -q && git add -A && git commit -qm Start")
	said := w.run("", "lonca", "init", "shop", "--import", "src", "--set", "observation.unobserved=allow")
	if !strings.Contains(said, "test is on") {
		b.Fatal(said)
	}
	return w
}

// BenchmarkNewBox makes a box that has its dependencies, beside git worktree add and npm ci with a warm cache.
func BenchmarkNewBox(b *testing.B) {
	const rounds, use = 5, "test -e node_modules/dep7/f7.js"
	w := nodeProject(b)
	used := func(dirs ...string) float64 {
		lines := strings.Split(w.run("", append([]string{"du", "-skc"}, dirs...)...), "\n")
		kib, err := strconv.ParseFloat(strings.Fields(lines[len(lines)-1])[0], 64)
		w.check(err)
		return kib
	}
	before := used("lonca")
	var ours, baseline []time.Duration
	for i := range rounds {
		name := fmt.Sprint("agent", i)
		ours = append(ours, w.time("", "lonca", "run", "--agent", name, "--paths", "**", "--", "sh", "-c", use))
		baseline = append(baseline, w.time("src", "sh", "-c",
			"git worktree add -q ../trees/$0 && cd ../trees/$0 && npm ci --prefer-offline && "+use, name))
	}
	compare(b, ours, baseline)
	b.ReportMetric((used("lonca", "lonca-workspaces")-before)/used("trees"), "disk-ratio")
}

// BenchmarkCheckWithDependencies times a push whose lockfile is unchanged, beside its test in a warm checkout.
func BenchmarkCheckWithDependencies(b *testing.B) {
	w := nodeProject(b)
	w.agent("ada")
	var ours, baseline []time.Duration
	for i := range 7 {
		w.commit("ada", "notes.txt", strconv.Itoa(i))
		ours = append(ours, w.time("ada", "git", "push", "-q"))
		baseline = append(baseline, w.time("src", "npm", "test"))
	}
	compare(b, ours, baseline)
}
