package audit

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"lonca.dev/lonca/internal/base/disk"
	"lonca.dev/lonca/internal/git/gitremote"
	"lonca.dev/lonca/internal/oplog"
)

// Seen is the log that an earlier audit found in some place.
type Seen struct {
	Genesis oplog.Digest `json:"genesis"`
	Head    oplog.Head   `json:"head"`
	// Time is that of its last entry.
	Time time.Time `json:"time"`
}

// Memory is the file that keeps what was last Seen in one place.
type Memory string

// Memory returns the copy's file in dir. A clone shares its remote's, since that is what is audited.
func (c *Copy) Memory(ctx context.Context, dir string) Memory {
	place := placeOf(c.target)
	if c.clone != nil && c.clone.remote != "" {
		url, err := c.clone.git.Run(ctx, "remote", "get-url", "--", c.clone.remote)
		// A lonca:: remote is another place in each home, and a relative path in each clone.
		if err == nil && !strings.HasPrefix(url, "lonca::") && !strings.HasPrefix(url, ".") {
			place = placeOf(url)
		}
	}
	return Memory(filepath.Join(dir, fmt.Sprintf("%x.json", sha256.Sum256([]byte(place)))))
}

// placeOf gives one name to the ways of writing a directory or a URL, whoever logs in and by whichever protocol.
func placeOf(target string) string {
	place, err := gitremote.Remote{URL: target}.Place()
	if err != nil {
		return target
	}
	if place.Transport == gitremote.File {
		path, _ := filepath.Abs(place.Path) // it has just been opened
		if resolved, err := filepath.EvalSymlinks(path); err == nil {
			return resolved
		}
		return path
	}
	return strings.ToLower(place.KnownAs()) + ":" + strings.TrimSuffix(strings.Trim(place.Path, "/"), ".git")
}

// Recall returns nil if nothing has been seen there.
func (m Memory) Recall() (*Seen, error) {
	data, err := os.ReadFile(string(m))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var seen Seen
	if err == nil {
		err = json.Unmarshal(data, &seen)
	}
	if err == nil && (seen.Genesis.IsZero() || seen.Head.Seq == 0) {
		err = errors.New("it names no log")
	}
	if err != nil {
		return nil, fmt.Errorf("read what the last audit saw, in %s: %w", m, err)
	}
	return &seen, nil
}

// Keep remembers the log of an audit that passed.
func (m Memory) Keep(r Report) error {
	data, err := json.Marshal(Seen{Genesis: r.Genesis, Head: r.Head, Time: r.State.Time.UTC()})
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(string(m)), 0o700); err != nil {
		return err
	}
	return disk.Disk{}.Save(string(m), data)
}
