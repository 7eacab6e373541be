package integration

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
)

// TestAPushLosesNothingAndBringsNothingBack has two agents make random moves with real Git, while a person
// undoes some of what lands. A push that succeeds must do to trunk just what its author meant.
func TestAPushLosesNothingAndBringsNothingBack(t *testing.T) {
	t.Parallel()
	const seeds, steps = 4, 70
	for seed := range uint64(seeds) {
		history := []string{"merge", "linear"}[seed%2]
		t.Run(fmt.Sprint(history, seed), func(t *testing.T) {
			t.Parallel()
			m := &moves{world: newWorld(t), Rand: rand.New(rand.NewPCG(seed, 0)), trunk: files{"README": "Shop"}}
			m.write("src/README", "Shop\n")
			m.importSource("queue.history=" + history)
			m.run("", "git", "clone", "-q", "lonca::shop", "me")
			var authors []*author
			for _, name := range []string{"ada", "bo"} {
				m.agent(name)
				authors = append(authors, &author{moves: m, name: name, meant: files{}, unsure: files{}})
			}
			for range steps {
				authors[m.IntN(len(authors))].move()
			}
			m.run("", "lonca-audit", "verify", "file://"+m.store())
			t.Logf("%d pushes landed, %d of them amending, and %d were refused", m.landed, m.amended, m.refused)
			if m.amended == 0 || m.refused > m.landed {
				t.Error("too little was tried")
			}
		})
	}
}

// files is the one line of each file, by name. An empty line stands for no file.
type files map[string]string

// moves is the state of one run.
type moves struct {
	*world
	*rand.Rand
	trunk files
	// story is all that has been done, for a failure to print.
	story                    []string
	count                    int
	landed, amended, refused int
}

func (m *moves) fresh() string {
	m.count++
	return fmt.Sprint("n", m.count)
}

func (m *moves) pick(from []string) string { return from[m.IntN(len(from))] }

// try runs a shell command that may fail.
func (m *moves) try(dir, script string) (string, bool) {
	out, err := m.command(dir, "sh", "-c", script).CombinedOutput()
	m.story = append(m.story, fmt.Sprintf("%s: %s\n%s", dir, script, out))
	return string(out), err == nil
}

func (m *moves) filesOf(dir, revision string) files {
	found := make(files)
	for line := range strings.Lines(m.run(dir, "git", "grep", ".", revision)) {
		fields := strings.Split(strings.TrimSpace(line), ":")
		found[fields[1]] = fields[2]
	}
	return found
}

// revert has the person take a file off trunk.
func (m *moves) revert() {
	if name := m.pick(slices.Sorted(maps.Keys(m.trunk))); name != "README" {
		if _, ok := m.try("me",
			"git pull -q --rebase && git rm -q "+name+" && git commit -qm Undo && git push -q"); !ok {
			m.Fatal(m.story[len(m.story)-1])
		}
		delete(m.trunk, name)
	}
}

// author is an agent, with what it has meant to do since its last push.
type author struct {
	*moves
	name  string
	meant files
	// unsure is what it meant before a reset, which may have taken that back.
	unsure files
	// rebased is whether it has rebased since then.
	rebased bool
}

func (a *author) move() {
	switch n := a.IntN(20); {
	case n < 4:
		a.set(a.fresh(), a.fresh())
		a.set(a.fresh(), a.fresh())
		a.commitAll("-m " + a.fresh())
		a.maybePush()
	case n < 8:
		a.amend()
	case n < 10:
		a.squash()
	case n < 11:
		a.reset()
	case n < 13:
		a.pull("git pull -q --no-rebase --no-edit")
	case n < 14:
		a.pull("git pull -q --rebase")
	case n < 15:
		a.pull("git fetch -q && git rebase -q --no-fork-point --force-rebase origin/main")
	case n < 16:
		// What was pushed before a pull lands after it, as when it waits for review.
		before := a.run(a.name, "git", "rev-parse", "HEAD")
		if a.pull("git pull -q --no-rebase --no-edit") {
			a.push(before)
		}
	case n < 18:
		a.revert()
	default:
		a.push("HEAD")
	}
}

func (a *author) set(name, line string) {
	a.meant[name] = line
	a.story = append(a.story, fmt.Sprintf("%s: sets %s to %q", a.name, name, line))
	if line == "" {
		a.check(os.Remove(a.path(a.name, name)))
	} else {
		a.write(a.name+"/"+name, line+"\n")
	}
}

func (a *author) commitAll(flags string) {
	if out, ok := a.try(a.name, "git add -A && git commit -q --allow-empty "+flags); !ok {
		a.Fatal(out)
	}
}

func (a *author) maybePush() {
	if a.IntN(3) > 0 {
		a.push("HEAD")
	}
}

// own returns how many of the latest commits, up to most, are the author's own and no merges.
func (a *author) own(most int) int {
	log := strings.Split(a.run(a.name, "git", "log", "--first-parent", "--format=%cn %p", fmt.Sprint(-most)), "\n")
	for i, line := range log {
		if fields := strings.Fields(line); fields[0] != a.name || len(fields) != 2 {
			return i
		}
	}
	return len(log)
}

// added returns the files that the last commit adds.
func (a *author) added() []string {
	return strings.Fields(a.run(a.name, "git", "diff", "--name-only", "--diff-filter=A", "HEAD~1", "HEAD"))
}

func (a *author) amend() {
	if a.own(1) == 0 {
		return
	}
	for _, name := range a.added() {
		if n := a.IntN(3); n < 2 {
			a.set(name, []string{"", a.fresh()}[n])
		}
	}
	a.set(a.fresh(), a.fresh())
	a.commitAll("--amend " + a.pick([]string{"--no-edit", "-m " + a.fresh()}))
	a.maybePush()
}

// squash makes one commit of the latest. It may leave out a file, if the rest shows where the commit came from.
func (a *author) squash() {
	n := a.own(1 + a.IntN(3))
	if n == 0 {
		return
	}
	added := a.added()
	if len(added) > 1 && a.IntN(2) == 0 && a.meant[added[0]] == "" && a.meant[added[1]] == "" {
		a.set(added[0], "")
	}
	a.set(a.fresh(), a.fresh())
	a.try(a.name, fmt.Sprint("git reset -q --soft HEAD~", n))
	a.commitAll("-m " + a.fresh())
	// To commit anew, on top of an undoing, what a rebase has brought back is the way to say that one means it.
	for _, name := range a.added() {
		if a.rebased {
			a.unsure[name] = ""
		}
	}
	a.maybePush()
}

func (a *author) reset() {
	if a.own(1) > 0 {
		a.try(a.name, "git reset -q --hard HEAD~1")
		maps.Copy(a.unsure, a.meant)
		clear(a.meant)
	}
}

// pull reports whether the command succeeded. If it did not, the author starts again from trunk.
func (a *author) pull(command string) bool {
	_, ok := a.try(a.name, command)
	a.rebased = a.rebased || !strings.Contains(command, "--no-rebase")
	if !ok {
		a.startAgain()
	}
	return ok
}

func (a *author) startAgain() {
	a.try(a.name, "git rebase --quit 2>&-; git fetch -q && git checkout -qf -B main origin/main")
	clear(a.meant)
	clear(a.unsure)
}

func (a *author) push(revision string) {
	seen := a.filesOf(a.name, revision)
	out, ok := a.try(a.name, "git push origin "+revision+":main")
	now := a.filesOf("lonca/repos/shop.git", "main")
	if !ok {
		a.refused++
		a.expect(maps.Equal(now, a.trunk), "a refused push moved trunk")
		a.expect(strings.Contains(out, "hint: "), "a refusal gives no command")
		a.startAgain()
		return
	}
	for _, name := range slices.Concat(slices.Collect(maps.Keys(now)), slices.Collect(maps.Keys(a.trunk)),
		slices.Collect(maps.Keys(a.meant))) {
		line, meant := a.meant[name]
		_, unsure := a.unsure[name]
		switch {
		case meant && line == seen[name]: // what a pull has visibly undone is no longer meant
			a.expect(now[name] == line, "the edit to "+name+" is lost")
		case unsure && now[name] == seen[name]:
		default:
			a.expect(now[name] == a.trunk[name], name+" changed on trunk, and nobody meant it to")
		}
	}
	a.trunk = now
	a.landed++
	if strings.Contains(out, "rewrites what has landed") {
		a.amended++
	}
	a.rebased = false
	clear(a.meant)
	clear(a.unsure)
}

func (m *moves) expect(holds bool, otherwise string) {
	if !holds {
		m.Fatalf("%s\n%s", strings.Join(m.story, "\n"), otherwise)
	}
}
