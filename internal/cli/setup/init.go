// Package setup makes repositories and sessions, on a person's behalf.
package setup

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"time"

	"lonca.dev/lonca/internal/base/fault"
	"lonca.dev/lonca/internal/checks/toolchain"
	"lonca.dev/lonca/internal/client"
	"lonca.dev/lonca/internal/client/identity"
	"lonca.dev/lonca/internal/git/object"
	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/internal/wire"
	"lonca.dev/lonca/policy/settings"
)

// RepoOptions is a repository to make. Every field may be left out.
type RepoOptions struct {
	// Import is a directory or URL.
	Import string
	Branch string
	// Person is the name to enrol the caller under, and Key their key.
	Person string
	Key    identity.Key
	// SkipChecks leaves the project's checks untried and off.
	SkipChecks bool
	// SkipDownload tries them with the dependencies that are installed.
	SkipDownload bool
	// Policy takes the place of the default.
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
	// Checks are the names of those that are on.
	Checks []string `json:"checks"`
	wire.Staged
	Dependencies Dependencies `json:"dependencies,omitzero"`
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
	repo.Dependencies = from.dependencies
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
	genesis.Policy.Rules = cmp.Or(o.Policy.Rules, settings.DefaultRules())
	if genesis.Policy.Settings, err = repo.turnOnChecks(cmp.Or(o.Policy.Settings, settings.Default()),
		stage.Links); err != nil {
		return Repo{}, err
	}
	proof, err := client.Prove(ctx, repo.Key, wire.Repo{}, &genesis)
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
	from.downloaded = ""
	return repo, nil
}

// prepareSource returns what the repository starts from, which is nothing without an import.
func prepareSource(ctx context.Context, c *client.Client, o RepoOptions) (from *source, err error) {
	if o.Import == "" {
		return &source{stage: wire.StageParams{Branch: cmp.Or(o.Branch, "main")}}, nil
	}
	if from, err = openSource(ctx, o.Import, o.Branch, c.Progress); err != nil {
		return nil, err
	}
	from.stage.Branch = cmp.Or(from.stage.Branch, "main")
	from.stage.Try = !o.SkipChecks
	// A name that is taken is about to be refused.
	if _, free := os.Stat(c.Home.Store(c.Repo)); free != nil && !o.SkipChecks {
		if err := from.provide(ctx, dependenciesOf(c.Home, c.Repo), !o.SkipDownload, c.Progress); err != nil {
			from.close()
			return nil, err
		}
	}
	return from, nil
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

// turnOnChecks returns the settings with the checks that passed their trial.
// What the person has set stays, and the trial of a command that it replaces is dropped.
func (r *Repo) turnOnChecks(text string, links []string) (string, error) {
	given, err := settings.Parse(text)
	if err != nil {
		return "", err
	}
	r.Checks = given.Verification.Names()
	r.Trials = slices.DeleteFunc(r.Trials, func(t wire.Trial) bool { return slices.Contains(r.Checks, t.Name) })
	for _, trial := range r.Trials {
		if trial.Passed && err == nil {
			r.Checks = append(r.Checks, trial.Name)
			text, err = settings.Set(text, "verification."+trial.Name, settings.Literal(trial.Command))
		}
	}
	all := given.Verification.Links
	for i, dir := range toolchain.Linked(links) {
		if !slices.Contains(toolchain.Linked(all), dir) {
			all = append(all, links[i])
		}
	}
	if len(links) > 0 && err == nil {
		text, err = settings.Set(text, "verification.links", settings.Literal(all))
	}
	return text, err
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
