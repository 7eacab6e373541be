package history

import (
	"bytes"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"iter"
	"os"

	"lonca.dev/lonca/internal/base/version"
	"lonca.dev/lonca/internal/git/object"
)

// cacheFile holds one summary on each line, after a checksum. Nothing is
// synced and no error matters: what cannot be read back is worked out again.
type cacheFile struct {
	path    string
	pending []byte
}

// checksum covers the release too, since another may index other things.
func checksum(body []byte) []byte {
	return fmt.Appendf(nil, "%08x ", crc32.Update(crc32.ChecksumIEEE([]byte(version.Version)), crc32.IEEETable, body))
}

// load yields the summaries up to the first that is damaged or out of place, and cuts the file there.
func (f *cacheFile) load() iter.Seq[summary] {
	return func(yield func(summary) bool) {
		data, _ := os.ReadFile(f.path)
		var previous object.ID
		good := 0
		for line := range bytes.Lines(data) {
			_, body, _ := bytes.Cut(line, []byte(" "))
			var s summary
			if !bytes.HasPrefix(line, checksum(body)) || json.Unmarshal(body, &s) != nil || s.Previous != previous {
				_ = os.Truncate(f.path, int64(good))
				return
			}
			previous, good = s.ID, good+len(line)
			if !yield(s) {
				return
			}
		}
	}
}

func (f *cacheFile) append(s summary) {
	const flushBytes = 1 << 20
	body, _ := json.Marshal(s)
	body = append(body, '\n')
	f.pending = append(append(f.pending, checksum(body)...), body...)
	if len(f.pending) > flushBytes {
		f.flush()
	}
}

func (f *cacheFile) flush() {
	if len(f.pending) == 0 {
		return
	}
	if file, err := os.OpenFile(f.path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600); err == nil {
		_, _ = file.Write(f.pending)
		_ = file.Close()
	}
	f.pending = nil
}

func (f *cacheFile) discard() {
	f.pending = nil
	_ = os.Remove(f.path)
}
