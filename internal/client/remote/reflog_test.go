package remote

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"lonca.dev/lonca/internal/git/object"
)

func reflog(actions ...string) []byte {
	var log []byte
	for i, action := range actions {
		log = fmt.Appendf(log, "%s %s Ada <ada@example.com> 1 +0000\t%s: it (amend): x\n",
			object.ID{byte(i)}, object.ID{byte(i + 1)}, action)
	}
	return log
}

func TestTheReflogShowsCopies(t *testing.T) {
	log := reflog("commit", "commit (amend)", "reset", "pull -q --rebase (pick)", "cherry-pick", "rebase (finish)")
	want := map[object.ID]object.ID{{2}: {1}, {4}: {}, {5}: {}}
	if got := copiesIn(movesIn(log[7:])); !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func FuzzReflog(f *testing.F) {
	f.Add(reflog("commit (amend)", "cherry-pick"))
	f.Fuzz(func(t *testing.T, log []byte) {
		for made, original := range copiesIn(movesIn(log)) {
			if made == original && !made.IsZero() {
				t.Errorf("%s is a copy of itself", made)
			}
		}
	})
}

func TestALeaseExpectsWhatGitDoes(t *testing.T) {
	for line, want := range map[string]string{
		"push --force":                                        "",
		"push --force-with-lease":                             "refs/remotes/origin/main",
		"push --force-with-lease=refs/heads/main":             "refs/remotes/origin/main",
		"push --force-with-lease=main:abc --force-with-lease": "abc",
		"push --force-with-lease=other:abc":                   "",
		"push --force-with-lease --no-force-with-lease":       "",
	} {
		if got := leasedRevision(strings.Fields(line), "origin", "main"); got != want {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
}
