package oplog

import (
	"fmt"
	"iter"

	"lonca.dev/lonca/internal/git/object"
)

// ReadBlock reads the block id.
func ReadBlock(r object.Reader, id object.ID) (*Block, error) {
	data, err := object.Read(r, object.TypeCommit, id)
	if err != nil {
		return nil, fmt.Errorf("read log commit: %w", err)
	}
	b, err := ParseBlock(data)
	if err != nil {
		return nil, fmt.Errorf("log commit %s: %w", id.Short(), err)
	}
	return b, nil
}

// Backward yields the blocks from tip to the first. It ends after an error.
func Backward(r object.Reader, tip object.ID) iter.Seq2[*Block, error] {
	return func(yield func(*Block, error) bool) {
		id := tip
		for !id.IsZero() {
			b, err := ReadBlock(r, id)
			if !yield(b, err) || err != nil {
				return
			}
			id = b.Previous
		}
	}
}
