// Package proposal computes what a push does and what it becomes on trunk.
// The daemon and the auditor both call it, and get the same answers from the
// same objects.
package proposal

import (
	"errors"
	"slices"

	"lonca.dev/lonca/internal/base/fault"
	"lonca.dev/lonca/internal/engine/merge"
	"lonca.dev/lonca/internal/engine/symbols"
	"lonca.dev/lonca/internal/git/object"
)

// MaxFiles is the most files that one push may change.
const MaxFiles = 100_000

// Outliner divides blobs into units.
type Outliner interface {
	Outline(path string, blob object.Object) (*symbols.Unit, error)
}

// parser is an Outliner that remembers which blobs exhausted it. A replay
// starts with those that the log names, and does not try them again.
type parser struct {
	outliner Outliner
	unparsed []object.ID
	// fault is the first error of the machine. The work goes on as if that file
	// had no outline, so whoever made the parser must throw the result away.
	fault error
}

func (p *parser) outline(path string, blob object.Object) (*symbols.Unit, error) {
	if slices.Contains(p.unparsed, blob.ID) {
		return nil, symbols.ErrExhausted
	}
	if p.fault != nil {
		return nil, p.fault
	}
	root, err := p.outliner.Outline(path, blob)
	if errors.Is(err, symbols.ErrExhausted) {
		p.unparsed = append(p.unparsed, blob.ID)
	}
	if errors.Is(err, symbols.ErrMachine) {
		p.fault = fault.Failf("read %s: %w", path, err).
			Hintf("the machine may be short of memory, processes or files: try again")
	}
	return root, err
}

// outlines returns an outline for each version of a file, or why one of them has none.
func (p *parser) outlines(path string, blobs []object.Object) (merge.Outlines, error) {
	var roots merge.Outlines
	for i := range roots {
		var err error
		if roots[i], err = p.outline(path, blobs[i]); err != nil {
			return merge.Outlines{}, err
		}
	}
	return roots, nil
}

// readBlobs returns the content of each node. Absent files and submodules have none.
func readBlobs(r object.Reader, nodes ...object.Node) ([]object.Object, error) {
	blobs := make([]object.Object, len(nodes))
	for i, node := range nodes {
		if !node.Exists() || node.Mode == object.ModeSubmodule {
			continue
		}
		data, err := object.Read(r, object.TypeBlob, node.ID)
		if err != nil {
			return nil, err
		}
		blobs[i] = object.Object{ID: node.ID, Type: object.TypeBlob, Data: data}
	}
	return blobs, nil
}
