package integration

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"lonca.dev/lonca/internal/engine/symbols/sample"
)

// TestSymbols has these commands of its own:
//
//	samples N   write to $WORK/src one file in every language, with N definitions
//	crowd N     have N agents each edit a definition, add one and add an import in every such file, and push at once
//	crowded N   check that the clone in $WORK/check holds all of that, once
//	repeat FILE BEFORE TEXT N AFTER   write a file that is mostly one text over and over
func TestSymbols(t *testing.T) {
	runScripts(t, "testdata/symbols", map[string]command{
		"samples": cmdSamples,
		"crowd":   cmdCrowd,
		"crowded": cmdCrowded,
		"repeat":  cmdRepeat,
	})
}

func number(ts *testscript.TestScript, word string) int {
	n, err := strconv.Atoi(word)
	ts.Check(err)
	return n
}

// edited and added are the work of one agent of a crowd, counting from 1.
func edited(agent int) sample.Definition {
	return sample.Definition{Number: agent, Value: 7000 + agent}
}
func added(agent int) sample.Definition {
	return sample.Definition{Number: 100 + agent, Value: 9000 + agent}
}

// writeSamples writes the files as one of n agents leaves them, or with no agent as they begin.
func writeSamples(ts *testscript.TestScript, dir string, n, agent int) {
	imports := []int{0}
	definitions := make([]sample.Definition, n)
	for i := range definitions {
		definitions[i].Number = i + 1
	}
	if agent > 0 {
		definitions[agent-1] = edited(agent)
		imports = append(imports, agent)
		definitions = append(definitions, added(agent))
	}
	ts.Check(os.MkdirAll(ts.MkAbs(dir), 0o755))
	for _, lang := range sample.Languages {
		ts.Check(os.WriteFile(filepath.Join(ts.MkAbs(dir), lang.File), []byte(lang.Write(imports, definitions)), 0o644))
	}
}

func cmdSamples(ts *testscript.TestScript, _ bool, args []string) {
	writeSamples(ts, "src", number(ts, args[0]), 0)
}

func cmdCrowd(ts *testscript.TestScript, _ bool, args []string) {
	pushes := make([]*exec.Cmd, number(ts, args[0]))
	for i := range pushes {
		name := fmt.Sprintf("agent%d", i+1)
		cmdAgent(ts, false, []string{name})
		writeSamples(ts, name, len(pushes), i+1)
		commitAll(ts, name, "Work of "+name)
		pushes[i] = exec.Command("git", "-C", ts.MkAbs(name), "push")
		pushes[i].Env = environment(ts.Getenv("WORK"))
	}
	errs := make([]error, len(pushes))
	var pushing sync.WaitGroup
	for i, push := range pushes {
		pushing.Go(func() {
			if out, err := push.CombinedOutput(); err != nil || !strings.Contains(string(out), "landed as") {
				errs[i] = fmt.Errorf("agent%d did not land:\n%s", i+1, out)
			}
		})
	}
	pushing.Wait()
	ts.Check(errors.Join(errs...))
}

func cmdCrowded(ts *testscript.TestScript, _ bool, args []string) {
	for _, lang := range sample.Languages {
		var imports []int
		var definitions []sample.Definition
		got := ts.ReadFile(filepath.Join("check", lang.File))
		for agent := 1; agent <= number(ts, args[0]); agent++ {
			imports = append(imports, agent)
			definitions = append(definitions, edited(agent), added(agent))
			for _, text := range []string{
				lang.Import(agent), lang.Definition(edited(agent)), lang.Definition(added(agent)),
			} {
				if text != "" && strings.Count(got, text) != 1 {
					ts.Fatalf("%s does not hold %q once:\n%s", lang.File, text, got)
				}
			}
		}
		if want := lang.Write(append(imports, 0), definitions); len(got) != len(want) {
			ts.Fatalf("%s has %d bytes, not %d:\n%s", lang.File, len(got), len(want), got)
		}
	}
}

func cmdRepeat(ts *testscript.TestScript, _ bool, args []string) {
	content := newlines.Replace(args[1] + strings.Repeat(args[2], number(ts, args[3])) + args[4])
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(content), 0o644))
}
