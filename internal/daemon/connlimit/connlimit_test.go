package connlimit_test

import (
	"slices"
	"testing"

	"lonca.dev/lonca/internal/daemon/connlimit"
)

func TestTheLimitIsPerClient(t *testing.T) {
	limit := connlimit.NewPerClient(1)
	release, _ := limit.Take("ada")
	if _, ok := limit.Take("ada"); ok {
		t.Error("ada got a second slot")
	}
	if _, ok := limit.Take("bo"); !ok {
		t.Error("bo got none")
	}
	release()
	if _, ok := limit.Take("ada"); !ok {
		t.Error("ada's slot was not freed")
	}
}

func TestAFullSetEvictsTheOldestOfTheLargestGroup(t *testing.T) {
	limit := connlimit.NewEvicting(3)
	var out []string
	enter := func(name string) func() { return limit.Take(name[:1], func() { out = append(out, name) }) }
	enter("a1")
	enter("b1")()
	for _, name := range []string{"b2", "b3", "b4", "c1"} {
		enter(name)
	}
	if want := []string{"b2", "b3"}; !slices.Equal(out, want) {
		t.Errorf("put out %v, want %v", out, want)
	}
}
