package history

import (
	"slices"
	"sort"
	"time"

	"lonca.dev/lonca/internal/base/fault"
	"lonca.dev/lonca/internal/engine/proposal"
	"lonca.dev/lonca/internal/git/object"
	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/internal/wire"
)

// Branch is a gated one, as Blame needs it.
type Branch struct {
	// Name is for messages.
	Name string
	// Tip is where it was once the log had the entry Seq.
	Tip object.ID
	Seq oplog.Seq
	// Has reports whether a commit that has landed somewhere is in its history.
	Has func(object.ID) (bool, error)
}

// Blame returns the landed change that last gave each symbol of a file its own
// text. It reads versions of the file, newest first, until every symbol has one.
func (x *Index) Blame(outliner proposal.Outliner, on Branch, path oplog.Path) (wire.Blame, error) {
	current, err := x.version(on.Tip, path)
	if err != nil {
		return nil, err
	}
	if current.ID.IsZero() {
		return nil, fault.Refusef("there is no file %s on %s", path, on.Name).
			Hintf("give its path from the root of the repository")
	}
	t, err := newTrace(outliner, path.Raw(), current)
	if err != nil {
		return nil, err
	}
	units := slices.Clone(t.units)
	landings := x.Landings(path)
	landings = landings[:sort.Search(len(landings), func(i int) bool { return landings[i].Seq > on.Seq })]
	origins, err := x.originsOf(t, units, on, path, landings)
	if err != nil {
		return nil, err
	}
	credits := map[int]wire.Credit{imported: {}}
	blame := make(wire.Blame, len(units))
	for i, u := range units {
		credit, known := credits[origins[i]]
		if !known {
			if credit, err = x.credit(landings[origins[i]]); err != nil {
				return nil, err
			}
			credits[origins[i]] = credit
		}
		credit.Symbol = path.Symbol("")
		credit.Line = 1
		if u.unit != nil {
			credit.Symbol = path.Symbol(u.unit.Name)
			credit.Line = u.unit.Line
		}
		blame[i] = credit
	}
	return blame, nil
}

// imported is the origin of text that no landing gave.
const imported = -1

// fileAt is a file on a gated branch, and the latest landing that changed it on any.
type fileAt struct {
	branch  string
	path    oplog.Path
	landing object.ID
}

// blamed is what a blame found, at which the next one of that file can stop.
type blamed struct {
	// tip was the branch's.
	tip object.ID
	// origins are by where each unit began.
	origins map[int]int
}

func (b blamed) size() int { return 32 * len(b.origins) }

// originsOf returns, for each of the units that t begins with, the index of the landing that gave it its text.
func (x *Index) originsOf(t *trace, units []traced, on Branch, path oplog.Path, landings []Landing) ([]int, error) {
	origins := slices.Repeat([]int{imported}, len(units))
	for i, l := range slices.Backward(landings) {
		if last, known := x.blamed.Get(fileAt{on.Name, path, l.Commit}); known {
			if err := x.resume(t, last, path, origins); err != nil {
				return nil, err
			}
		}
		if len(t.units) == 0 {
			break
		}
		if has, err := on.Has(l.Commit); err != nil {
			return nil, err
		} else if !has {
			continue
		}
		// What differs between two landings came from an upstream.
		if _, err := x.traceTo(t, l.Commit, path); err != nil {
			return nil, err
		}
		changed, err := x.traceTo(t, l.Onto, path)
		if err != nil {
			return nil, err
		}
		for _, position := range changed {
			origins[position] = i
		}
	}
	found := blamed{on.Tip, make(map[int]int, len(units))}
	for i, u := range units {
		found.origins[u.head] = origins[i]
	}
	if len(landings) > 0 {
		x.blamed.Put(fileAt{on.Name, path, landings[len(landings)-1].Commit}, found)
	}
	return origins, nil
}

// resume takes out of the trace the units whose origins an earlier blame has found.
func (x *Index) resume(t *trace, last blamed, path oplog.Path, origins []int) error {
	if _, err := x.traceTo(t, last.tip, path); err != nil {
		return err
	}
	t.units = slices.DeleteFunc(t.units, func(u traced) bool {
		origin, known := last.origins[u.head]
		if known {
			origins[u.position] = origin
		}
		return known
	})
	return nil
}

func (x *Index) traceTo(t *trace, commit object.ID, path oplog.Path) (changed []int, err error) {
	version, err := x.version(commit, path)
	if err != nil {
		return nil, err
	}
	return t.back(version)
}

// version returns a file as a commit has it. What is no ordinary file has no data, and what is absent no ID either.
func (x *Index) version(commit object.ID, path oplog.Path) (object.Object, error) {
	tree, err := object.TreeOf(x.objects, commit)
	if err != nil {
		return object.Object{}, err
	}
	node, err := object.NewIndex(x.objects, tree).File(path.Raw())
	if err != nil || !node.IsRegular() {
		return object.Object{ID: node.ID}, err
	}
	return x.objects.Read(node.ID)
}

// credit reads the trailers of a commit that the daemon made. Of one that a forge made, only the log can tell.
func (x *Index) credit(l Landing) (wire.Credit, error) {
	commit, err := object.ReadCommit(x.objects, l.Commit)
	if err != nil {
		return wire.Credit{}, err
	}
	credit := wire.Credit{Change: l.Change, Commit: l.Commit, Time: time.Unix(commit.Committer.Unix, 0).UTC()}
	if commit.Committer.Email != oplog.DaemonEmail {
		return x.creditFromLog(credit)
	}
	trailer := func(key string) string { return append(commit.Trailers(key), "")[0] }
	credit.Session = oplog.SessionID(trailer(proposal.SessionTrailer))
	credit.Agent = trailer(proposal.AgentTrailer)
	credit.Person = trailer(proposal.PersonTrailer)
	credit.Task = trailer(proposal.TaskTrailer)
	credit.Approvers = commit.Trailers(proposal.ApproverTrailer)
	return credit, nil
}

func (x *Index) creditFromLog(credit wire.Credit) (wire.Credit, error) {
	push, err := x.FindChange(credit.Change)
	if err != nil {
		return credit, err
	}
	life, err := x.Life(push)
	if err != nil {
		return credit, err
	}
	change, err := x.Recall(life)
	credit.Session = change.Session
	credit.Agent = change.Agent
	credit.Person = change.Person
	credit.Task = change.Task
	credit.Approvers = change.Approvers
	return credit, err
}
