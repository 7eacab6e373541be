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
	driver, err := r.attributes.driver(file)
	switch {
	case err != nil:
		return nil, err
	case driver == driverBinary:
		conflict := wholeFile(file)
		conflict.Why = fmt.Sprintf("%s, and .gitattributes says not to merge it", conflict)
		return nil, conflict
	case driver == driverUnion:
		return merge.Union(texts), nil
	}
	if !r.rule.Joined {
		if conflicts := r.contested(file, blobs); len(conflicts) > 0 {
			return nil, conflictIn(file, conflicts)
		}
	}
	if driver == driverText {
		if data, ok := merge.Lines(texts); ok {
			return data, nil
		}
		return nil, wholeFile(file)
	}
	result, err := merge.File(file, texts, func(text []byte) (*symbols.Unit, error) {
		i := slices.IndexFunc(blobs, func(b object.Object) bool { return bytes.Equal(b.Data, text) })
		if i >= 0 && !blobs[i].ID.IsZero() {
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

// contested returns what the strict rule refuses in a file. One that is new, or has no outline, is one symbol.
func (r rebaser) contested(file string, blobs []object.Object) []merge.Conflict {
	path := oplog.PathOf(file)
	shared := func(name string) bool {
		return slices.ContainsFunc(r.rule.Shared, func(s oplog.Symbol) bool { return s.Covers(path.Symbol(name)) })
	}
	if shared("") {
		return nil
	}
	if !blobs[0].ID.IsZero() {
		if roots, err := r.parser.outlines(file, blobs); err == nil {
			return merge.Contested(file, roots, shared)
		}
	}
	return []merge.Conflict{{Cause: merge.Edited}}
}

func conflictIn(file string, conflicts []merge.Conflict) *ConflictError {
	var conflict ConflictError
	for _, c := range conflicts {
		symbol := oplog.PathOf(file).Symbol(c.Name)
		if n := len(conflict.Symbols); n == 0 || conflict.Symbols[n-1] != symbol {
			conflict.Symbols = append(conflict.Symbols, symbol)
		}
		conflict.Why = cmp.Or(conflict.Why, explain(c, symbol))
	}
	return &conflict
}

// explain words the causes that a pull would not make plain.
func explain(c merge.Conflict, symbol oplog.Symbol) string {
	switch c.Cause {
	case merge.Duplicate:
		return fmt.Sprintf("trunk has also added %s", symbol)
	case merge.Needed:
		return fmt.Sprintf("one side removes the import %s and the other begins to use it", symbol)
	case merge.Released:
		return fmt.Sprintf("one side releases %s and the other adds an entry to it", symbol)
	case merge.Unbound:
		return fmt.Sprintf("in %s one side removes a parameter or a variable that the other begins to use", symbol)
	case merge.SplitVersion:
		return fmt.Sprintf("both sides raise the version in %s, and its parts would join to one that neither meant",
			symbol)
	case merge.Mismatched:
		return fmt.Sprintf("in %s one side's version would stand beside a hash, URL or date that goes with the other's",
			symbol)
	case merge.Renumbered:
		return fmt.Sprintf("both sides add to the enumeration %s, and their values would shift or clash", symbol)
	case merge.Misplaced:
		return fmt.Sprintf("one side nests %s anew, and what the other adds to it would land outside it", symbol)
	case merge.Outdated:
		remover, user := "the change", "trunk"
		if c.ByOurs {
			remover, user = user, remover
		}
		return fmt.Sprintf("%s removes or renames %.80q, and %s adds a use of it in %s", remover, c.Word, user, symbol)
	case merge.Reimported:
		return fmt.Sprintf("in %s one side drops or moves imports that the other may lean on", symbol)
	case merge.Repeated:
		return fmt.Sprintf("both sides add the same line to %s, and it would be there twice", symbol)
	case merge.Stranded:
		return fmt.Sprintf("in %s a comment would stand above other code than it was written for", symbol)
	case merge.Copied:
		return fmt.Sprintf("in %s one side adds a line that is modelled on one that the other changes", symbol)
	default:
		return ""
	}
}
