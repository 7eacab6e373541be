// Package provision makes repositories: from nothing, from a project's history or from a backup.
// It also takes backups, and changes the daemon's key.
package provision

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"lonca.dev/lonca/internal/base/fault"
	"lonca.dev/lonca/internal/daemon/gate"
	"lonca.dev/lonca/internal/daemon/ledger"
	"lonca.dev/lonca/internal/daemon/repo"
	"lonca.dev/lonca/internal/git/gitcmd"
	"lonca.dev/lonca/internal/git/gitdir"
	"lonca.dev/lonca/internal/git/object"
	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/internal/store"
	"lonca.dev/lonca/internal/store/keyring"
	"lonca.dev/lonca/internal/wire"
)

// A repository is built in a staging directory and appears by one rename, so
// an init that fails or is interrupted leaves none behind. The caller runs
// one Stage or Create at a time for a name.
func staging(cfg repo.Config, name string) string { return cfg.Home.Path("staging", name+".git") }

func checkFree(cfg repo.Config, name string) error {
	if err := oplog.CheckName("repository", name); err != nil {
		return fault.Refusef("%w", err)
	}
	if _, err := os.Stat(cfg.Home.Store(name)); err == nil {
		return fault.Refusef("there is already a repository %s", name).
			Hintf("choose another name, or see it with lonca status --repo %s", name)
	}
	return nil
}

// Stage prepares a repository from p and, if there is a commit to import, from pack.
func Stage(
	ctx context.Context, cfg repo.Config, name string, p wire.StageParams, pack io.Reader, progress func(string),
) (wire.Staged, error) {
	if err := checkFree(cfg, name); err != nil {
		return wire.Staged{}, err
	}
	if !oplog.ValidBranch(p.Branch) {
		return wire.Staged{}, fault.Refusef("%q cannot be the name of a branch", p.Branch)
	}
	dir := staging(cfg, name)
	if err := os.RemoveAll(dir); err != nil {
		return wire.Staged{}, fmt.Errorf("create store: %w", err)
	}
	if err := store.Create(dir, p.Branch); err != nil {
		return wire.Staged{}, fmt.Errorf("create store: %w", err)
	}
	if p.Import.IsZero() {
		return wire.Staged{}, nil
	}
	if err := importPack(ctx, dir, p, pack); err != nil {
		return wire.Staged{}, errors.Join(fault.Refusef("import history: %w", err).WithCode(wire.CodeBadPack).
			Hintf("check the source with git fsck"), os.RemoveAll(dir))
	}
	if !p.Try {
		return wire.Staged{}, nil
	}
	return tryChecks(ctx, cfg.RunnerFor(name), dir, p, progress)
}

func importPack(ctx context.Context, dir string, p wire.StageParams, pack io.Reader) error {
	git := gitcmd.Sealed(dir)
	if err := git.Pipe(ctx, pack, io.Discard, "index-pack", "--stdin"); err != nil {
		return err
	}
	var tips, updates strings.Builder
	fmt.Fprintf(&tips, "%s^{commit}\n", p.Import)
	for _, tag := range gitdir.Refs(p.Tags).Names() {
		if !oplog.ValidBranch(tag) {
			return fmt.Errorf("%q cannot be the name of a tag", tag)
		}
		fmt.Fprintln(&tips, p.Tags[tag])
		fmt.Fprintf(&updates, "create refs/tags/%s %s\n", tag, p.Tags[tag])
	}
	// Pushes are trusted to be whole where they meet the store, so the store must be.
	if err := git.Pipe(ctx, strings.NewReader(tips.String()), io.Discard, "rev-list", "--objects",
		"--quiet", "--stdin"); err != nil {
		return err
	}
	return git.Pipe(ctx, strings.NewReader(updates.String()), io.Discard, "update-ref", "--stdin")
}

// Create logs the genesis of a staged repository and puts the repository in its place.
func Create(cfg repo.Config, name string, p wire.CreateParams) (wire.Receipt, error) {
	if err := checkFree(cfg, name); err != nil {
		return wire.Receipt{}, err
	}
	dir := staging(cfg, name)
	receipt, err := logGenesis(cfg, name, dir, p)
	if err != nil {
		return wire.Receipt{}, errors.Join(err, os.RemoveAll(dir))
	}
	return gate.ReceiptOf(receipt), install(cfg, dir, name)
}

// install makes a staged directory the store of the repository name, by one rename.
func install(cfg repo.Config, dir, name string) error {
	repos := filepath.Dir(cfg.Home.Store(name))
	if err := os.MkdirAll(repos, 0o700); err != nil {
		return err
	}
	if err := cfg.Disk.SyncDir(dir); err != nil {
		return err
	}
	if err := os.Rename(dir, cfg.Home.Store(name)); err != nil {
		return err
	}
	if err := cfg.Disk.SyncDir(repos); err != nil {
		return err
	}
	return cfg.Disk.SyncDir(string(cfg.Home))
}

func logGenesis(cfg repo.Config, name, dir string, p wire.CreateParams) (_ ledger.Receipt, err error) {
	head, _ := os.ReadFile(filepath.Join(dir, "HEAD")) // nothing staged matches no branch
	if p.Genesis.Name != name || string(head) != "ref: refs/heads/"+p.Genesis.Branch+"\n" {
		return ledger.Receipt{}, fault.Refusef("the genesis is not that of a staged repository").
			Hintf("run lonca init again")
	}
	if err := checkPolicy(p.Genesis.Policy); err != nil {
		return ledger.Receipt{}, err
	}
	keys := keyring.At(cfg.Home.Keys(name))
	if p.Genesis.DaemonKey, err = keys.NewSigningKey(); err != nil {
		return ledger.Receipt{}, err
	}
	if _, err := keys.EnsureVaultKey(); err != nil {
		return ledger.Receipt{}, err
	}
	ledgerConfig, err := cfg.Ledger(name, dir)
	if err != nil {
		return ledger.Receipt{}, err
	}
	l, err := ledger.Open(ledgerConfig)
	if err != nil {
		return ledger.Receipt{}, err
	}
	defer func() { err = errors.Join(err, l.Close()) }()
	if _, err := object.TreeOf(l.Store, p.Genesis.Import); err != nil {
		return ledger.Receipt{}, fault.Refusef("read the imported commit: %w", err)
	}
	return l.Submit(ledger.Request{By: oplog.Actor{Person: p.Person, Proof: &p.Proof}, Op: &p.Genesis})
}
