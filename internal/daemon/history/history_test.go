package history_test

import (
	"context"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"lonca.dev/lonca/integration/gatetest"
	"lonca.dev/lonca/internal/daemon/gate"
	"lonca.dev/lonca/internal/daemon/history"
	"lonca.dev/lonca/internal/daemon/repo"
	"lonca.dev/lonca/internal/git/object"
	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/internal/wire"
)

func TestMain(m *testing.M) { gatetest.Main(m) }

var person = gate.Caller{Person: "owner"}

// counting is a reader that counts its reads.
type counting struct {
	object.Reader
	reads int
}

func (c *counting) Read(id object.ID) (object.Object, error) {
	c.reads++
	return c.Reader.Read(id)
}

func index(g *gatetest.Gate, objects object.Reader, cache string) *history.Index {
	x := history.NewIndex(objects, g.Ledger.Tip, cache)
	g.Check(x.Update())
	return x
}

// busy makes a log in which agents lease three files in turn, and are often denied.
func busy(tb testing.TB, operations int) (*gatetest.Gate, []*gatetest.Agent) {
	g := gatetest.New(tb, repo.Config{}, map[string]string{"README": "Shop\n"}, "sessions.ops_per_minute", "1000000")
	agents := g.Agents(4)
	for i := range operations {
		symbols := []oplog.Symbol{oplog.Symbol(fmt.Sprint("file", i%3))}
		if err := agents[i%4].Submit(&oplog.AcquireLeases{Symbols: symbols}); err == nil && i%5 == 0 {
			g.Check(agents[i%4].Submit(&oplog.ReleaseLeases{Symbols: symbols}))
		}
	}
	return g, agents
}

func TestQueriesAgreeWithAScan(t *testing.T) {
	g, agents := busy(t, 60)
	x := index(g, g.Store, filepath.Join(t.TempDir(), "index"))
	all, err := x.Take(history.Query{}, math.MaxInt)
	g.Check(err)
	if len(all) != int(x.Head()) {
		t.Fatalf("got %d of %d entries", len(all), x.Head())
	}
	filters := map[history.Key]func(history.Record) bool{
		history.OfVerdict(oplog.Deny): history.Record.Denied,
		history.OfKind("lease"):       func(r history.Record) bool { return r.Op.Kind().Family() == "lease" },
		history.OfPath("file1"): func(r history.Record) bool {
			return slices.Contains(history.Fields[oplog.Symbol](r.Op), "file1")
		},
		history.OfSession(agents[0].Session): func(r history.Record) bool {
			return r.By.Session == agents[0].Session || r.Op.Kind() == "session.start"
		},
	}
	keys := []history.Key{
		history.OfVerdict(oplog.Deny), history.OfKind("lease"), history.OfPath("file1"),
		history.OfSession(agents[0].Session),
	}
	rapid.Check(t, func(t *rapid.T) {
		position := rapid.Uint64Range(0, uint64(len(all)+1))
		q := history.Query{
			Keys:    rapid.SliceOfN(rapid.SampledFrom(keys), 0, 3).Draw(t, "keys"),
			Forward: rapid.Bool().Draw(t, "forward"),
			After:   oplog.Seq(position.Draw(t, "after")),
			Before:  oplog.Seq(position.Draw(t, "before")),
			Since:   rapid.SampledFrom(all).Draw(t, "since").Time,
		}
		want := slices.DeleteFunc(slices.Clone(all), func(r history.Record) bool {
			return r.Seq <= q.After || q.Before > 0 && r.Seq >= q.Before || r.Time < q.Since ||
				slices.ContainsFunc(q.Keys, func(k history.Key) bool { return !filters[k](r) })
		})
		got, err := x.Take(q, math.MaxInt)
		if err != nil || !slices.EqualFunc(got, want, func(a, b history.Record) bool { return a.Seq == b.Seq }) {
			t.Fatalf("got %d entries, want %d: %v", len(got), len(want), err)
		}
	})
}

func TestAQuestionCostsItsAnswerEvenAfterARestart(t *testing.T) {
	g, _ := busy(t, 200)
	cache := filepath.Join(t.TempDir(), "index")
	objects := &counting{Reader: g.Store}
	index(g, g.Store, cache)
	first, err := index(g, objects, cache).First(history.Query{Keys: []history.Key{history.OfKind("genesis")}})
	g.Check(err)
	if first.Seq != 1 || objects.reads != 1 {
		t.Errorf("found entry %d with %d reads", first.Seq, objects.reads)
	}
}

func TestTheCacheOfAnotherLogIsDropped(t *testing.T) {
	cache := filepath.Join(t.TempDir(), "index")
	var stale oplog.SessionID
	for _, operations := range []int{10, 30, 5} {
		g, agents := busy(t, operations)
		x := index(g, g.Store, cache)
		if x.Session(agents[0].Session).Agent == "" || x.Session(stale).Agent != "" {
			t.Errorf("the index has %+v and %+v", x.Session(agents[0].Session), x.Session(stale))
		}
		stale = agents[0].Session
	}
}

// TestOldChangesAreRecalled compares what the log says of changes with what the state says while it holds them.
func TestOldChangesAreRecalled(t *testing.T) {
	g := gatetest.New(t, repo.Config{}, map[string]string{"README": "Shop\n"})
	agents := g.Agents(6)
	hold := func(a *gatetest.Agent, content string) oplog.ChangeRef {
		a.Commit(map[string]string{string(a.Session) + "/Makefile": content})
		pushed, err := a.Queue(context.Background())
		g.Check(err)
		c, err := g.Change(person, pushed.Change)
		g.Check(err)
		return c.ChangeRef
	}
	var refs []oplog.ChangeRef
	for _, a := range agents[:5] {
		refs = append(refs, hold(a, "all:\n"))
	}
	g.Check(g.Sign(&oplog.Reject{Changes: refs[:1]}))
	g.Check(agents[1].Submit(&oplog.Withdraw{Change: refs[1].ID}))
	g.Check(g.Sign(&oplog.RevokeSession{Session: agents[2].Session}))
	hold(agents[3], "other:\n")
	g.Check(g.Sign(&oplog.Approve{Changes: refs[4:]}))
	_, err := agents[4].Push(context.Background())
	g.Check(err)

	x := index(g, g.Store, filepath.Join(t.TempDir(), "index"))
	for i, status := range []oplog.Status{
		oplog.Rejected, oplog.Withdrawn, oplog.Cancelled, oplog.Replaced, oplog.Landed,
	} {
		push, err := x.FindChange(refs[i].ID)
		g.Check(err)
		life, err := x.Life(push)
		g.Check(err)
		got, err := x.Recall(life)
		g.Check(err)
		want, err := g.Change(person, refs[i].ID)
		g.Check(err)
		if got.Status != status || want.Status != status || got.Agent != want.Agent ||
			got.Outcome.Commit != want.Landed ||
			!slices.Equal(got.Approvers, want.Approvers) {
			t.Errorf("the log says %+v\nand the state %+v", got, want)
		}
	}
}

// BenchmarkLog asks for the one entry at the far end of logs of two lengths.
func BenchmarkLog(b *testing.B) {
	for _, operations := range []int{100, 10_000} {
		b.Run(fmt.Sprint(operations), func(b *testing.B) {
			g, _ := busy(b, operations)
			ask := func() {
				_, err := g.Queries.Entries(context.Background(), person,
					wire.LogParams{Kind: "session.start", Limit: 10})
				g.Check(err)
			}
			for ask(); b.Loop(); {
				ask()
			}
		})
	}
}
