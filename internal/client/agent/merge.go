package agent

import (
	"lonca.dev/lonca/internal/engine/merge"
	"lonca.dev/lonca/internal/engine/outline"
	"lonca.dev/lonca/internal/engine/symbols"
	"lonca.dev/lonca/internal/git/object"
)

// Merge merges three versions of the text file at path, and reports whether the result is free of conflict markers.
func Merge(path string, versions merge.Texts, markers merge.Markers) (merged []byte, clean bool, err error) {
	outlines := outline.NewCache()
	defer outlines.Close()
	result, err := merge.File(path, versions, func(text []byte) (*symbols.Unit, error) {
		return outlines.Outline(path, object.New(object.TypeBlob, text))
	})
	return result.Text(markers), len(result.Conflicts) == 0, err
}
