package history

import (
	"bytes"
	"errors"
	"time"

	"lonca.dev/lonca/internal/base/fault"
	"lonca.dev/lonca/internal/engine/proposal"
	"lonca.dev/lonca/internal/engine/symbols"
	"lonca.dev/lonca/internal/git/object"
	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/internal/wire"
)

// fileVersion is one file as a commit has it.
type fileVersion struct {
	blob object.Object
	// units are by name. They are nil if the file is absent or has no outline.
	units map[string]*symbols.Unit
	root  *symbols.Unit
}

// Blame returns the landed change that last gave each symbol of a file its own
// text. It reads versions of the file, newest first, until every symbol has one.
func (x *Index) Blame(outliner proposal.Outliner, trunk object.ID, path oplog.Path) (wire.Blame, error) {
	current, err := x.version(outliner, trunk, path)
	if err != nil {
		return nil, err
	}
	if current.blob.ID.IsZero() {
		return nil, fault.Refusef("there is no file %s on trunk", path).
			Hintf("give its path from the root of the repository")
	}
	blame, open := current.uncredited(path)
	landings := x.Landings(path)
	for n := len(landings) - 1; n >= 0 && len(open) > 0; n-- {
		before, err := x.version(outliner, landings[n].Onto, path)
		after, afterErr := x.version(outliner, landings[n].Commit, path)
		credit, creditErr := x.credit(landings[n])
		if err := errors.Join(err, afterErr, creditErr); err != nil {
			return nil, err
		}
		for name, i := range open {
			if !after.shares(current, name) { // its text came later, from an upstream
				delete(open, name)
			} else if !before.shares(current, name) {
				credit.Symbol = blame[i].Symbol
				credit.Line = blame[i].Line
				blame[i] = credit
				delete(open, name)
			}
		}
	}
	return blame, nil
}

// shares reports whether v has the text that the unit name has in current.
func (v fileVersion) shares(current fileVersion, name string) bool {
	unit := current.units[name]
	switch {
	case unit == nil:
		return v.blob.ID == current.blob.ID
	case v.root == nil: // it did not parse, but the text can still be found
		return len(v.blob.Data) > 0 && bytes.Contains(v.blob.Data, unit.Head) && bytes.Contains(v.blob.Data, unit.Tail)
	default:
		return v.units[name] != nil && v.units[name].SameText(unit)
	}
}

// uncredited lists the file's symbols, or else the file, and where each name is in the list.
func (v fileVersion) uncredited(path oplog.Path) (wire.Blame, map[string]int) {
	var blame wire.Blame
	positions := make(map[string]int)
	if v.root != nil {
		for u := range v.root.All() {
			positions[u.Name] = len(blame)
			blame = append(blame, wire.Credit{Symbol: path.Symbol(u.Name), Line: u.Line})
		}
	}
	if len(blame) == 0 {
		positions[""] = 0
		blame = wire.Blame{{Symbol: path.Symbol(""), Line: 1}}
	}
	return blame, positions
}

func (x *Index) version(outliner proposal.Outliner, commit object.ID, path oplog.Path) (fileVersion, error) {
	var v fileVersion
	tree, err := object.TreeOf(x.objects, commit)
	if err != nil {
		return v, err
	}
	node, err := object.NewIndex(x.objects, tree).File(path.Raw())
	v.blob.ID = node.ID
	if err != nil || !node.IsRegular() {
		return v, err
	}
	if v.blob, err = x.objects.Read(node.ID); err != nil {
		return v, err
	}
	root, err := outliner.Outline(path.Raw(), v.blob)
	if errors.Is(err, symbols.ErrMachine) {
		return v, err
	}
	if err == nil {
		v.root = root
		v.units = make(map[string]*symbols.Unit)
		for u := range root.All() {
			v.units[u.Name] = u
		}
	}
	return v, nil
}

// credit reads the trailers of a commit that the log says the daemon made.
func (x *Index) credit(l Landing) (wire.Credit, error) {
	commit, err := object.ReadCommit(x.objects, l.Commit)
	trailer := func(key string) string { return append(commit.Trailers(key), "")[0] }
	return wire.Credit{
		Change:    l.Change,
		Commit:    l.Commit,
		Time:      time.Unix(commit.Committer.Unix, 0).UTC(),
		Session:   oplog.SessionID(trailer(proposal.SessionTrailer)),
		Agent:     trailer(proposal.AgentTrailer),
		Person:    trailer(proposal.PersonTrailer),
		Task:      trailer(proposal.TaskTrailer),
		Approvers: commit.Trailers(proposal.ApproverTrailer),
	}, err
}
