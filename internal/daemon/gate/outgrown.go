package gate

import (
	"cmp"
	"slices"

	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/internal/wire"
	"lonca.dev/lonca/policy"
	"lonca.dev/lonca/policy/settings"
)

// Outgrown returns the latest commits that the caller may still build on, and that have been made again: its own
// that have followed a parent, and those on others' topics of which another version has landed.
func (g *Gate) Outgrown(c Caller) ([]wire.Outgrown, error) {
	const most = 32
	var own, others []wire.Outgrown
	g.Ledger.Peek(func(s *policy.State) {
		for _, id := range slices.Backward(s.Ended) {
			old := s.Changes[id]
			if old.Status != oplog.Replaced {
				continue
			}
			heir := s.Heir(id)
			switch isOwn := old.Author() == c.Author(); {
			case heir == nil:
			case isOwn && len(own) < most && wasMoved(s, old, heir):
				own = append(own, outgrownBy(s, old, heir, old.Topic != ""))
			case !isOwn && len(others) < most && old.Topic != "" && landedAsPushed(s, heir):
				others = append(others, outgrownBy(s, old, heir, false))
			}
		}
	})
	for _, o := range others {
		landed, err := g.isLanded(o.Commit) // the new version may only have added to it
		if err != nil {
			return nil, err
		}
		if !landed {
			own = append(own, o)
		}
	}
	return own, nil
}

// wasMoved reports whether the daemon has made the commits of old again, and they have landed or still may.
func wasMoved(s *policy.State, old, heir *policy.Change) bool {
	return old.Outcome.Followed && s.Changes[old.Outcome.Next].Commit != old.Commit &&
		(heir.Status.IsOpen() || heir.Status == oplog.Landed)
}

// landedAsPushed reports whether the commits of c are themselves in its branch's history.
func landedAsPushed(s *policy.State, c *policy.Change) bool {
	return c.Status == oplog.Landed && !c.Outcome.Remade && s.Policy.Settings.Queue.History != settings.Linear
}

func outgrownBy(s *policy.State, old, heir *policy.Change, onOwnTopic bool) wire.Outgrown {
	ref := cmp.Or(heir.Topic, oplog.ChangePrefix+string(heir.ID))
	if heir.Status == oplog.Landed {
		ref = s.Branch(heir.Target).Name
	}
	return wire.Outgrown{Commit: old.Commit, Change: old.ID, Ref: ref, OnOwnTopic: onOwnTopic}
}
