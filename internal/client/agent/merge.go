package agent

import (
	"errors"

	"lonca.dev/lonca/internal/engine/merge"
	"lonca.dev/lonca/internal/engine/outline"
	"lonca.dev/lonca/internal/engine/symbols"
	"lonca.dev/lonca/internal/git/object"
)

// Merge merges three versions of the text file at path, and reports whether the result is free of conflict markers.
func Merge(path string, versions merge.Texts, markers merge.Markers) (merged []byte, clean bool, err error) {
	outlines := outline.NewCache()
	defer outlines.Close()
	merged, clean = merge.Local(path, versions, func(text []byte) (*symbols.Unit, error) {
		root, parseErr := outlines.Outline(path, object.New(object.TypeBlob, text))
		if errors.Is(parseErr, symbols.ErrMachine) {
			err = parseErr
		}
		return root, parseErr
	}, markers)
	return merged, clean, err
}
