package recent_test

import (
	"errors"
	"testing"

	"lonca.dev/lonca/internal/base/recent"
)

func TestWhatIsInUseStaysAndTheRestIsBounded(t *testing.T) {
	const bytes, each = 100_000, 1000
	c := recent.New[int](bytes, func(size int) int { return size })
	for key := range 1000 {
		c.Put(key, each)
		if _, kept := c.Get(0); !kept {
			t.Fatalf("what is in use was dropped at %d", key)
		}
	}
	c.Put(-1, bytes)
	held := 0
	for key := -1; key < 1000; key++ {
		size, _ := c.Get(key)
		held += size
	}
	if held < bytes/4 || held > bytes {
		t.Errorf("it holds %d bytes", held)
	}
}

func TestAnErrorIsNotKept(t *testing.T) {
	c := recent.New[string](1000, func(int) int { return 1 })
	failure := errors.New("the disk failed")
	if _, err := c.Load("a", func() (int, error) { return 1, failure }); !errors.Is(err, failure) {
		t.Errorf("got %v", err)
	}
	for _, offered := range []int{2, 3} {
		if got, err := c.Load("a", func() (int, error) { return offered, nil }); got != 2 || err != nil {
			t.Errorf("got %d, %v", got, err)
		}
	}
}
