// Package rewrite finds the landed commits that a push amends, rebases or squashes.
//
// Git keeps no link from a rewritten commit to the original, so this goes by
// the pusher's reflog, by the author's date, which rewriting keeps, and by what
// the commits do. Where those leave the author's meaning in doubt, it refuses.
// What it finds is logged, and the change is judged as the difference from
// those commits, so a false reflog gains its owner nothing.
package rewrite

import (
	"slices"

	"lonca.dev/lonca/internal/engine/proposal"
	"lonca.dev/lonca/internal/git/object"
	"lonca.dev/lonca/internal/wire"
)

// Push is what is known of a push.
type Push struct {
	proposal.History
	Landed
	// Objects holds the push as well as what has landed.
	Objects object.Reader
	// Branch is trunk's name, and HasLanded reports whether its history has a commit.
	Branch    string
	HasLanded func(object.ID) (bool, error)
	// Forced says that the author means their commits to take the place of their earlier ones.
	Forced bool
	// Fixed says that the commits cannot be made again. Where they are in doubt they are then merged as Git would.
	Fixed bool
	// Copies are the commits that the pusher's Git made from others: from the given one, if that is known.
	Copies map[object.ID]object.ID
	Start  wire.Start
}

// inquiry is the examination of one push.
type inquiry struct {
	Push
	graph *proposal.Graph
	// landed are the recent commits of the push's authors, and theirs is all the files that those touch.
	landed []*commit
	theirs map[string]bool
	// pushed are the commits of the push, apart from merges and what amends a commit that is not in landed.
	pushed []*commit
	// all is what they do, taken together.
	all edits
	// origins are the landed commits that the reflog says were amended to make pushed ones.
	origins map[object.ID]object.ID
}

// Amended returns the landed commits that p takes the place of, parents first.
// It refuses a push that would lose a correction, or bring back what has been undone.
func (x *Recent) Amended(p Push) ([]object.ID, error) {
	var authors []string
	for _, c := range p.Commits {
		if !slices.Contains(authors, c.Author.Email) {
			authors = append(authors, c.Author.Email)
		}
	}
	landed, err := x.by(p.Landed, authors)
	if err != nil {
		return nil, err
	}
	q := &inquiry{Push: p, graph: p.PushedAs.Graph(p.Objects), landed: landed}
	exact, err := q.readPush()
	if err != nil {
		return nil, err
	}
	for i, c := range landed {
		if q.landed[i], err = c.sharing(q.all.touches); err != nil {
			return nil, err
		}
	}
	if err := q.checkReturns(); err != nil {
		return nil, err
	}
	likely, err := q.amendedRuns(p.Forced && len(exact) == 0)
	return append(exact, likely...), err
}

// Standing reports whether the landed commit id is the last of an author's. It also returns
// their commit that follows it directly, or zero.
func (x *Recent) Standing(trunk Landed, author string, id object.ID) (latest bool, next object.ID, err error) {
	landed, err := x.by(trunk, []string{author})
	for _, c := range landed {
		latest = c.id == id
		if c.parent() == id {
			next = c.id
		}
	}
	return latest, next, err
}

// readPush fills in what the pushed commits do. It returns the commits that the
// reflog says the push amends, and that are not among the recent ones: a merge, say, or the daemon's own.
func (q *inquiry) readPush() (exact []object.ID, err error) {
	q.theirs = make(map[string]bool)
	for _, c := range q.landed {
		files, err := c.files()
		if err != nil {
			return nil, err
		}
		for _, d := range files {
			q.theirs[d.Path] = true
		}
	}
	q.all = make(edits)
	q.origins = make(map[object.ID]object.ID)
	for _, p := range slices.Backward(q.Commits) {
		origin, err := q.originOf(p.ID)
		if err != nil {
			return nil, err
		}
		if !origin.IsZero() {
			q.origins[p.ID] = origin
		}
		if !origin.IsZero() && q.find(func(c *commit) bool { return c.id == origin }) == nil {
			if held, err := q.graph.Contains(q.Frontier, origin); err != nil {
				return nil, err
			} else if !held {
				exact = append(exact, origin)
				continue
			}
		}
		if len(p.Parents) > 1 || len(q.landed) == 0 {
			continue
		}
		c, err := newCommit(q.Objects, p.ID, p.Commit).sharing(func(path string) bool { return q.theirs[path] })
		if err != nil {
			return nil, err
		}
		q.pushed = append(q.pushed, c)
		q.all.add(c.shared)
	}
	return exact, nil
}

// originOf returns the latest landed commit of which id is an amendment by the reflog, or zero.
func (q *inquiry) originOf(id object.ID) (object.ID, error) {
	for range len(q.Copies) { // a false reflog may go in circles
		id = q.Copies[id]
		if id.IsZero() {
			break
		}
		if landed, err := q.HasLanded(id); landed || err != nil {
			return id, err
		}
	}
	return object.ID{}, nil
}

// copies reports whether the pushed commit c was made from the landed commit original.
func (q *inquiry) copies(c, original *commit) bool {
	if q.origins[c.id] == original.id {
		return true
	}
	_, logged := q.Copies[c.id]
	if c.Author != original.Author || !logged && c.Committer.Unix == c.Author.Unix {
		return false
	}
	// A script makes many commits in one second, so the date is not enough.
	return len(c.shared.within(original.shared)) > 0 ||
		!logged && c.Subject() == original.Subject() && slices.Equal(c.Parents, original.Parents)
}

func (q *inquiry) isCopied(original *commit) bool {
	return slices.ContainsFunc(q.pushed, func(c *commit) bool { return q.copies(c, original) })
}
