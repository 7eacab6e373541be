package incident

import (
	"slices"

	"lonca.dev/lonca/internal/daemon/history"
	"lonca.dev/lonca/internal/engine/proposal"
	"lonca.dev/lonca/internal/git/object"
	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/internal/wire"
)

// landed returns the landed changes that are wanted, oldest first and with no subjects yet.
func (svc *Service) landed(wanted func(history.Push) bool) []wire.Landed {
	var landed []wire.Landed
	for _, p := range svc.history.Landed() {
		if wanted(p) {
			landed = append(landed,
				wire.Landed{ID: p.ID, Author: p.Author, Target: p.Target, Commit: p.Landed, Before: p.Onto})
		}
	}
	return landed
}

// wholeIDs returns, in order and each once, the changes that find gives for the prefixes.
func (svc *Service) wholeIDs(
	prefixes []oplog.ChangeID, find func(oplog.ChangeID) (history.Push, error),
) ([]oplog.ChangeID, error) {
	if err := svc.history.Update(); err != nil {
		return nil, err
	}
	var ids []oplog.ChangeID
	for _, prefix := range prefixes {
		push, err := find(prefix)
		if err != nil {
			return nil, err
		}
		ids = append(ids, push.ID)
	}
	slices.Sort(ids)
	return slices.Compact(ids), nil
}

func (svc *Service) addSubjects(landed []wire.Landed) error {
	for i, l := range landed {
		commit, err := object.ReadCommit(svc.store, l.Commit)
		if err != nil {
			return err
		}
		// A forge's merge commit has a title of the forge's, and the request's commit as its second parent.
		if len(commit.Parents) == 2 {
			offered, _ := object.ReadCommit(svc.store, commit.Parents[1]) // the forge's title will do
			if slices.Contains(offered.Trailers(proposal.ChangeTrailer), string(l.ID)) {
				commit = offered
			}
		}
		landed[i].Subject = commit.Subject()
	}
	return nil
}
