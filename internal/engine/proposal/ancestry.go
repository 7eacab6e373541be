package proposal

import (
	"container/heap"
	"errors"

	"lonca.dev/lonca/internal/git/object"
	"lonca.dev/lonca/internal/oplog"
)

// Ancestry is the set of commits reachable from some tips. It walks newest
// first and only as far as a question needs. It is not safe for concurrent use.
type Ancestry struct {
	objects object.Reader
	seen    map[object.ID]struct{}
	unread  []object.ID
	queue   commitQueue
}

// NewAncestry returns the history of tips.
func NewAncestry(objects object.Reader, tips ...object.ID) *Ancestry {
	a := &Ancestry{objects: objects, seen: make(map[object.ID]struct{})}
	a.Add(tips...)
	return a
}

// Add includes the history of more tips.
func (a *Ancestry) Add(tips ...object.ID) {
	for _, id := range tips {
		if !id.IsZero() && !a.has(id) {
			a.seen[id] = struct{}{}
			a.unread = append(a.unread, id)
		}
	}
}

// Contains reports whether id is in the history. A no costs a walk of all of it, once.
func (a *Ancestry) Contains(id object.ID) (bool, error) {
	for !a.has(id) {
		if more, err := a.step(); !more {
			return false, err
		}
	}
	return true, nil
}

func (a *Ancestry) has(id object.ID) bool {
	_, ok := a.seen[id]
	return ok
}

// step adds the parents of the newest commit whose parents are not in yet.
func (a *Ancestry) step() (more bool, err error) {
	for ; len(a.unread) > 0; a.unread = a.unread[1:] {
		node, err := readNode(a.objects, a.unread[0])
		if err != nil {
			return false, err
		}
		heap.Push(&a.queue, node)
	}
	if len(a.queue) == 0 {
		return false, nil
	}
	next := a.queue[0]
	heap.Pop(&a.queue)
	a.Add(next.parents...)
	return true, nil
}

func readNode(r object.Reader, id object.ID) (queued, error) {
	c, err := object.ReadCommit(r, id)
	if err != nil {
		return queued{}, err
	}
	parents, err := ParentsOf(r, c)
	return queued{id, c.Committer.Unix, parents}, err
}

// ParentsOf counts the pushed commit among the parents of a landed one, also where
// linear history leaves it off.
func ParentsOf(r object.Reader, c object.Commit) ([]object.ID, error) {
	if c.Committer.Email != oplog.DaemonEmail || len(c.Parents) > 1 {
		return c.Parents, nil
	}
	for _, value := range c.Trailers(PushedTrailer) {
		id, err := object.ParseID(value)
		if err != nil {
			continue
		}
		if _, err := r.Read(id); err == nil {
			c.Parents = append(c.Parents, id)
		} else if !errors.Is(err, object.ErrMissing) { // imported history comes without them
			return nil, err
		}
	}
	return c.Parents, nil
}

type queued struct {
	id      object.ID
	time    int64
	parents []object.ID
}

// commitQueue is a heap with the newest commit on top.
type commitQueue []queued

func (q *commitQueue) Len() int           { return len(*q) }
func (q *commitQueue) Less(i, j int) bool { return (*q)[i].time > (*q)[j].time }
func (q *commitQueue) Swap(i, j int)      { (*q)[i], (*q)[j] = (*q)[j], (*q)[i] }

func (q *commitQueue) Push(x any) {
	if c, ok := x.(queued); ok {
		*q = append(*q, c)
	}
}

func (q *commitQueue) Pop() any {
	*q = (*q)[:len(*q)-1]
	return nil
}
