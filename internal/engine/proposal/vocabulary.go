package proposal

import (
	"hash/maphash"

	"lonca.dev/lonca/internal/base/recent"
	"lonca.dev/lonca/internal/engine/symbols"
	"lonca.dev/lonca/internal/git/object"
)

// vocabulary is a Bloom filter of the words in a blob. It spares a search the reading of most files.
type vocabulary struct {
	// size is the blob's.
	size   int
	filter []uint64
}

// vocabularies has those of the blobs that were searched lately. A filter never
// denies a word that is there, so what this holds changes no result.
var vocabularies = recent.New[object.ID](4<<20, func(v vocabulary) int { return 8 * len(v.filter) })

var wordSeed = maphash.MakeSeed()

func vocabularyOf(text []byte) vocabulary {
	// Code has a new word in about every thirty bytes, so this gives each ten bits.
	const bytesPerBlock, maxBlocks = 192, 256
	v := vocabulary{len(text), make([]uint64, min(len(text)/bytesPerBlock+1, maxBlocks))}
	for word := range symbols.Words(text) {
		block, bits := v.place(maphash.Bytes(wordSeed, word))
		*block |= bits
	}
	return v
}

// mayHaveAny is true if the blob has one of the words, and seldom otherwise.
func (v vocabulary) mayHaveAny(words []string) bool {
	for _, word := range words {
		if block, bits := v.place(maphash.String(wordSeed, word)); *block&bits == bits {
			return true
		}
	}
	return false
}

func (v vocabulary) place(hash uint64) (block *uint64, bits uint64) {
	block = &v.filter[uint32(hash)%uint32(len(v.filter))]
	return block, 1<<(hash>>58) | 1<<(hash>>52&63) | 1<<(hash>>46&63) | 1<<(hash>>40&63)
}
