package proposal

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"lonca.dev/lonca/internal/engine/critical"
	"lonca.dev/lonca/internal/engine/symbols"
	"lonca.dev/lonca/internal/git/object"
	"lonca.dev/lonca/internal/oplog"
)

// Inspect returns the findings of a push that has these facts, and that met the commit trunk.
func Inspect(
	r object.Reader, finder *critical.Finder, h History, facts *oplog.Facts, trunk object.ID,
) (oplog.Findings, error) {
	in := inspection{objects: r, finder: finder, tip: object.NewIndex(r, h.Commits[0].Tree)}
	if trunk != facts.Base {
		in.Trunk = trunk
	}
	base, err := object.TreeOf(r, facts.Base)
	if err != nil {
		return oplog.Findings{}, err
	}
	in.base = object.NewIndex(r, base)
	current, err := object.TreeOf(r, trunk)
	if err != nil {
		return oplog.Findings{}, err
	}
	if in.reached, err = finder.In(r, current); err != nil {
		return oplog.Findings{}, err
	}
	for _, file := range facts.Files {
		if err := in.addFile(file); err != nil {
			return oplog.Findings{}, err
		}
	}
	for _, c := range h.Commits {
		if hasOwnTrailer(c.Message) {
			in.Trailers = append(in.Trailers, c.ID)
		}
	}
	return in.Findings, nil
}

type inspection struct {
	oplog.Findings
	objects   object.Reader
	finder    *critical.Finder
	reached   *critical.Set
	base, tip *object.Index
}

func (in *inspection) addFile(file oplog.FileFact) error {
	pushed := cmp.Or(file.Was, file.Path).Raw()
	now, err := in.tip.Node(pushed)
	if err != nil {
		return err
	}
	old, err := in.base.Node(cmp.Or(file.From.Raw(), pushed))
	if err != nil {
		return err
	}
	nodes := []object.Node{old, now}
	for i, node := range nodes {
		if node.IsDir() { // it takes the place of the file, or gave it
			nodes[i] = object.Node{}
		}
	}
	why, found := in.reached.Why(file.Path.Raw())
	// Content that goes or only moves has no new markers.
	if plain := old.IsRegular() && (!now.Exists() || now == old); plain && !found {
		return nil
	}
	blobs, err := readBlobs(in.objects, nodes...)
	if err != nil {
		return err
	}
	before := blobs[0].Data
	after := blobs[1].Data
	if n := countMarkers(after); n > 0 && n > countMarkers(before) && isText(after) {
		in.Markers = append(in.Markers, file.Path)
	}
	switch isLink := now.Mode == object.ModeSymlink; {
	case old.Mode == object.ModeSubmodule || now.Mode == object.ModeSubmodule:
		why = oplog.CriticalFile{Path: file.Path, Why: oplog.CriticalSubmodule}
	case isLink && critical.Leaves(file.Path.Raw(), string(after)):
		why = oplog.CriticalFile{Path: file.Path, Why: oplog.CriticalOutside}
	case isLink && in.finder.Shelters(file.Path.Raw()):
		why = oplog.CriticalFile{Path: file.Path, Why: oplog.CriticalShelter}
	case !found || in.finder.Names(file.Path.Raw()) || why.Why != oplog.CriticalLinked && isSuite(pushed, before):
		return nil
	}
	in.Critical = append(in.Critical, why)
	return nil
}

// isSuite reports whether a file is code that holds tests. Those have a rule of their own, whoever runs them.
func isSuite(file string, text []byte) bool {
	return symbols.Family(file) != "" && len(symbols.ReadSuite(file, nil, text).Tests) > 0
}

// countMarkers counts the lines with which Git opens or closes a conflict. The one between also underlines headings.
func countMarkers(text []byte) int {
	count := 0
	for _, marker := range []string{"<<<<<<<", ">>>>>>>"} {
		if !bytes.Contains(text, []byte(marker)) {
			continue
		}
		for line := range bytes.Lines(bytes.TrimPrefix(text, []byte("\uFEFF"))) {
			if bytes.HasPrefix(line, []byte(marker)) && bytes.HasPrefix(bytes.TrimLeft(line, marker[:1]), []byte(" ")) {
				count++
			}
		}
	}
	return count
}

// hasOwnTrailer reports whether a line of a message reads as one of the trailers of a landed commit.
func hasOwnTrailer(message []byte) bool {
	own := []string{
		ChangeTrailer, PushedTrailer, AmendsTrailer, AgentTrailer, SessionTrailer, PersonTrailer,
		TaskTrailer, ApproverTrailer,
	}
	for line := range bytes.Lines(message) {
		key, _, found := bytes.Cut(line, []byte(":"))
		if found && slices.ContainsFunc(own, func(name string) bool {
			return strings.EqualFold(string(bytes.TrimRight(key, " \t")), name)
		}) {
			return true
		}
	}
	return false
}
