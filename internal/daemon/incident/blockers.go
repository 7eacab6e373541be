package incident

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sort"
	"time"

	"lonca.dev/lonca/internal/daemon/history"
	"lonca.dev/lonca/internal/engine/proposal"
	"lonca.dev/lonca/internal/git/object"
	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/internal/wire"
)

// maxBlockers bounds the search for them, and what a person is told to undo besides.
const maxBlockers = 8

// patience bounds its time. It only improves a refusal, which the person is waiting for.
const patience = 2 * time.Second

var errImpatient = errors.New("the search took too long")

// findBlockers returns later changes with which all of v can be undone, the latest first. It returns none
// if that takes too many or too long, or if what is in the way did not land through the gate.
func (svc *Service) findBlockers(ctx context.Context, v wire.Reversal) ([]wire.Landed, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, patience, errImpatient)
	defer cancel()
	s := search{svc: svc, objects: object.NewOverlay(svc.store).Until(ctx), chosen: make(map[oplog.ChangeID]bool)}
	for _, l := range v.Changes {
		s.chosen[l.ID] = true
	}
	s.landings = svc.landed(func(p history.Push) bool { return s.chosen[p.ID] || p.Target == v.Target })
	blockers := s.blockers(v.Onto)
	if errors.Is(s.fault, errImpatient) {
		return nil, nil
	}
	return blockers, cmp.Or(s.fault, svc.addSubjects(blockers))
}

// search tries to undo the chosen changes at points in a branch's history.
type search struct {
	svc     *Service
	objects *object.Overlay
	// landings are those of the branch, oldest first.
	landings []wire.Landed
	chosen   map[oplog.ChangeID]bool
	// fault is an error other than a conflict, which voids the result.
	fault error
}

// blockers bisects for a landing after which the chosen no longer come out, and chooses that too, until they do at tip.
func (s *search) blockers(tip object.ID) []wire.Landed {
	var found []wire.Landed
	for from := 0; !s.undoes(s.landings, tip); from++ {
		from += sort.Search(len(s.landings)-from, func(i int) bool {
			return !s.undoes(s.landings[:from+i+1], s.landings[from+i].Commit)
		})
		if from == len(s.landings) || len(found) == maxBlockers || s.chosen[s.landings[from].ID] || s.fault != nil {
			return nil
		}
		s.chosen[s.landings[from].ID] = true
		found = append(found, s.landings[from])
	}
	var needed []wire.Landed // one that was in the way may have been undone since
	for _, l := range slices.Backward(found) {
		delete(s.chosen, l.ID)
		if !s.undoes(s.landings, tip) {
			s.chosen[l.ID] = true
			needed = append(needed, l)
		}
	}
	return needed
}

// undoes reports whether the chosen among landings can all be undone at a commit.
func (s *search) undoes(landings []wire.Landed, commit object.ID) bool {
	tree, err := object.TreeOf(s.objects, commit)
	for _, l := range slices.Backward(landings) {
		if err == nil && s.chosen[l.ID] {
			tree, err = s.svc.apply(s.objects, l, false, tree)
		}
	}
	if _, conflict := errors.AsType[*proposal.ConflictError](err); !conflict {
		s.fault = cmp.Or(s.fault, err)
	}
	return err == nil
}
