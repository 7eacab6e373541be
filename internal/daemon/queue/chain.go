package queue

import (
	"errors"
	"slices"

	"lonca.dev/lonca/internal/daemon/quarantine"
	"lonca.dev/lonca/internal/engine/proposal"
	"lonca.dev/lonca/internal/git/object"
	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/internal/store/vault"
	"lonca.dev/lonca/policy"
	"lonca.dev/lonca/policy/settings"
)

// view is what one step knows of the state.
type view struct {
	trunk    object.ID
	settings *settings.Settings
	queued   []Change
	// untested are the waiting changes that no check has run on, and that some would.
	untested []Change
	// uncleared is a queued change that must be decided again.
	uncleared oplog.ChangeID
}

// Change is a copy of a change, for use outside the sequencer.
type Change struct {
	policy.Change
	Rule oplog.MergeRule
}

// Copy takes c out of the state.
func Copy(s *policy.State, c *policy.Change) Change { return Change{*c, s.MergeRule(c)} }

func (q *Queue) takeView() (view, error) {
	var v view
	read := func(s *policy.State) {
		v = view{trunk: s.Trunk, settings: s.Policy.Settings}
		q.forgetSetbacks(func(id oplog.ChangeID) bool { return stillOpen(s, id) != nil })
		if s.Incidents.Frozen {
			return
		}
		for _, c := range q.inTurn(s.OpenChanges(oplog.Queued)) {
			if len(v.queued) == v.settings.Queue.Batch {
				break
			}
			if !s.Cleared(c) {
				v.uncleared = c.ID
			} else if !q.setAside(c.ID) {
				v.queued = append(v.queued, Copy(s, c))
			}
		}
		for _, c := range q.inTurn(s.OpenChanges(oplog.Waiting)) {
			if needsPreview(s, c) {
				v.untested = append(v.untested, Copy(s, c))
			}
		}
	}
	// The view waits for the disk, because a change's objects are readable only from then on.
	err := q.ledger.View(read)
	return v, err
}

// candidate is one change merged onto one tree.
type candidate struct {
	change Change
	tree   object.ID
	record oplog.Merge
	// objects are those of the push and of the merge.
	objects []object.Object
	// flaw is why the change cannot land there, if it cannot.
	flaw error
}

type mergeKey struct {
	change oplog.ChangeID
	onto   object.ID
}

// chain is queued changes, each merged onto the one before.
type chain struct {
	links []*candidate
	// objects reads every link's tree. Nothing writes to it once the chain is built.
	objects *object.Overlay
	// broken is a change that cannot land on trunk itself.
	broken *candidate
}

// buildChain leaves out a change that conflicts with an earlier link, since that one may yet fail.
func (q *Queue) buildChain(v view) chain {
	c := chain{objects: object.NewOverlay(q.ledger.Store)}
	known := q.merged
	q.merged = make(map[mergeKey]*candidate)
	var tree object.ID
	for _, change := range v.queued {
		var link *candidate
		merged := q.attempt(change.ID, func() (err error) {
			if len(c.links) == 0 {
				if tree, err = object.TreeOf(c.objects, v.trunk); err != nil {
					return err
				}
			}
			// What a change may share shrinks when a person's change to the same symbols is queued.
			link = known[mergeKey{change.ID, tree}]
			if link == nil || !link.change.Rule.Equal(change.Rule) {
				link, err = q.mergeStored(c.objects, change, tree)
			}
			return err
		})
		if !merged {
			continue
		}
		q.merged[mergeKey{change.ID, tree}] = link
		switch {
		case link.flaw == nil:
			c.objects.Add(link.objects...)
			c.links = append(c.links, link)
			tree = link.tree
		case len(c.links) == 0:
			return chain{broken: link}
		}
	}
	return c
}

// mergeStored merges a logged change onto a tree. Under holds what has landed, and what would land before it.
func (q *Queue) mergeStored(under object.Reader, change Change, onto object.ID) (*candidate, error) {
	pushed, err := q.ledger.Store.Vault.ReadObjects(change.Content)
	if errors.Is(err, vault.ErrGone) {
		return &candidate{change: change, flaw: err}, nil
	}
	if err != nil {
		return nil, err
	}
	objects := object.NewOverlay(under, pushed...)
	c, err := q.merge(objects, change, onto)
	if err == nil {
		err = q.checkOvertaken(c, objects, overtaken(under, pushed, change), onto)
	}
	return c, err
}

// merge writes to objects, which holds the push. Its error is the machine's fault.
func (q *Queue) merge(objects *object.Overlay, change Change, onto object.ID) (*candidate, error) {
	c := &candidate{change: change, record: oplog.Merge{MergeRule: change.Rule}}
	trees, err := proposal.TreesOf(objects, change.Facts.Base, change.Commit, onto)
	trees.Files = change.Facts.Files
	if err == nil {
		c.tree, err = proposal.Rebase(objects, q.outliner, trees, &c.record)
	}
	if err == nil && c.tree != trees.Pushed {
		err = quarantine.CheckMerged(objects, onto, c.tree)
	}
	if _, conflict := errors.AsType[*proposal.ConflictError](err); conflict || errors.Is(err, object.ErrTooLarge) ||
		errors.Is(err, object.ErrMissing) || errors.Is(err, quarantine.ErrUnfit) {
		c.flaw = err
		err = nil
	}
	c.objects = objects.Objects()
	return c, err
}

// knownResults returns the length of the longest part of c that is known to pass, and
// of the shortest that is known to fail. Zero means that there is none.
func (q *Queue) knownResults(c chain) (passed, failed int) {
	if len(c.links) == 0 {
		return 0, 0
	}
	q.ledger.Peek(func(s *policy.State) {
		var newest oplog.Seq
		for n := 1; n <= len(c.links); n++ {
			// A failure from before a change was pushed is not held against it, so pushing again retries.
			newest = max(newest, c.links[n-1].change.Seq)
			if len(outstanding(s, c.links[:n])) == 0 {
				passed = n
			} else if failed == 0 && knownToFail(s, c.links[n-1].tree, newest) {
				failed = n
			}
		}
	})
	return passed, failed
}

func knownToFail(s *policy.State, tree object.ID, since oplog.Seq) bool {
	run, failed := s.Failure(tree, since)
	return failed && s.Current(run) && !run.Excused
}

// outstanding returns the checks that the last link's tree has yet to pass.
func outstanding(s *policy.State, links []*candidate) []settings.Check {
	changes := make([]*policy.Change, len(links))
	for i, link := range links {
		changes[i] = &link.change.Change
	}
	return slices.DeleteFunc(s.ChecksFor(changes...), func(check settings.Check) bool {
		return s.Passed(links[len(links)-1].tree, check)
	})
}
