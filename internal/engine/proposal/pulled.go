package proposal

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"

	"lonca.dev/lonca/internal/engine/symbols"
	"lonca.dev/lonca/internal/git/object"
	"lonca.dev/lonca/internal/oplog"
)

// UnrelatedTrailer lists removed definitions whose names the change uses for something else.
const UnrelatedTrailer = "Lonca-Unrelated"

// pulled finds the uses that [rebaser.checkUses] would have refused, had no pull made
// the other side a part of the change's base. A rebase leaves no sign of where the
// change began, so the other side is all that the base has lately done.
type pulled struct {
	rebaser
	// commit is the pushed one, and merged the tree that it makes of trunk.
	commit, merged object.ID
	change         []rewording
	late           []step
	// uses and removals count the names that have been checked: those that trunk removed, and the change's own.
	uses, removals int
	// refusal is nil until a use has been found.
	refusal *ConflictError
}

func (r rebaser) checkPulled(t Trees, merged object.ID) error {
	if t.Commits.Base.IsZero() {
		return nil
	}
	change, err := stepBetween(r.objects, t.Trunk, merged)
	if err != nil || len(change.files) == 0 {
		return err
	}
	p := &pulled{rebaser: r, commit: t.Commits.Pushed, merged: merged, change: change.files}
	if p.late, err = lateSteps(r.objects, t.Commits.Base); err != nil {
		return err
	}
	gained := make(map[string]bool)
	for _, w := range p.change {
		for word := range w.gained {
			gained[word] = true
		}
	}
	byPath := make(map[string][]rewording)
	for _, s := range p.late {
		for _, w := range s.files {
			if err := p.checkNewUses(w, gained); err != nil {
				return err
			}
			byPath[w.Path] = append(byPath[w.Path], w)
		}
	}
	for _, w := range p.change {
		if err := p.checkScopes(w, byPath[w.Path]); err != nil {
			return err
		}
	}
	if err := p.checkOwnRemovals(); err != nil || p.refusal == nil {
		return err
	}
	return p.refusal
}

// outlined is a file's text and its outline, which is nil if it has none.
type outlined struct {
	text []byte
	root *symbols.Unit
}

func (p *pulled) read(path string, node object.Node) (outlined, error) {
	blobs, err := readBlobs(p.objects, node)
	if err != nil || !node.IsRegular() {
		return outlined{}, err
	}
	root, _ := p.parser.outline(path, blobs[0]) // the parser keeps a fault of the machine
	return outlined{blobs[0].Data, root}, nil
}

// removedBy returns the definitions that had one of the names before w.
func (p *pulled) removedBy(w rewording, names map[string]bool) ([]symbols.Target, error) {
	if len(names) == 0 {
		return nil, nil
	}
	before, err := p.read(w.Path, w.Old)
	if before.root == nil {
		return nil, err
	}
	after, err := readBlobs(p.objects, w.New)
	if err != nil {
		return nil, err
	}
	var targets []symbols.Target
	for u := range before.root.All() {
		target := symbols.Target{File: w.Path, Unit: u}
		if u.Kind == symbols.Definition && names[u.Ident] && !target.NamedForItsType() &&
			!target.GoesWithItsType(after[0].Data) {
			targets = append(targets, target)
		}
	}
	return targets, nil
}

// checkNewUses refuses a use that the change adds of a definition that a late edit removed.
func (p *pulled) checkNewUses(late rewording, gained map[string]bool) error {
	if p.uses == maxCheckedNames {
		return nil
	}
	names := make(map[string]bool)
	for word, gone := range late.lost {
		if gone && gained[word] {
			names[word] = true
		}
	}
	targets, err := p.removedBy(late, names)
	if err != nil {
		return err
	}
	for _, target := range targets[:min(len(targets), maxCheckedNames-p.uses)] {
		p.uses++
		users := slices.DeleteFunc(slices.Clone(p.change), func(w rewording) bool {
			return w.family != late.family || w.gained[target.Ident] == 0
		})
		file, err := p.dangling(target, users)
		if err != nil {
			return err
		}
		if file != "" {
			p.refuseUse(target,
				"trunk has lately removed or renamed %s, and the change adds a use of it in %s", file)
		}
	}
	return nil
}

// checkOwnRemovals refuses a change that removes a definition, and leaves the uses of it that were lately added.
func (p *pulled) checkOwnRemovals() error {
	for _, w := range p.change {
		targets, err := p.ownRemovals(w)
		if err != nil {
			return err
		}
		for _, target := range targets {
			if p.removals == maxCheckedNames {
				return nil
			}
			p.removals++
			users, err := p.lateUsers(target)
			if err != nil {
				return err
			}
			file, err := p.dangling(target, users)
			if err != nil {
				return err
			}
			if file != "" {
				p.refuseUse(target,
					"the change removes or renames %s, and trunk has lately added a use of it in %s", file)
			}
		}
	}
	return nil
}

// ownRemovals returns the definitions that the change takes out of a file.
func (p *pulled) ownRemovals(w rewording) ([]symbols.Target, error) {
	if len(w.lost) == 0 {
		return nil, nil
	}
	after, err := p.read(w.Path, w.New)
	if err != nil || after.root == nil && w.New.Exists() {
		return nil, err
	}
	names := make(map[string]bool)
	for word := range w.lost {
		names[word] = true
	}
	if after.root != nil {
		for u := range after.root.All() {
			delete(names, u.Ident)
		}
	}
	return p.removedBy(w, names)
}

// lateUsers returns the files that have gained target's name since it was defined, each as it will be merged.
func (p *pulled) lateUsers(target symbols.Target) ([]rewording, error) {
	merged := object.NewIndex(p.objects, p.merged)
	users := make(map[string]rewording)
	for _, s := range p.late {
		if defines, err := p.introduces(s, target); err != nil {
			return nil, err
		} else if defines {
			break
		}
		for _, w := range s.files {
			if w.gained[target.Ident] == 0 || w.family != symbols.Family(target.File) {
				continue
			}
			var err error
			if w.New, err = merged.File(w.Path); err != nil {
				return nil, err
			}
			w.gained = map[string]int{target.Ident: w.gained[target.Ident] + users[w.Path].gained[target.Ident]}
			users[w.Path] = w
		}
	}
	var sorted []rewording
	for _, path := range slices.Sorted(maps.Keys(users)) {
		if rewritten, err := p.rewritesUses(path, target.Ident); err != nil {
			return nil, err
		} else if !rewritten {
			sorted = append(sorted, users[path])
		}
	}
	return sorted, nil
}

// rewritesUses reports whether the change edits a file and leaves no line with the word as trunk has it.
// Its author has then seen each use.
func (p *pulled) rewritesUses(path, word string) (bool, error) {
	i := slices.IndexFunc(p.change, func(w rewording) bool { return w.Path == path })
	if i < 0 {
		return false, nil
	}
	blobs, err := readBlobs(p.objects, p.change[i].Old, p.change[i].New)
	if err != nil {
		return false, err
	}
	for line := range bytes.Lines(blobs[0].Data) {
		if symbols.Mentioned(path, line, word) && bytes.Contains(blobs[1].Data, bytes.TrimSpace(line)) {
			return false, nil
		}
	}
	return true, nil
}

// introduces reports whether a step brings target's name into its file.
func (p *pulled) introduces(s step, target symbols.Target) (bool, error) {
	i := slices.IndexFunc(s.files, func(w rewording) bool {
		return w.Path == target.File && w.gained[target.Ident] > 0
	})
	if i < 0 {
		return false, nil
	}
	blobs, err := readBlobs(p.objects, s.files[i].Old)
	return err == nil && !symbols.Mentioned(target.File, blobs[0].Data, target.Ident), err
}

// dangling returns one of the users that uses target, if the merged tree has
// the name nowhere but where they gained it, and none of them gives it a meaning.
func (p *pulled) dangling(target symbols.Target, users []rewording) (file string, err error) {
	for _, w := range users {
		now, err := p.read(w.Path, w.New)
		if err != nil {
			return "", err
		}
		var mentions []symbols.Mention
		for m := range symbols.Mentions(w.Path, now.text, target.Ident) {
			mentions = append(mentions, m)
			if m.Declares || len(mentions) > w.gained[target.Ident] || now.root == nil {
				return "", nil
			}
		}
		if len(mentions) == 0 {
			continue
		}
		if target.SuppliedBy(now.root) || symbols.Binds(w.Path, now.text, target.Ident) {
			return "", nil
		}
		if file == "" && slices.ContainsFunc(mentions, target.Needs(w.Path, now.text)) &&
			target.Reaches(w.Path, now.text) {
			file = w.Path
		}
	}
	if file == "" || p.disowned(target) {
		return "", nil
	}
	isUser := func(file string) bool {
		return slices.ContainsFunc(users, func(w rewording) bool { return w.Path == file })
	}
	// A package that has gone from its directory may be in another.
	dir, err := object.NewIndex(p.objects, p.merged).Node(path.Dir(target.File))
	if err != nil {
		return "", err
	}
	elsewhere, err := anyNear(p.objects, p.merged, target.File, target.Ident, target.InPackage() && dir.IsDir(),
		func(file string, _ object.Object) bool { return !isUser(file) })
	if elsewhere || err != nil {
		return "", err
	}
	return file, nil
}

// disowned reports whether the pushed commit, or one shortly before it,
// says that target's name now means something else.
func (p *pulled) disowned(target symbols.Target) bool {
	id := p.commit
	for range maxLateCommits {
		c, err := object.ReadCommit(p.objects, id)
		if err != nil {
			return false
		}
		for _, list := range c.Trailers(UnrelatedTrailer) {
			if slices.Contains(oplog.ParseSymbols(list), symbolOf(target)) {
				return true
			}
		}
		if len(c.Parents) == 0 {
			break
		}
		id = c.Parents[0]
	}
	return false
}

func symbolOf(t symbols.Target) oplog.Symbol { return oplog.PathOf(t.File).Symbol(t.Name) }

// refuseUse words a conflict. The format takes target's symbol and then where it is used.
func (p *pulled) refuseUse(target symbols.Target, format, file string) {
	p.refuse(target, fmt.Sprintf(format, symbolOf(target), oplog.PathOf(file)))
}

// refuse adds target to the refusal, which words only the first.
func (p *pulled) refuse(target symbols.Target, why string) {
	p.refusal = cmp.Or(p.refusal, &ConflictError{
		Why: why,
		Advice: "correct the use or bring the definition back " +
			"(only if the name there means something else, list the symbol in a commit's " +
			UnrelatedTrailer + " trailer)",
	})
	if symbol := symbolOf(target); !slices.Contains(p.refusal.Symbols, symbol) {
		p.refusal.Symbols = append(p.refusal.Symbols, symbol)
	}
}
