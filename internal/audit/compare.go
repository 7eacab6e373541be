package audit

import (
	"fmt"
	"iter"

	"lonca.dev/lonca/internal/git/object"
	"lonca.dev/lonca/internal/oplog"
)

// Relation is how one log stands to another.
type Relation string

// The relations. Only the first three can hold between honest copies.
const (
	Same      Relation = "same"
	Ahead     Relation = "ahead"
	Behind    Relation = "behind"
	Forked    Relation = "forked"
	Unrelated Relation = "unrelated"
)

// Comparison is how a first log stands to a second.
type Comparison struct {
	Relation Relation `json:"relation"`
	// Shared is the last head that they have in common.
	Shared oplog.Head `json:"shared,omitzero"`
	// First and Second are the entries that follow it, where there are any.
	First  string `json:"first,omitempty"`
	Second string `json:"second,omitempty"`
}

// Agree reports whether one log is the start of the other.
func (c Comparison) Agree() bool { return c.Relation != Forked && c.Relation != Unrelated }

// Compare finds where two logs part. It says nothing of whether either would pass an audit.
func Compare(first, second Repository) (Comparison, error) {
	nextOurs, stopOurs := iter.Pull2(lines(first))
	defer stopOurs()
	nextTheirs, stopTheirs := iter.Pull2(lines(second))
	defer stopTheirs()
	for c := (Comparison{}); ; c.Shared = c.Shared.Next([]byte(c.First)) {
		var err error
		c.First, err, _ = nextOurs()
		if err != nil {
			return c, fmt.Errorf("read the first log: %w", err)
		}
		c.Second, err, _ = nextTheirs()
		if err != nil {
			return c, fmt.Errorf("read the second log: %w", err)
		}
		switch {
		case c.First == "" && c.Second == "":
			c.Relation = Same
		case c.First == c.Second:
			continue
		case c.Shared.Seq == 0:
			c.Relation = Unrelated
		case c.Second == "":
			c.Relation = Ahead
		case c.First == "":
			c.Relation = Behind
		default:
			c.Relation = Forked
		}
		return c, nil
	}
}

// lines yields the entries of a log, oldest first. It ends after an error.
func lines(repo Repository) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		tip, err := repo.Ref(oplog.Ref)
		if err == nil && tip.IsZero() {
			err = fmt.Errorf("%s: %w", oplog.Ref, object.ErrMissing)
		}
		if err != nil {
			yield("", err)
			return
		}
		for block, err := range oplog.Forward(repo, tip, 0) {
			if err != nil {
				yield("", err)
				return
			}
			for _, line := range block.Lines {
				if !yield(string(line), nil) {
					return
				}
			}
		}
	}
}
