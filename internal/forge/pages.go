package forge

import (
	"fmt"
	"iter"
	"time"
)

const (
	// perPage is the most that GitHub and GitLab give. Gitea gives what it is set to, and says that there is more.
	perPage = 100
	// perPoll is the page of the latest updates, which is read again and again and seldom needed whole.
	perPoll = 10
	// maxPages ends a list that a broken server would never.
	maxPages = 1000
)

// pages yields the items of every page of a list, reading each page only when it is needed. Read returns a page,
// and the number of the next or zero.
func pages[T any](read func(page int) ([]T, int, error)) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		var none T
		page := 1
		for range maxPages {
			items, next, err := read(page)
			if err != nil {
				yield(none, err)
				return
			}
			for _, item := range items {
				if !yield(item, nil) {
					return
				}
			}
			if next == 0 {
				return
			}
			page = next
		}
		yield(none, fmt.Errorf("the forge's list has more than %d pages", maxPages))
	}
}

// updatedSince reads a list that has the latest update first, as far as since.
func updatedSince[T any](list iter.Seq2[T, error], since time.Time, convert func(T) Request) ([]Request, error) {
	var requests []Request
	for item, err := range list {
		if err != nil {
			return nil, err
		}
		r := convert(item)
		if r.Updated.Before(since) {
			break
		}
		requests = append(requests, r)
	}
	return requests, nil
}
