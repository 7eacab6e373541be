package rewrite

import (
	"slices"
	"sync"

	"lonca.dev/lonca/internal/engine/proposal"
	"lonca.dev/lonca/internal/git/object"
	"lonca.dev/lonca/internal/oplog"
)

// How far back a start reads trunk's history, and how many commits of each author are remembered.
const (
	maxRead     = 2000
	maxByAuthor = 64
)

// Recent is the commits that have landed lately, by author. Its zero value is
// ready, and it is safe for concurrent use.
type Recent struct {
	mu   sync.Mutex
	seen map[object.ID]bool
	// byAuthor has no merges, and nothing that has been amended since. Each list is oldest first, and never modified.
	byAuthor map[string][]*commit
}

// Landed is the history of a gated branch.
type Landed struct {
	Store    object.Reader
	Tip      object.ID
	PushedAs proposal.PushedAs
}

// by returns the recent commits of the authors, having caught up with trunk.
func (x *Recent) by(trunk Landed, authors []string) ([]*commit, error) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if err := x.catchUp(trunk); err != nil {
		x.seen = nil
		return nil, err
	}
	var commits []*commit
	for _, author := range authors {
		commits = append(commits, x.byAuthor[author]...)
	}
	return commits, nil
}

func (x *Recent) catchUp(trunk Landed) error {
	if x.seen == nil || len(x.seen) > 50*maxRead {
		x.seen = make(map[object.ID]bool)
		x.byAuthor = make(map[string][]*commit)
	}
	var fresh []*commit
	amended := make(map[string]bool)
	next := []object.ID{trunk.Tip}
	for read := 0; len(next) > 0; next = next[1:] {
		id := next[0]
		if id.IsZero() || x.seen[id] {
			continue
		}
		x.seen[id] = true
		read++
		if read > maxRead {
			continue
		}
		c, err := object.ReadCommit(trunk.Store, id)
		if err != nil {
			return err
		}
		parents, err := proposal.ParentsOf(trunk.Store, c)
		if err != nil {
			return err
		}
		pushed := trunk.PushedAs.Of(id)
		next = append(next, slices.Concat(parents, pushed)...)
		if c.Committer.Email == oplog.DaemonEmail {
			for _, old := range c.Trailers(proposal.AmendsTrailer) {
				amended[old] = true
			}
		} else if len(c.Parents) <= 1 && len(pushed) == 0 {
			fresh = append(fresh, newCommit(trunk.Store, id, c))
		}
	}
	for _, c := range slices.Backward(fresh) {
		earlier := x.byAuthor[c.Author.Email]
		x.byAuthor[c.Author.Email] = slices.Concat(earlier[max(len(earlier)+1-maxByAuthor, 0):], []*commit{c})
	}
	if len(amended) == 0 {
		return nil
	}
	for author, commits := range x.byAuthor {
		x.byAuthor[author] = slices.DeleteFunc(slices.Clone(commits), func(c *commit) bool {
			return amended[c.id.String()]
		})
	}
	return nil
}
