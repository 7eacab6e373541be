package plan_test

import (
	"slices"

	"lonca.dev/lonca/internal/daemon/queue/plan"
)

// The rivals run only the whole suite, and believe the first failure of a single change.

// bisecting tests a batch, and splits one that fails into two that are tested in
// turn, as bors does. It uses one lane. With a size of 1 it is one change at a time.
type bisecting struct {
	size  int
	parts [][]plan.ID
}

func (b *bisecting) act(w *world) {
	if len(w.jobs) > 0 || len(w.queue) == 0 {
		return
	}
	if len(b.parts) == 0 {
		b.parts = [][]plan.ID{w.waiting(b.size)}
	}
	w.start(b.parts[0], nil)
	b.parts = b.parts[1:]
}

func (b *bisecting) ended(w *world, j *job) {
	if half := len(j.changes) / 2; j.passed() || half == 0 {
		w.settle(j.passed(), j.changes...)
	} else {
		b.parts = slices.Insert(b.parts, 0, j.changes[:half], j.changes[half:])
	}
}

// chained tests each change on top of those ahead of it, as Zuul does. When one
// fails, those behind it start again without it. It is ejected once it is at the head.
type chained struct {
	latest map[plan.ID]*job
}

func (*chained) ended(*world, *job) {}

func (z *chained) act(w *world) {
	var ahead []plan.ID
	var unstarted [][]plan.ID
	for _, id := range w.waiting(len(w.queue)) {
		j := z.latest[id]
		state := append(slices.Clone(ahead), id)
		if j != nil && !slices.Equal(state, slices.DeleteFunc(slices.Clone(j.changes),
			func(id plan.ID) bool { return w.changes[id].landed })) {
			if j.ends > w.now {
				w.stop(j)
			}
			delete(z.latest, id)
			j = nil
		}
		done := j != nil && j.ends <= w.now
		switch {
		case done && w.queue[0].ID == id:
			w.settle(j.passed(), id)
		case done && !j.passed():
		case len(ahead) < 2*w.lanes: // no lane could reach further
			ahead = state
			if j == nil {
				unstarted = append(unstarted, state)
			}
		}
	}
	for _, state := range unstarted[:min(len(unstarted), w.lanes-len(w.jobs))] {
		z.latest[state[len(state)-1]] = w.start(state, nil)
	}
}
