package vault

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/internal/store/journal"
)

// segment is a file that holds one batch of payloads. Its name is the
// positions of their first and last entries.
type segment struct {
	path        string
	first, last oplog.Seq
	boxes       map[oplog.Private][]byte
}

const segmentName = "%012d-%012d"

// Settle returns once payloads from the journal, in its order, are on disk without it.
func (v *Vault) Settle(sealed []journal.Sealed) error {
	v.mu.Lock()
	sealed = slices.DeleteFunc(sealed, func(s journal.Sealed) bool { return v.held[s.Private] == nil })
	v.mu.Unlock()
	if len(sealed) == 0 {
		return nil
	}
	name := fmt.Sprintf(segmentName, sealed[0].Seq, sealed[len(sealed)-1].Seq)
	if err := v.disk.Save(filepath.Join(v.store, Dir, name), (&journal.Batch{Sealed: sealed}).Append(nil)); err != nil {
		return fmt.Errorf("write private data: %w", err)
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	for _, s := range sealed {
		delete(v.held, s.Private)
	}
	return nil
}

// Erase deletes from the segments the payloads that match. Those still in the
// journal must be settled first.
func (v *Vault) Erase(match func(oplog.Private) bool) error {
	v.segmentMu.Lock()
	defer v.segmentMu.Unlock()
	v.latest = segment{}
	segments, err := v.segments()
	if err != nil {
		return err
	}
	for _, s := range segments {
		batch, err := s.read()
		if err != nil {
			return err
		}
		before := len(batch.Sealed)
		batch.Sealed = slices.DeleteFunc(batch.Sealed, func(s journal.Sealed) bool { return match(s.Private) })
		if len(batch.Sealed) < before {
			if err := v.disk.Save(s.path, batch.Append(nil)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (v *Vault) readSettled(ref oplog.Private) ([]byte, error) {
	const keepBytes = 16 << 20
	v.segmentMu.Lock()
	defer v.segmentMu.Unlock()
	if box, ok := v.latest.boxes[ref]; ok {
		return box, nil
	} else if v.latest.spans(ref.Seq) {
		return nil, ErrGone
	}
	segments, err := v.segments()
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(segments, func(s segment) bool { return s.spans(ref.Seq) })
	if i < 0 {
		return nil, ErrGone
	}
	s := segments[i]
	batch, err := s.read()
	if err != nil {
		return nil, err
	}
	size := 0
	s.boxes = make(map[oplog.Private][]byte, len(batch.Sealed))
	for _, sealed := range batch.Sealed {
		s.boxes[sealed.Private] = sealed.Box
		size += len(sealed.Box)
	}
	if size <= keepBytes {
		v.latest = s
	}
	if box, ok := s.boxes[ref]; ok {
		return box, nil
	}
	return nil, ErrGone
}

func (v *Vault) segments() ([]segment, error) {
	dir := filepath.Join(v.store, Dir)
	entries, err := os.ReadDir(dir)
	var segments []segment
	for _, e := range entries {
		s := segment{path: filepath.Join(dir, e.Name())}
		if _, err := fmt.Sscanf(e.Name(), segmentName, &s.first, &s.last); err == nil {
			segments = append(segments, s)
		}
	}
	return segments, err
}

func (s segment) spans(seq oplog.Seq) bool { return s.path != "" && s.first <= seq && seq <= s.last }

func (s segment) read() (*journal.Batch, error) {
	data, err := os.ReadFile(s.path)
	if err != nil {
		return nil, err
	}
	batch, err := journal.ParseBatch(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", s.path, err)
	}
	return batch, nil
}
