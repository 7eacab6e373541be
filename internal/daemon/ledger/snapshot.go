package ledger

import (
	"bytes"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"sync"

	"lonca.dev/lonca/policy"
)

// snapshotFile is only a cache of the log: deleting it costs one slow start.
// Its first line ties it to one build of the daemon, so it needs no format of its own.
const snapshotFile = "lonca/snapshot"

var build = sync.OnceValue(func() string {
	if path, err := os.Executable(); err == nil {
		if info, err := os.Stat(path); err == nil {
			return fmt.Sprint(info.Size(), " ", info.ModTime().UnixNano())
		}
	}
	return fmt.Sprint("process ", os.Getpid())
})

func snapshotHeader(body []byte) string {
	return fmt.Sprintf("%s %08x", build(), crc32.ChecksumIEEE(body))
}

func (l *Ledger) encodeSnapshot() []byte {
	body, err := json.Marshal(l.state)
	if err != nil {
		l.cfg.Log.Error("encode snapshot", "err", err)
	}
	return body
}

func (l *Ledger) saveSnapshot(body []byte) error {
	return l.cfg.Disk.Replace(filepath.Join(l.cfg.Dir, snapshotFile),
		append([]byte(snapshotHeader(body)+"\n"), body...))
}

// readSnapshot returns nil unless there is a whole snapshot from this build.
func (l *Ledger) readSnapshot() *policy.State {
	data, err := os.ReadFile(filepath.Join(l.cfg.Dir, snapshotFile))
	header, body, _ := bytes.Cut(data, []byte("\n"))
	state := policy.NewState()
	if err != nil || l.open.previous.IsZero() || string(header) != snapshotHeader(body) ||
		json.Unmarshal(body, state) != nil {
		return nil
	}
	return state
}
