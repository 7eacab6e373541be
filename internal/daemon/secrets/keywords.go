package secrets

import (
	"bytes"
	"iter"
	"strings"
)

// keywordIndex finds every rule's keywords, in any letter case, in one pass.
type keywordIndex struct {
	// bucketOf takes two bytes to the bucket of the keywords that begin with them. Bucket 0 is empty.
	bucketOf [1 << 16]uint16
	buckets  [][]keyword
}

type keyword struct {
	text []byte
	rule *rule
}

// pair ignores the bit that tells a letter's case.
func pair(a, b byte) uint16 { return uint16(a)<<8 | uint16(b) | 0x2020 }

func indexKeywords(rules []*rule) *keywordIndex {
	x := &keywordIndex{buckets: make([][]keyword, 1)}
	for _, r := range rules {
		for _, text := range r.Keywords {
			bucket := &x.bucketOf[pair(text[0], text[1])]
			if *bucket == 0 {
				*bucket = uint16(len(x.buckets))
				x.buckets = append(x.buckets, nil)
			}
			x.buckets[*bucket] = append(x.buckets[*bucket], keyword{[]byte(strings.ToLower(text)), r})
		}
	}
	return x
}

// hits yields, in order, the position of each keyword that starts within a span of data, and its rule.
func (x *keywordIndex) hits(data []byte, within span) iter.Seq2[int, *rule] {
	return func(yield func(int, *rule) bool) {
		for i := within.start; i < min(within.end, len(data)-1); i++ {
			for _, k := range x.buckets[x.bucketOf[pair(data[i], data[i+1])]] {
				last := i + len(k.text) - 1
				if last < len(data) && data[last]|0x20 == k.text[len(k.text)-1]|0x20 &&
					bytes.EqualFold(data[i:last+1], k.text) && !yield(i, k.rule) {
					return
				}
			}
		}
	}
}
