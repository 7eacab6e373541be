package outline

import (
	"errors"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"lonca.dev/lonca/internal/engine/symbols"
	"lonca.dev/lonca/internal/engine/symbols/syntax"
	"lonca.dev/lonca/internal/git/object"
)

func outlineOf(c *Cache, file, src string) (*symbols.Unit, error) {
	return c.Outline(file, object.New(object.TypeBlob, []byte(src)))
}

func TestEachBlobIsParsedOnce(t *testing.T) {
	c := NewCache()
	defer c.Close()
	first, err := outlineOf(c, "a.go", "package a\nfunc F() {}\n")
	if err != nil || first.Members[1].Name != "F" {
		t.Fatal(first, err)
	}
	if again, _ := outlineOf(c, "b/other.go", "package a\nfunc F() {}\n"); again != first {
		t.Error("the blob was parsed again")
	}
}

func TestAGrammarThatAbortsCostsOneFile(t *testing.T) {
	c := NewCache()
	defer c.Close()
	if _, err := outlineOf(c, "a.rb", "x = <<"+strings.Repeat("A", 300)+"\ntext\n"); !errors.Is(err,
		symbols.ErrExhausted) {
		t.Error(err)
	}
	if _, err := outlineOf(c, "a.rb", "x = 1\n"); err != nil {
		t.Errorf("the next file: %v", err)
	}
}

func TestAWorkerKeepsToItsBudget(t *testing.T) {
	src := []byte(strings.Repeat("fun f() = listOf(1, 2).map { it + 1 }\n", 2000))
	ample := budget{megabytes: 1024, milliseconds: 600_000}
	budgets := []budget{ample, {ample.megabytes, 1}}
	if runtime.GOOS == "linux" { // macOS does not enforce a limit on address space
		budgets = append(budgets, budget{1, ample.milliseconds})
	}
	for _, b := range budgets {
		w, err := startWorker()
		if err != nil {
			t.Fatal(err)
		}
		if _, err := w.parse(syntax.Kotlin, src, b); err == nil && b == ample {
			w.stop()
		} else if b == ample || !errors.Is(err, syntax.ErrGaveUp) {
			t.Errorf("%+v: %v", b, err)
		}
	}
}

func TestAWorkerThatWasKilledExhaustsNothing(t *testing.T) {
	c := NewCache()
	defer c.Close()
	if _, err := outlineOf(c, "a.py", "x = 1\n"); err != nil {
		t.Fatal(err)
	}
	if err := syscall.Kill(c.workers.idle[0].pid, syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	if _, err := outlineOf(c, "a.py", "x = 2\n"); err != nil {
		t.Fatal(err)
	}
}

func TestAFaultOfTheMachineIsRetriedAndNotRemembered(t *testing.T) {
	for name, fault := range map[string]func() (*worker, error){
		"no file descriptor": func() (*worker, error) { return nil, syscall.EMFILE },
		"killed for memory": func() (*worker, error) {
			w, err := startWorker()
			if err != nil {
				return nil, err
			}
			return w, syscall.Kill(w.pid, syscall.SIGKILL)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := NewCache()
			defer c.Close()
			c.workers.start = fault
			if _, err := outlineOf(c, "a.py", "x = 1\n"); !errors.Is(err, symbols.ErrMachine) {
				t.Errorf("while it lasts: %v", err)
			}
			c.workers.start = func() (*worker, error) {
				c.workers.start = startWorker
				return fault()
			}
			if _, err := outlineOf(c, "a.py", "x = 1\n"); err != nil {
				t.Errorf("when it passes: %v", err)
			}
		})
	}
}
