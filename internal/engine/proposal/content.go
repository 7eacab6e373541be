package proposal

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"

	"lonca.dev/lonca/internal/engine/merge"
	"lonca.dev/lonca/internal/engine/symbols"
	"lonca.dev/lonca/internal/git/object"
	"lonca.dev/lonca/internal/oplog"
)

// mergeText merges the blobs of a file that both sides changed: the base's, trunk's and the change's.
func (r rebaser) mergeText(file string, blobs []object.Object) ([]byte, error) {
	texts := merge.Texts{blobs[0].Data, blobs[1].Data, blobs[2].Data}
	if slices.ContainsFunc(texts[:], func(text []byte) bool { return !isText(text) }) {
		return nil, wholeFile(file)
	}
	if !r.rule.Joined {
		if conflicts := r.contested(file, blobs); len(conflicts) > 0 {
			return nil, conflictIn(file, conflicts)
		}
	}
	result, err := merge.File(file, texts, func(text []byte) (*symbols.Unit, error) {
		if i := slices.IndexFunc(blobs, func(b object.Object) bool { return bytes.Equal(b.Data, text) }); i >= 0 {
			return r.parser.outline(file, blobs[i])
		}
		return r.parser.outline(file, object.New(object.TypeBlob, text))
	})
	if err != nil {
		return nil, err
	}
	if len(result.Conflicts) > 0 {
		return nil, conflictIn(file, result.Conflicts)
	}
	return result.Text(merge.Markers{}), nil
}

// contested returns what the strict rule refuses in a file. One that has no outline is a single symbol.
func (r rebaser) contested(file string, blobs []object.Object) []merge.Conflict {
	path := oplog.PathOf(file)
	shared := func(name string) bool {
		return slices.ContainsFunc(r.rule.Shared, func(s oplog.Symbol) bool { return s.Covers(path.Symbol(name)) })
	}
	if shared("") {
		return nil
	}
	roots, err := r.parser.outlines(file, blobs)
	if err != nil {
		return []merge.Conflict{{Cause: merge.Edited}}
	}
	return merge.Contested(file, roots, shared)
}

func conflictIn(file string, conflicts []merge.Conflict) *ConflictError {
	var conflict ConflictError
	for _, c := range conflicts {
		symbol := oplog.PathOf(file).Symbol(c.Name)
		if n := len(conflict.Symbols); n == 0 || conflict.Symbols[n-1] != symbol {
			conflict.Symbols = append(conflict.Symbols, symbol)
		}
		conflict.Why = cmp.Or(conflict.Why, explain(c.Cause, symbol))
	}
	return &conflict
}

// explain words the causes that a pull would not make plain.
func explain(cause merge.Cause, symbol oplog.Symbol) string {
	switch cause {
	case merge.Duplicate:
		return fmt.Sprintf("trunk has also added %s", symbol)
	case merge.Needed:
		return fmt.Sprintf("one side removes the import %s and the other begins to use it", symbol)
	case merge.Released:
		return fmt.Sprintf("one side releases %s and the other adds an entry to it", symbol)
	default:
		return ""
	}
}
