package provision

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"lonca.dev/lonca/internal/audit"
	"lonca.dev/lonca/internal/base/fault"
	"lonca.dev/lonca/internal/daemon/gate"
	"lonca.dev/lonca/internal/daemon/ledger"
	"lonca.dev/lonca/internal/daemon/repo"
	"lonca.dev/lonca/internal/git/gitcmd"
	"lonca.dev/lonca/internal/git/gitdir"
	"lonca.dev/lonca/internal/git/object"
	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/internal/store"
	"lonca.dev/lonca/internal/store/backup"
	"lonca.dev/lonca/internal/store/keyring"
	"lonca.dev/lonca/internal/store/vault"
	"lonca.dev/lonca/internal/wire"
	"lonca.dev/lonca/policy"
)

// Restoring is the name that a repository is staged under until its log has
// told its own. No repository can have it. The caller runs one StageRestore or Restore at a time.
const Restoring = ".restore"

// StageRestore audits a backup and prepares a store from it, for a signer who has one of keys.
func StageRestore(
	ctx context.Context, cfg repo.Config, keys []string, from io.Reader,
) (_ wire.StagedRestore, err error) {
	dir := staging(cfg, Restoring)
	if err := os.RemoveAll(dir); err != nil {
		return wire.StagedRestore{}, fmt.Errorf("create store: %w", err)
	}
	if err := store.Create(dir, "main"); err != nil {
		return wire.StagedRestore{}, fmt.Errorf("create store: %w", err)
	}
	spooled := filepath.Join(dir, "backup.zip")
	defer func() {
		err = errors.Join(err, os.RemoveAll(spooled))
		if err != nil {
			_ = os.RemoveAll(dir) // the next restore tries again
		}
	}()
	if err := writeFile(spooled, func(w io.Writer) error { _, err := io.Copy(w, from); return err }); err != nil {
		return wire.StagedRestore{}, err
	}
	archive, err := backup.Open(spooled)
	if err != nil {
		return wire.StagedRestore{}, fault.Refusef("%w", err).WithCode(wire.CodeBadPack)
	}
	defer archive.Close()
	s, err := restoreHistory(ctx, cfg, dir, archive)
	if err != nil {
		return wire.StagedRestore{}, err
	}
	staged, err := describeRestore(cfg, s, keys)
	if err != nil {
		return wire.StagedRestore{}, err
	}
	ring := keyring.At(cfg.Home.Keys(s.Name))
	if staged.Private, err = restorePrivate(ctx, cfg, dir, archive, ring, s.Head.Seq); err != nil {
		return wire.StagedRestore{}, fmt.Errorf("restore private data: %w", err)
	}
	staged.DaemonKey, err = ring.NewSigningKey()
	return staged, err
}

func writeFile(path string, write func(io.Writer) error) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(write(f), f.Close())
}

// unbundle takes in the objects of one of a backup's bundles, and returns its refs. An absent one has none.
func unbundle(ctx context.Context, dir string, archive fs.FS, name string) (gitdir.Refs, error) {
	if !backup.Has(archive, name) {
		return gitdir.Refs{}, nil
	}
	path := filepath.Join(dir, name)
	defer os.Remove(path)
	if err := writeFile(path, func(w io.Writer) error { return backup.Copy(w, archive, name) }); err != nil {
		return nil, err
	}
	listed, err := gitcmd.Sealed(dir).Run(ctx, "bundle", "unbundle", path)
	return gitdir.ParseRefs(listed), err
}

// logAt is an audit.Repository that has only a log.
type logAt struct {
	object.Reader
	tip object.ID
}

func (l logAt) Ref(string) (object.ID, error) { return l.tip, nil }

// restoreHistory leaves in dir what the log explains and no more, and returns the log's state.
func restoreHistory(ctx context.Context, cfg repo.Config, dir string, archive fs.FS) (*policy.State, error) {
	saved, err := unbundle(ctx, dir, archive, backup.History)
	if err != nil {
		return nil, err
	}
	mirrored, err := unbundle(ctx, dir, archive, backup.Mirror)
	if err != nil {
		return nil, err
	}
	options := audit.Options{Outliner: cfg.Outlines, LogOnly: true}
	tip := saved[oplog.Ref]
	if len(mirrored) > 0 {
		if !tip.IsZero() {
			options.Blocks = []object.ID{tip}
		}
		tip = mirrored[oplog.Ref]
	}
	objects := gitdir.OpenObjects(dir)
	defer objects.Close()
	report, err := audit.Verify(logAt{objects, tip}, options)
	if err != nil {
		return nil, err
	}
	if !report.Passed() {
		return nil, fault.Refusef("the copy fails its audit: %s", report.Findings[0]).
			Hintf("restore from another; a mirror that is given with a backup must hold all of the backup's log")
	}
	// Only a backup is trusted for the tags that were imported, of which the log says nothing.
	maps.DeleteFunc(saved, func(name string, _ object.ID) bool {
		tag, ok := strings.CutPrefix(name, oplog.TagPrefix)
		return !ok || !oplog.ValidBranch(tag)
	})
	governed := gitdir.Refs(report.State.Refs())
	governed[oplog.Ref] = tip
	if err := store.Create(dir, report.State.Trunk().Name); err != nil {
		return nil, err
	}
	if err := store.Adopt(dir, governed, saved, cfg.Disk); err != nil {
		return nil, err
	}
	// This drops what a mirror had besides, and fails if anything is missing.
	if _, err := gitcmd.Sealed(dir).Run(ctx, "repack", "-a", "-d", "-q"); err != nil {
		return nil, err
	}
	return report.State, cfg.Disk.SyncDir(filepath.Join(dir, "objects", "pack"))
}

func describeRestore(cfg repo.Config, s *policy.State, keys []string) (wire.StagedRestore, error) {
	if _, err := os.Stat(cfg.Home.Store(s.Name)); err == nil {
		return wire.StagedRestore{}, fault.Refusef("there is already a repository %s, and a restore replaces none",
			s.Name).
			Hintf("run lonca daemon stop and move %s away, or set LONCA_HOME to another directory",
				cfg.Home.Store(s.Name))
	}
	signer := s.RecoveryAt(max(oplog.TimeOf(cfg.Clock()), s.Time))
	if i := slices.IndexFunc(keys, func(key string) bool { return s.PersonWithKey(key) != nil }); i >= 0 {
		signer = s.PersonWithKey(keys[i])
	} else if signer == nil || !slices.Contains(keys, signer.Key) {
		return wire.StagedRestore{}, fault.Refusef(
			"none of your keys is enrolled in %s, and a new daemon key needs a signature", s.Name).
			Hintf("set LONCA_KEY to the key you enrolled, or give --recovery with the recovery key's file")
	}
	staged := wire.StagedRestore{
		Last:     s.Head,
		Import:   s.Import,
		Time:     s.Time.UTC(),
		Upstream: s.Trunk().Upstream.Land,
		Greeting: wire.Greeting{Key: signer.Key, Repo: wire.Repo{
			Name:    s.Name,
			Genesis: s.Genesis,
			Head:    s.Anchors.Latest(),
			Branch:  s.Trunk().Name,
			Trunk:   s.Trunk().Tip,
			Person:  signer.Name,
		}},
	}
	for _, m := range s.Mirrors {
		staged.Mirrors = append(staged.Mirrors, m.Name)
	}
	return staged, nil
}

// restorePrivate puts a backup's private data, up to the entry last, under
// this home's key. It reports whether there was any.
func restorePrivate(
	ctx context.Context, cfg repo.Config, dir string, archive fs.FS, ring *keyring.Keyring, last oplog.Seq,
) (bool, error) {
	key, err := ring.EnsureVaultKey()
	if err != nil || !backup.Has(archive, backup.VaultKey) {
		return false, err
	}
	oldKey, err := fs.ReadFile(archive, backup.VaultKey)
	if err != nil || len(oldKey) != len(key) {
		return false, errors.Join(errors.New("the backup's key cannot be read"), err)
	}
	v, err := vault.Open(dir, key, cfg.Disk)
	if err != nil {
		return false, err
	}
	defer v.Close()
	unpacked := filepath.Join(dir, backup.Private)
	defer os.RemoveAll(unpacked)
	if err := os.MkdirAll(filepath.Join(unpacked, vault.Dir), 0o700); err != nil {
		return false, err
	}
	names, _ := fs.Glob(archive, backup.Private+"/*") // the pattern is well formed
	for _, name := range names {
		copyOut := func(w io.Writer) error { return backup.Copy(w, archive, name) }
		if err := writeFile(filepath.Join(unpacked, vault.Dir, path.Base(name)), copyOut); err != nil {
			return false, err
		}
	}
	return true, v.Import(ctx, unpacked, vault.Key(oldKey), last)
}

// Restore logs the new key of the staged repository name, and puts the repository in its place.
func Restore(cfg repo.Config, name string, p wire.DaemonKeyParams) (wire.Receipt, error) {
	if err := checkFree(cfg, name); err != nil {
		return wire.Receipt{}, err
	}
	dir := staging(cfg, Restoring)
	defer os.RemoveAll(dir)
	ledgerConfig, err := cfg.Ledger(name, dir)
	if err != nil {
		return wire.Receipt{}, err
	}
	receipt, err := ledger.Recover(ledgerConfig, oplog.Actor{Person: p.Person, Proof: p.Proof},
		&oplog.RecoverDaemonKey{Key: p.Key})
	if err != nil {
		return wire.Receipt{}, err
	}
	return gate.ReceiptOf(receipt), install(cfg, dir, name)
}
