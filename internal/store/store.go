// Package store keeps one repository on disk: an ordinary bare Git directory,
// a journal in front of it, and a vault for what is private.
//
// A commit is durable once one write to the journal is synced. Its objects
// and refs then go to the Git directory unsynced, since the journal can
// restore them. A checkpoint later packs and syncs them and drops the journal.
package store

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"sync"

	"lonca.dev/lonca/internal/base/disk"
	"lonca.dev/lonca/internal/git/gitcmd"
	"lonca.dev/lonca/internal/git/gitdir"
	"lonca.dev/lonca/internal/git/object"
	"lonca.dev/lonca/internal/store/journal"
	"lonca.dev/lonca/internal/store/vault"
)

// Store is one repository. Reads are safe at any time. Commit and Rotate must
// be called by one goroutine at a time, and so must Checkpoint.
type Store struct {
	*gitdir.Objects
	Vault *vault.Vault

	dir     string
	disk    disk.Disk
	temps   *disk.TempPool
	journal *journal.Writer
	spare   spare
	// Imported returns the tags that the log knows nothing of, since they came with the history. It reads them once.
	Imported func() (gitdir.Refs, error)

	repacking sync.Mutex

	mu     sync.Mutex
	refs   gitdir.Refs
	strays []Stray
}

const gitConfig = `[core]
	repositoryformatversion = 0
	bare = true
	fsync = committed,pack-metadata
[gc]
	auto = 0
[receive]
	autogc = false
[repack]
	updateServerInfo = false
	writeBitmaps = false
[transfer]
	hideRefs = ` + strayRefs + `
[uploadpack]
	allowFilter = true
	allowAnySHA1InWant = true
`

// Create makes an empty Git directory whose HEAD names branch.
func Create(dir, branch string) error {
	for _, sub := range []string{"objects/pack", "refs/heads", "refs/tags", journal.Dir, vault.Dir} {
		if err := os.MkdirAll(filepath.Join(dir, sub), 0o700); err != nil {
			return err
		}
	}
	// Each of these would otherwise be made in the middle of one of the first pushes.
	for first := range 256 {
		if err := os.MkdirAll(filepath.Join(dir, "objects", fmt.Sprintf("%02x", first)), 0o700); err != nil {
			return err
		}
	}
	var d disk.Disk
	if err := d.Save(filepath.Join(dir, "config"), []byte(gitConfig+hooksConfig)); err != nil {
		return err
	}
	return d.Save(filepath.Join(dir, "HEAD"), []byte("ref: refs/heads/"+branch+"\n"))
}

// Open opens the store at dir and finishes whatever a crash interrupted. It
// returns the log lines in the journal, some of which no block may hold yet.
func Open(dir string, key vault.Key, d disk.Disk) (*Store, []journal.Line, error) {
	if err := writeHooks(dir); err != nil {
		return nil, nil, fmt.Errorf("write hooks: %w", err)
	}
	v, err := vault.Open(dir, key, d)
	if err != nil {
		return nil, nil, err
	}
	s := &Store{
		Objects: gitdir.OpenObjects(dir),
		Vault:   v,
		dir:     dir,
		disk:    d,
		temps:   d.TempPool(filepath.Join(dir, "lonca")),
	}
	s.Imported = sync.OnceValues(s.readImported)
	lines, err := s.recover()
	if err == nil {
		s.journal, err = journal.NewWriter(dir, d)
	}
	if err != nil {
		return nil, nil, errors.Join(fmt.Errorf("recover %s: %w", dir, err), s.temps.Close(), s.Objects.Close())
	}
	return s, lines, nil
}

func (s *Store) recover() ([]journal.Line, error) {
	var err error
	if s.refs, err = s.readCheckpoint(); err != nil {
		return nil, err
	}
	// After a crash a ref may be anywhere that the journal has had it.
	checkpoint := maps.Clone(s.refs)
	moves := make(map[Stray]bool)
	var lines []journal.Line
	for batch, err := range journal.Read(s.dir) {
		if err != nil {
			return nil, err
		}
		if err := s.restoreObjects(batch.Objects); err != nil {
			return nil, err
		}
		s.Vault.Hold(batch.Sealed)
		lines = append(lines, batch.Lines...)
		for name, id := range batch.Refs {
			s.refs[name] = id
			moves[Stray{Ref: name, Found: id}] = true
		}
	}
	// A power cut may also have left the refs' file empty, which Git never does.
	info, err := os.Stat(filepath.Join(s.dir, "packed-refs"))
	emptied := err == nil && info.Size() == 0
	return lines, s.publish(s.refs.Names(), func(found Stray) bool {
		return moves[found] || checkpoint[found.Ref] == found.Found || emptied && found.Found.IsZero()
	})
}

// Dir returns the Git directory.
func (s *Store) Dir() string { return s.dir }

// Git returns stock Git for the store.
func (s *Store) Git() gitcmd.Git { return gitcmd.Sealed(s.dir) }

// Ref returns where the store has put a ref.
func (s *Store) Ref(name string) object.ID {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.refs[name]
}

// Commit returns once batch is synced and visible to Git. After an error the
// batch may or may not be there at the next Open, and the store must be closed.
func (s *Store) Commit(batch *journal.Batch) error {
	if err := s.journal.Append(batch); err != nil {
		return fmt.Errorf("write journal: %w", err)
	}
	s.Vault.Hold(batch.Sealed)
	if err := s.writeObjects(batch.Objects); err != nil {
		return fmt.Errorf("write objects: %w", err)
	}
	if batch.Refs == nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	// Trunk, the log and the policy explain each other, so they are checked together. A tag is checked if it moves.
	before := make(gitdir.Refs)
	for name, id := range s.refs {
		if !isTag(name) {
			before[name] = id
		}
	}
	for name, id := range batch.Refs {
		before[name] = s.refs[name]
		s.refs[name] = id
	}
	return s.publish(before.Names(), func(found Stray) bool { return before[found.Ref] == found.Found })
}

// Repack merges small packs, so that their number stays logarithmic. It removes no object.
func (s *Store) Repack(ctx context.Context) error {
	const fewPacks = 8
	s.repacking.Lock()
	defer s.repacking.Unlock()
	if packs, _ := filepath.Glob(filepath.Join(s.dir, "objects/pack/*.pack")); len(packs) <= fewPacks {
		return nil
	}
	_, err := s.Git().With("GIT_CONFIG_PARAMETERS='pack.threads=1'").Run(ctx, "repack", "-d", "-q", "--geometric=2")
	return err
}

// Close closes the files. What was committed is safe with or without it.
func (s *Store) Close() error {
	s.spare.close()
	return errors.Join(s.journal.Close(), s.temps.Close(), s.Objects.Close())
}
