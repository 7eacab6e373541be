package proposal

import (
	"fmt"
	"testing"

	"lonca.dev/lonca/internal/engine/symbols"
)

func TestVocabularyHasEveryWordAndFewOthers(t *testing.T) {
	var text []byte
	for i := range 300 {
		text = fmt.Appendf(text, "export const größe%d = total(items, 1)\n", i)
	}
	v := vocabularyOf(text)
	for word := range symbols.Words(text) {
		if !v.mayHaveAny([]string{"absent", string(word)}) {
			t.Errorf("it denies %s", word)
		}
	}
	mistaken := 0
	for i := range 1000 {
		if v.mayHaveAny([]string{fmt.Sprint("absent", i)}) {
			mistaken++
		}
	}
	if mistaken > 100 {
		t.Errorf("it may have %d of 1,000 words that the text lacks", mistaken)
	}
}
