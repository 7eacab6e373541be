package plan

import "slices"

// queue is the queued changes, in their order.
type queue struct {
	changes []Change
	byID    map[ID]Change
}

func newQueue(changes []Change) queue {
	q := queue{changes: changes, byID: make(map[ID]Change, len(changes))}
	for _, c := range changes {
		c.Away = c.Away || c.After != "" && !q.ready(c.After)
		q.byID[c.ID] = c
	}
	return q
}

func (q queue) has(id ID) bool { return q.byID[id].ID != "" }

// ready reports whether a run can take the change id.
func (q queue) ready(id ID) bool { return q.has(id) && !q.byID[id].Away }

func (q queue) allReady(ids []ID) bool {
	return !slices.ContainsFunc(ids, func(id ID) bool { return !q.ready(id) })
}

// all returns the ready changes but those in out and those that depend on them.
func (q queue) all(out ...ID) []ID {
	var ids []ID
	for _, c := range q.changes {
		if q.ready(c.ID) && !slices.Contains(out, c.ID) && (c.After == "" || slices.Contains(ids, c.After)) {
			ids = append(ids, c.ID)
		}
	}
	return ids
}

// withParents returns the changes and those that they depend on.
func (q queue) withParents(ids ...ID) []ID {
	var all []ID
	for _, id := range ids {
		for ; id != ""; id = q.byID[id].After {
			all = append(all, id)
		}
	}
	return q.inOrder(all)
}

// inOrder returns those of ids that are queued, in the order of the queue.
func (q queue) inOrder(ids []ID) []ID {
	var ordered []ID
	for _, c := range q.changes {
		if slices.Contains(ids, c.ID) {
			ordered = append(ordered, c.ID)
		}
	}
	return ordered
}

// Sets of changes are slices, since a run holds few.

func without(ids, out []ID) []ID {
	return slices.DeleteFunc(slices.Clone(ids), func(id ID) bool { return slices.Contains(out, id) })
}

func within(ids, all []ID) bool {
	return len(ids) <= len(all) && !slices.ContainsFunc(ids, func(id ID) bool { return !slices.Contains(all, id) })
}

func common(a, b []ID) []ID { return without(a, without(a, b)) }

func same(a, b []ID) bool { return len(a) == len(b) && within(a, b) }
