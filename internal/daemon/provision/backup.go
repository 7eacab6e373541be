package provision

import (
	"context"
	"io"
	"maps"
	"os"
	"path/filepath"

	"lonca.dev/lonca/internal/daemon/gate"
	"lonca.dev/lonca/internal/daemon/ledger"
	"lonca.dev/lonca/internal/git/gitcmd"
	"lonca.dev/lonca/internal/git/gitdir"
	"lonca.dev/lonca/internal/git/gitremote"
	"lonca.dev/lonca/internal/git/object"
	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/internal/store/backup"
	"lonca.dev/lonca/internal/store/vault"
	"lonca.dev/lonca/internal/wire"
)

// Backup logs that a person takes a backup, and writes one that holds that
// entry and all before it. Work goes on meanwhile.
func Backup(ctx context.Context, g *gate.Gate, c gate.Caller, proof *oplog.Proof, to io.Writer) (wire.Receipt, error) {
	receipt, err := g.Record(c, ledger.Request{By: c.Actor(proof), Op: &oplog.Backup{}})
	if err != nil {
		return wire.Receipt{}, err
	}
	// The refs are read first, so the checkpoint settles the private data of every entry that they hold.
	refs := g.Store.Refs()
	if err := g.Ledger.Checkpoint(ctx); err != nil {
		return wire.Receipt{}, err
	}
	key, err := g.Keys.VaultKey()
	if err != nil {
		return wire.Receipt{}, err
	}
	w := backup.NewWriter(to)
	if err := bundle(ctx, g, c, w, refs); err != nil {
		return wire.Receipt{}, err
	}
	segments := os.DirFS(filepath.Join(g.Store.Dir(), vault.Dir))
	if err := w.Add(backup.VaultKey, key[:]); err != nil {
		return receipt, err
	}
	if err := w.Segments(segments); err != nil {
		return receipt, err
	}
	return receipt, w.Close()
}

// bundle writes the given refs, which stay put while the store's move, and the imported tags.
func bundle(ctx context.Context, g *gate.Gate, c gate.Caller, w backup.Writer, governed gitdir.Refs) error {
	repo, err := g.Describe(c)
	if err != nil {
		return err
	}
	refs, err := landedTags(ctx, g.Store.Git(), governed["refs/heads/"+repo.Branch])
	if err != nil {
		return err
	}
	maps.Copy(refs, governed)
	dir, err := gitremote.TempDir(g.Home.Mirrors(g.Name))
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	annex, err := g.Store.Annex(dir, repo.Branch, refs)
	if err != nil {
		return err
	}
	return w.Bundle(ctx, backup.History, annex.Git)
}

// landedTags returns the tags in trunk's history.
func landedTags(ctx context.Context, git gitcmd.Git, trunk object.ID) (gitdir.Refs, error) {
	if trunk.IsZero() {
		return gitdir.Refs{}, nil
	}
	listed, err := git.Run(ctx, "for-each-ref", "--merged", trunk.String(),
		"--format=%(objectname) %(refname)", "refs/tags")
	return gitdir.ParseRefs(listed), err
}
