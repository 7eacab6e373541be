// Package gatetest runs a gate in process, for tests and benchmarks that need
// a clock, a disk or a runner of their own, or more load than Git can make.
package gatetest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"testing"
	"time"

	"lonca.dev/lonca/internal/audit"
	"lonca.dev/lonca/internal/base/home"
	"lonca.dev/lonca/internal/client/identity"
	"lonca.dev/lonca/internal/daemon/gate"
	"lonca.dev/lonca/internal/daemon/ledger"
	"lonca.dev/lonca/internal/daemon/provision"
	"lonca.dev/lonca/internal/daemon/repo"
	"lonca.dev/lonca/internal/engine/outline"
	"lonca.dev/lonca/internal/git/object"
	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/internal/wire"
	"lonca.dev/lonca/policy/settings"
)

// Name is that of the repository.
const Name = "shop"

// Gate is a repository in a home of its own.
type Gate struct {
	testing.TB
	*repo.Repo
	Config repo.Config
	key    identity.Key
}

var owner = gate.Caller{Person: "owner"}

// New makes a repository whose trunk holds files, where unobserved changes land
// unasked. Settings are pairs of key and value. Config may be left partly or wholly empty.
func New(tb testing.TB, cfg repo.Config, files map[string]string, pairs ...string) *Gate {
	tb.Helper()
	if cfg.Home == "" {
		cfg.Home = home.Home(tb.TempDir())
	}
	if cfg.Clock == nil {
		cfg.Clock = time.Now
	}
	cfg.Log = slog.New(slog.DiscardHandler)
	cfg.Outlines = outline.NewCache()
	tb.Cleanup(cfg.Outlines.Close)
	g := &Gate{TB: tb, Config: cfg}
	var err error
	g.key, err = identity.Generate(cfg.Home.PersonKey())
	g.Check(err)

	genesis := oplog.Genesis{Name: Name, Branch: "main", Key: g.key.Public}
	genesis.Policy = oplog.PolicyFiles{Settings: settings.Default(), Rules: settings.DefaultRules()}
	genesis.Policy.Settings = g.edit(genesis.Policy.Settings, "observation.unobserved", "allow",
		"sessions.ops_per_minute", "100000000", "verification.untested", "allow")
	_, err = provision.Stage(tb.Context(), cfg, Name, wire.StageParams{Branch: "main"}, nil, nil)
	g.Check(err)
	proof, err := g.key.Prove(tb.Context(), wire.Repo{}, &genesis)
	g.Check(err)
	_, err = provision.Create(cfg, Name, wire.CreateParams{Person: owner.Person, Genesis: genesis, Proof: *proof})
	g.Check(err)
	g.Check(g.Reopen())
	tb.Cleanup(func() { _ = g.Stop() })

	first := g.Person()
	first.Commit(files)
	_, err = first.Push(tb.Context())
	g.Check(err)
	if len(pairs) > 0 {
		g.Set(pairs...)
	}
	return g
}

// Check fails the test if err is set.
func (g *Gate) Check(err error) {
	g.Helper()
	if err != nil {
		g.Fatal(err)
	}
}

// Stop closes the repository, if it is open.
func (g *Gate) Stop() error {
	if g.Repo == nil {
		return nil
	}
	err := g.Close()
	g.Repo = nil
	return err
}

// Reopen starts the repository from the disk, whatever state it was in.
func (g *Gate) Reopen() (err error) {
	_ = g.Stop() // a stopped repository may say so again
	g.Repo, err = repo.Open(g.Config, Name)
	return err
}

func (g *Gate) edit(text string, pairs ...string) string {
	for i := 0; i < len(pairs); i += 2 {
		var err error
		text, err = settings.Set(text, pairs[i], pairs[i+1])
		g.Check(err)
	}
	return text
}

// Set changes settings, given as pairs of key and value.
func (g *Gate) Set(pairs ...string) {
	g.Helper()
	p, err := g.Queries.Policy()
	g.Check(err)
	p.Settings = g.edit(p.Settings, pairs...)
	g.Check(g.Sign(&oplog.SetPolicy{Replaces: p.Commit, Policy: p.PolicyFiles}))
}

// Sign submits op as the repository's person.
func (g *Gate) Sign(op oplog.Op) error { return g.submit(owner, op) }

func (g *Gate) prove(c gate.Caller, op oplog.Op) (*oplog.Proof, error) {
	if c.Person == "" {
		return nil, nil
	}
	repo, err := g.Describe(c)
	if err != nil {
		return nil, err
	}
	return g.key.Prove(context.Background(), repo, op)
}

func (g *Gate) submit(c gate.Caller, op oplog.Op, payloads ...oplog.Payload) error {
	encoded, err := json.Marshal(op)
	if err != nil {
		return err
	}
	proof, err := g.prove(c, op)
	if err == nil {
		_, err = g.Submit(c, wire.Operation{Kind: op.Kind(), Op: encoded, Proof: proof, Payloads: payloads})
	}
	return err
}

// Trunk returns trunk's commit.
func (g *Gate) Trunk() object.ID {
	g.Helper()
	repo, err := g.Describe(owner)
	g.Check(err)
	return repo.Trunk
}

// ReadFile returns a file of a tree, or "" if it has none.
func ReadFile(objects object.Reader, tree object.ID, path string) string {
	node, _ := object.NewIndex(objects, tree).File(path) // what cannot be read is not there
	data, _ := object.Read(objects, object.TypeBlob, node.ID)
	return string(data)
}

// File returns a file on trunk, or "" if there is none.
func (g *Gate) File(path string) string {
	g.Helper()
	tree, err := object.TreeOf(g.Store, g.Trunk())
	g.Check(err)
	return ReadFile(g.Store, tree, path)
}

// Audit fails the test unless the store passes the audit and git fsck --strict.
func (g *Gate) Audit() audit.Report {
	g.Helper()
	g.Check(g.Ledger.Publish())
	g.Check(g.fsck())
	repo, err := audit.Open(g.Context(), g.Config.Home.Store(Name))
	g.Check(err)
	defer repo.Close()
	repo.Options.Outliner = g.Config.Outlines
	report, err := repo.Verify(g.Context())
	g.Check(err)
	if len(report.Findings) > 0 {
		g.Fatal(report.Findings)
	}
	return report
}

// Entries returns the log so far, oldest first.
func (g *Gate) Entries() (entries []*oplog.Entry) {
	g.Helper()
	_, err := g.Ledger.Replay(g.Context(), func(s ledger.Step) { entries = append(entries, s.Entry) })
	g.Check(err)
	return entries
}

// fsck tries again if a ref moved or packs were joined meanwhile: Git lists the objects first, and would miss some.
func (g *Gate) fsck() error {
	git := g.Store.Git()
	layout := func() string {
		refs, err := git.Run(g.Context(), "for-each-ref")
		packs, globErr := filepath.Glob(filepath.Join(g.Store.Dir(), "objects", "pack", "*"))
		g.Check(errors.Join(err, globErr))
		return fmt.Sprint(refs, packs)
	}
	for {
		before := layout()
		if _, err := git.Run(g.Context(), "fsck", "--strict", "--no-dangling"); err == nil || layout() == before {
			return err
		}
	}
}
