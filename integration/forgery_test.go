package integration

import (
	"crypto/ed25519"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"lonca.dev/lonca/integration/gatetest"
	"lonca.dev/lonca/internal/git/gitdir"
	"lonca.dev/lonca/internal/git/object"
	"lonca.dev/lonca/internal/oplog"
)

// TestForgeries shows that the daemon's own key cannot make a wrong log pass.
func TestForgeries(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.write("src/shop.go", gatetest.Functions(3, nil))
	w.importSource("verification.test=true", "observation.unobserved=escalate")
	w.agent("ada")
	w.agent("bo")
	w.commit("ada", "shop.go", gatetest.Functions(3, map[int]int{0: 1}))
	w.commit("bo", "shop.go", gatetest.Functions(3, map[int]int{2: 1}))
	agents := []string{"ada", "bo"}
	ids := make([]string, 2)
	for i, agent := range agents {
		ids[i] = regexp.MustCompile(`refs/changes/(\w+)`).FindStringSubmatch(w.run(agent, "git", "push"))[1]
	}
	// Once both are tested on the old trunk, the second's merge is tested after
	// the last signature, where a forger is free.
	for strings.Count(w.run("", "lonca", "pending", "--json"), `"tested"`) < len(agents) {
		time.Sleep(10 * time.Millisecond)
	}
	for _, id := range ids {
		w.run("", "lonca", "approve", "--wait", id)
	}
	if findings := w.forge().audit(); len(findings) > 0 {
		t.Fatalf("the honest log, signed again, has findings: %v", findings)
	}

	tests := map[string]struct {
		forge func(*forgery)
		want  string
	}{
		"flipped decision": {func(f *forgery) {
			f.entries[lastIndex[*oplog.Propose](f)].Decision = oplog.Decision{Verdict: oplog.Allow}
		}, "expected escalate"},
		"false facts": {func(f *forgery) {
			lastOp[*oplog.Propose](f).Facts.Files[0].Symbols[0].Symbol = "shop.go#F1"
		}, "false facts"},
		"wrong merge":               {forgeMerge, "was merged to tree"},
		"evidence for another tree": {func(f *forgery) { lastOp[*oplog.Check](f).Tree[0]++ }, "no evidence"},
		"missing approval":          {func(f *forgery) { f.drop(lastIndex[*oplog.Approve](f)) }, "is waiting"},
		"dropped entry": {func(f *forgery) {
			i := lastIndex[*oplog.Approve](f)
			f.entries = append(f.entries[:i], f.entries[i+1:]...)
		}, "cannot be entry"},
		"dropped landing": {func(f *forgery) { f.entries = f.entries[:lastIndex[*oplog.Land](f)] }, "refs/heads/main"},
		"approval of other content": {func(f *forgery) {
			lastOp[*oplog.Approve](f).Changes[0].Commit[0]++
		}, "bad_signature"},
		"another key": {
			func(f *forgery) { f.key = ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)) }, "not signed",
		},
	}
	for name, tt := range tests {
		t.Run(name, func(t *testing.T) {
			f := (&world{TB: t, dir: w.dir}).forge()
			tt.forge(f)
			if found := fmt.Sprint(f.audit()); !strings.Contains(found, tt.want) {
				t.Errorf("findings %s, want one with %q", found, tt.want)
			}
		})
	}
}

// forgeMerge lands the last change's own tree, which undoes the change before
// it, with evidence, commit and trunk all made to fit.
func forgeMerge(f *forgery) {
	objects := gitdir.OpenObjects(f.dir)
	defer objects.Close()
	landing := &lastOp[*oplog.Land](f).Changes[0]
	commit, err := object.ReadCommit(objects, landing.Commit)
	f.check(err)
	commit.Tree, err = object.TreeOf(objects, lastOp[*oplog.Propose](f).Commit)
	f.check(err)
	landing.Tree = commit.Tree
	landing.Commit = commit.Object().ID
	lastOp[*oplog.Check](f).Tree = commit.Tree
	f.add(commit.Object())
	f.git("update-ref", "refs/heads/main", landing.Commit.String())
}
