package history

import (
	"iter"
	"math"
	"slices"
	"sort"

	"lonca.dev/lonca/internal/git/object"
	"lonca.dev/lonca/internal/oplog"
)

// Query selects the entries that have all of Keys, and lie within the bounds that are set.
type Query struct {
	Keys          []Key
	After, Before oplog.Seq
	Since         oplog.Time
	// Forward yields the oldest first, and not the newest.
	Forward bool
}

// Head returns the position of the last entry in the index.
func (x *Index) Head() oplog.Seq {
	x.mu.RLock()
	defer x.mu.RUnlock()
	return x.head.Seq
}

// Select yields the entries that q asks for. It reads only blocks that have
// all of its keys, and ends after an error.
func (x *Index) Select(q Query) iter.Seq2[Record, error] {
	if q.Before == 0 {
		q.Before = math.MaxUint64
	}
	return func(yield func(Record, error) bool) {
		for b := range x.candidates(q) {
			read, err := oplog.ReadBlock(x.objects, b.id)
			if err != nil {
				yield(Record{}, err)
				return
			}
			for i := range between(0, len(read.Lines), q.Forward) {
				if seq := read.First() + oplog.Seq(i); seq <= q.After || seq >= q.Before {
					continue
				}
				e, err := x.decode(place{b.id, i}, read.Lines[i])
				if err != nil {
					yield(Record{}, err)
					return
				}
				if r := x.record(e); q.matches(r) && !yield(r, nil) {
					return
				}
			}
		}
	}
}

// place is a line of a block.
type place struct {
	block object.ID
	line  int
}

// decoded is an entry, which no one may change, and the length of its line.
type decoded struct {
	entry *oplog.Entry
	bytes int
}

// size counts a short entry for more than it is, so that a pass over the log leaves few behind.
func (d decoded) size() int { return 4<<10 + d.bytes }

// decode spares each look at the latest entries the reading of their facts.
func (x *Index) decode(at place, line []byte) (*oplog.Entry, error) {
	d, err := x.decoded.Load(at, func() (decoded, error) {
		e, err := oplog.Parse(line)
		return decoded{e, len(line)}, err
	})
	return d.entry, err
}

func (q Query) matches(r Record) bool {
	lacks := func(keys []Key) bool {
		return slices.ContainsFunc(q.Keys, func(k Key) bool { return !slices.Contains(keys, k) })
	}
	// The keys of its kind cost far less than the rest.
	return r.Time >= q.Since && (!lacks(kindKeys(r.Entry)) || !lacks(r.keys()))
}

// candidates yields the blocks within q's bounds that have all of its keys.
func (x *Index) candidates(q Query) iter.Seq[block] {
	x.mu.RLock()
	defer x.mu.RUnlock()
	blocks := x.blocks
	from := sort.Search(len(blocks), func(i int) bool { return blocks[i].last > q.After && blocks[i].time >= q.Since })
	to := sort.Search(len(blocks), func(i int) bool { return i > 0 && blocks[i-1].last+1 >= q.Before })
	lists := make([][]int32, len(q.Keys))
	for i, key := range q.Keys {
		start, _ := slices.BinarySearch(x.postings[key], int32(from))
		end, _ := slices.BinarySearch(x.postings[key], int32(max(from, to)))
		lists[i] = x.postings[key][start:end]
	}
	return func(yield func(block) bool) {
		positions := between(from, to, q.Forward)
		if len(lists) > 0 {
			positions = common(lists, q.Forward)
		}
		for i := range positions {
			if !yield(blocks[i]) {
				return
			}
		}
	}
}

// common yields the numbers that are in all of the sorted lists.
func common(lists [][]int32, forward bool) iter.Seq[int] {
	shortest := slices.MinFunc(lists, func(a, b []int32) int { return len(a) - len(b) })
	return func(yield func(int) bool) {
		for i := range between(0, len(shortest), forward) {
			lacking := slices.ContainsFunc(lists, func(list []int32) bool {
				_, ok := slices.BinarySearch(list, shortest[i])
				return !ok
			})
			if !lacking && !yield(int(shortest[i])) {
				return
			}
		}
	}
}

// between yields the numbers from from up to but not including to, upward or downward.
func between(from, to int, forward bool) iter.Seq[int] {
	return func(yield func(int) bool) {
		for step := range max(0, to-from) {
			i := to - 1 - step
			if forward {
				i = from + step
			}
			if !yield(i) {
				return
			}
		}
	}
}

// Take returns up to limit of the entries that q asks for, oldest first.
func (x *Index) Take(q Query, limit int) ([]Record, error) {
	var records []Record
	for r, err := range x.Select(q) {
		if err != nil {
			return nil, err
		}
		records = append(records, r)
		if len(records) >= limit {
			break
		}
	}
	if !q.Forward {
		slices.Reverse(records)
	}
	return records, nil
}

// First returns the first entry that Select yields, or one whose Entry is nil.
func (x *Index) First(q Query) (Record, error) {
	for r, err := range x.Select(q) {
		return r, err
	}
	return Record{}, nil
}

// At returns the entry seq, or one whose Entry is nil.
func (x *Index) At(seq oplog.Seq) (Record, error) {
	return x.First(Query{After: seq - 1, Before: seq + 1})
}

// Session returns the session id, or the zero Session.
func (x *Index) Session(id oplog.SessionID) Session {
	x.mu.RLock()
	defer x.mu.RUnlock()
	return x.sessions[id]
}

// Onto returns what trunk was before the change id landed.
func (x *Index) Onto(id oplog.ChangeID) object.ID {
	x.mu.RLock()
	defer x.mu.RUnlock()
	return x.pushes[x.changes[id]].Onto
}

// Landings returns the commits of trunk that changed path, oldest first.
func (x *Index) Landings(path oplog.Path) []Landing {
	x.mu.RLock()
	defer x.mu.RUnlock()
	return x.landings[path]
}
