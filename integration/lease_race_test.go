package integration

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"lonca.dev/lonca/integration/gatetest"
)

// race runs commands all at once, and returns the output of those that succeed and of those that fail.
func (w *world) race(n int, command func(i int) (dir string, args []string)) (won, lost []string) {
	var mu sync.Mutex
	var all sync.WaitGroup
	for i := range n {
		all.Go(func() {
			dir, args := command(i)
			out, err := w.command(dir, args...).CombinedOutput()
			mu.Lock()
			defer mu.Unlock()
			if err == nil {
				won = append(won, string(out))
			} else {
				lost = append(lost, string(out))
			}
		})
	}
	all.Wait()
	return won, lost
}

func TestLeaseRaces(t *testing.T) {
	t.Parallel()
	const agents = 6
	w := newWorld(t)
	w.write("src/shop.go", gatetest.Functions(2, nil))
	w.importSource()
	w.run("", "lonca", "session", "start", "--agent", "a", "--paths", "**", "--workspace",
		"pool", "--count", fmt.Sprint(agents))
	dir := func(i int) string { return fmt.Sprint("pool/a-", i+1) }

	won, lost := w.race(agents, func(i int) (string, []string) {
		return dir(i), []string{"lonca", "lease", "acquire", fmt.Sprint("own", i), "shop.go#F0"}
	})
	held := strings.Split(w.run("", "lonca", "lease", "list"), "\n")
	if len(won) != 1 || len(held) != 2 {
		t.Fatalf("%d won, and these are held: %q", len(won), held)
	}
	winner := strings.Fields(held[0])[4]
	for _, refusal := range lost {
		if !strings.Contains(refusal, "leased to "+winner+" ") {
			t.Errorf("a loser to %s was told %q", winner, refusal)
		}
	}

	numbers, _ := w.race(agents, func(i int) (string, []string) {
		return dir(i), []string{"lonca", "lease", "number", "migrations"}
	})
	for i := range agents {
		if !strings.Contains(strings.Join(numbers, ""), fmt.Sprintf("%04d\n", i+1)) {
			t.Fatalf("the numbers are %q", numbers)
		}
	}

	w.agent("limited")
	w.run("", "lonca", "policy", "set", "sessions.ops_per_minute=5")
	won, _ = w.race(30, func(i int) (string, []string) {
		return "limited", []string{"lonca", "lease", "acquire", fmt.Sprint("file", i)}
	})
	if len(won) != 5 {
		t.Errorf("a limit of 5 admitted %d", len(won))
	}
}
