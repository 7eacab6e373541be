package integration

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"lonca.dev/lonca/internal/oplog"
)

// TestStackForgeries shows that what was signed or logged for one topic, parent or version is worthless for another.
func TestStackForgeries(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.write("src/start", "here\n")
	w.importSource("observation.unobserved=escalate")
	w.agent("ada")
	w.run("", "git", "clone", "-q", "lonca::shop", "owner")
	w.commit("owner", "theirs", "draft\n")
	w.run("owner", "git", "push", "-o", "draft", "origin", "HEAD:refs/heads/theirs")
	w.run("owner", "git", "push", "origin", ":theirs")
	push := func(file, topic string) string {
		w.commit("ada", file, topic+"\n")
		said := w.run("ada", "git", "push", "origin", "HEAD:refs/heads/"+topic)
		return regexp.MustCompile(`lonca approve (\w+)`).FindStringSubmatch(said)[1]
	}
	base := push("one", "base")
	top := push("two", "top")
	w.run("", "lonca", "approve", top)
	w.run("", "lonca", "approve", "--wait", base)
	w.until("", "top", "git", "-C", w.store(), "show", "main:two")
	if findings := w.forge().audit(); len(findings) > 0 {
		t.Fatalf("the honest log, signed again, has findings: %v", findings)
	}

	signed := func(f *forgery) *oplog.Propose {
		at := slices.IndexFunc(f.entries, func(e *oplog.Entry) bool { return e.Op.Kind() == "change.propose" })
		op, _ := f.entries[at].Op.(*oplog.Propose)
		return op
	}
	tests := map[string]struct {
		forge func(*forgery)
		want  string
	}{
		"another topic":         {func(f *forgery) { signed(f).Topic = "other" }, "bad_signature"},
		"no topic":              {func(f *forgery) { signed(f).Topic = "" }, "bad_signature"},
		"no longer a draft":     {func(f *forgery) { signed(f).Draft = false }, "bad_signature"},
		"another topic deleted": {func(f *forgery) { lastOp[*oplog.DeleteTopic](f).Topic = "other" }, "bad_signature"},
		"no parent": {
			func(f *forgery) { lastOp[*oplog.Propose](f).Parent = oplog.ChangeRef{} },
			"expected a commit that had landed",
		},
		"another version of the parent": {func(f *forgery) {
			lastOp[*oplog.Propose](f).Parent.Commit[0]++
		}, "bad_parent"},
		"proposed by the daemon": {func(f *forgery) {
			e := f.entries[lastIndex[*oplog.Propose](f)]
			lastOp[*oplog.Propose](f).For = e.By.Author()
			e.By = oplog.Actor{}
		}, "needs_person"},
		"landed without its parent": {func(f *forgery) {
			land := lastOp[*oplog.Land](f)
			land.Changes = land.Changes[1:]
		}, "before_parent"},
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
