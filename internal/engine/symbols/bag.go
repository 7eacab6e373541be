package symbols

import (
	"hash/crc32"
	"iter"
	"slices"
)

// Bag is pieces of text, such as words or lines, without their order.
type Bag []uint32

// NewBag returns a bag of the pieces.
func NewBag(pieces iter.Seq[[]byte]) Bag {
	var bag Bag
	for piece := range pieces {
		bag = append(bag, crc32.ChecksumIEEE(piece))
	}
	slices.Sort(bag)
	return bag
}

// bagOf returns the words of u other than its name.
func bagOf(u *Unit) Bag {
	return NewBag(func(yield func([]byte) bool) {
		for word := range Words(u.Text) {
			if string(word) != u.Ident && !yield(word) {
				return
			}
		}
	})
}

// Likeness returns the share of their pieces that two bags have in common, from 0 to 1.
func (b Bag) Likeness(other Bag) float64 {
	common := 0
	i, j := 0, 0
	for i < len(b) && j < len(other) {
		switch {
		case b[i] < other[j]:
			i++
		case b[i] > other[j]:
			j++
		default:
			i++
			j++
			common++
		}
	}
	return float64(2*common) / float64(max(1, len(b)+len(other)))
}
