// Package setup makes repositories and sessions, on a person's behalf.
package setup

import (
	"cmp"
	"context"
	"errors"
	"os"
	"time"

	"lonca.dev/lonca/internal/base/fault"
	"lonca.dev/lonca/internal/client"
	"lonca.dev/lonca/internal/client/identity"
	"lonca.dev/lonca/internal/client/roster"
	"lonca.dev/lonca/internal/client/workspace"
	"lonca.dev/lonca/internal/git/object"
	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/internal/wire"
	"lonca.dev/lonca/policy/settings"
)

// RepoOptions is a repository to make. Only Policy is needed.
type RepoOptions struct {
	// Import is a directory or URL.
	Import string
	Branch string
	// Person is the name to enrol the caller under, and Key their key.
	Person string
	Key    identity.Key
	// SkipChecks leaves the project's checks untried and off.
	SkipChecks bool
	// SkipDownload tries them with the dependencies that the source's working tree has installed.
	SkipDownload bool
	// Policy is the first one, before any check is turned on.
	Policy oplog.PolicyFiles
}

// Repo is a repository that has been made.
type Repo struct {
	Name    string       `json:"name"`
	Store   string       `json:"store"`
	Genesis oplog.Digest `json:"genesis"`
	Branch  string       `json:"branch"`
	Trunk   object.ID    `json:"trunk,omitzero"`
	Person  string       `json:"person"`
	Key     identity.Key `json:"key"`
	// Checkout is the working tree that it was imported from, where commands mean it without being told.
	Checkout string `json:"checkout,omitempty"`
	// Checks are the names of those that are on.
	Checks []string `json:"checks"`
	wire.Staged
	// Verification is the settings as they have become.
	Verification settings.Verification `json:"-"`
}

// Init makes the repository that c names, and enrols the caller in it.
func Init(ctx context.Context, c *client.Client, o RepoOptions) (Repo, error) {
	repo := Repo{Name: c.Repo, Store: c.Home.Store(c.Repo), Person: cmp.Or(o.Person, userName()), Key: o.Key}
	if err := errors.Join(oplog.CheckName("repository", repo.Name),
		oplog.CheckName("person", repo.Person)); err != nil {
		return Repo{}, fault.Refusef("%w", err)
	}
	var err error
	if repo.Key.Public == "" {
		if repo.Key, err = findOrMakeKey(ctx, c); err != nil {
			return Repo{}, err
		}
	}
	from, err := prepareSource(ctx, c, o)
	if err != nil {
		return Repo{}, err
	}
	defer from.close()
	stage := from.stage
	if repo.Staged, err = from.send(ctx, c); err != nil {
		return Repo{}, err
	}
	genesis := oplog.Genesis{
		Name:    repo.Name,
		Branch:  stage.Branch,
		Import:  stage.Import,
		Key:     repo.Key.Public,
		Vouched: repo.Key.Vouched,
	}
	genesis.Policy.Rules = o.Policy.Rules
	if genesis.Policy.Settings, err = repo.turnOnChecks(stage.Settings); err != nil {
		return Repo{}, err
	}
	proof, err := repo.Key.Prove(ctx, wire.Repo{}, &genesis)
	if err != nil {
		return Repo{}, err
	}
	receipt, err := client.Call(ctx, c, wire.Create,
		wire.CreateParams{Person: repo.Person, Genesis: genesis, Proof: *proof})
	if err != nil {
		return Repo{}, err
	}
	repo.Genesis = receipt.Head.Hash
	repo.Branch = stage.Branch
	repo.Trunk = stage.Import
	if stage.Checkout != "" {
		if w, _ := workspace.Find(stage.Checkout); w != nil && roster.For(c).SetCheckout(w.GitDir) == nil {
			repo.Checkout = w.Root // otherwise commands there need --repo, as they do elsewhere
		}
	}
	return repo, nil
}

// prepareSource returns what the repository starts from, which is nothing without an import.
func prepareSource(ctx context.Context, c *client.Client, o RepoOptions) (from *source, err error) {
	given := o.Policy.Settings
	if o.Import == "" {
		return &source{stage: wire.StageParams{Branch: cmp.Or(o.Branch, "main"), Settings: given}}, nil
	}
	if from, err = openSource(ctx, o.Import, o.Branch, c.Progress); err != nil {
		return nil, err
	}
	from.stage.Branch = cmp.Or(from.stage.Branch, "main")
	from.stage.Try = !o.SkipChecks
	from.stage.SkipDownload = o.SkipDownload
	from.stage.Settings = given
	if o.SkipDownload {
		from.stage.Settings, err = withLinks(given, dependencyLinks(from.stage.Checkout))
	}
	if err != nil {
		from.close()
	}
	return from, err
}

// send stages the repository, with the history to import if there is one.
func (s *source) send(ctx context.Context, c *client.Client) (wire.Staged, error) {
	var events client.Events
	var packErr error
	if !s.stage.Import.IsZero() {
		events.Sent = func(conn *wire.Conn) {
			const longEnough = 2 * time.Second
			defer time.AfterFunc(longEnough, func() { c.Progress("importing the history") }).Stop()
			packErr = s.writePack(ctx, conn)
			_ = conn.CloseWrite() // a daemon that has hung up says why
		}
	}
	staged, err := client.Stream(ctx, c, wire.Stage, s.stage, &events)
	if fault.HasCode(err, wire.CodeBadPack) {
		err = errors.Join(err, packErr)
	}
	return staged, err
}

func findOrMakeKey(ctx context.Context, c *client.Client) (identity.Key, error) {
	keys, err := identity.Candidates(ctx, c.Home)
	if err != nil {
		return identity.Key{}, err
	}
	if len(keys) > 0 {
		return keys[0], nil
	}
	if _, err := os.Lstat(c.Home.PersonKey()); err == nil {
		return identity.Load(c.Home.PersonKey()) // it says what is wrong, and the key is not replaced
	}
	return identity.Generate(c.Home.PersonKey())
}

func userName() string {
	if name := cmp.Or(os.Getenv("USER"), os.Getenv("LOGNAME")); oplog.CheckName("person", name) == nil {
		return name
	}
	return "owner"
}
