package cli

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"lonca.dev/lonca/internal/base/disk"
	"lonca.dev/lonca/internal/base/fault"
	"lonca.dev/lonca/internal/base/text"
	"lonca.dev/lonca/internal/cli/console"
	"lonca.dev/lonca/internal/client"
	"lonca.dev/lonca/internal/client/identity"
	"lonca.dev/lonca/internal/client/roster"
	"lonca.dev/lonca/internal/git/gitcmd"
	"lonca.dev/lonca/internal/git/object"
	"lonca.dev/lonca/internal/wire"
)

// removal is what deleting a repository destroys.
type removal struct {
	Repo string `json:"repo"`
	// Lost is what exists nowhere else that Lonca knows of, and Copies what does.
	Lost       []string `json:"lost"`
	Copies     []string `json:"copies"`
	Workspaces []string `json:"workspaces"`
}

func (a *app) removeCommand() *cobra.Command {
	var consent console.Consent
	cmd := &cobra.Command{
		Use:   "remove NAME",
		Short: "Delete a repository, after saying what exists nowhere else",
		Long: "Stop a repository's agents, and delete its store, log, keys, workspaces and caches.\n" +
			"Your own clones, its mirrors and its backups stay. Without a terminal it needs --yes.",
		Example: "  lonca remove shop --dry-run\n  lonca remove shop",
		Args:    console.NotEmpty(cobra.ExactArgs(1)),
		RunE: func(_ *cobra.Command, args []string) error {
			a.Repo = args[0]
			return a.remove(consent)
		},
	}
	consent.AddFlags(cmd)
	return cmd
}

func (a *app) remove(consent console.Consent) error {
	c, err := a.Person()
	if err != nil {
		return err
	}
	if repos := client.Repos(a.Ctx, c.Home); !slices.Contains(repos, c.Repo) {
		return fault.Failf("there is no repository %s in %s", c.Repo, c.Home).Hintf("lonca daemon status lists them")
	}
	plan := a.planRemoval(c)
	if !a.JSON {
		a.printRemoval(plan)
	}
	if consent.DryRun {
		return console.Report(a.Console, plan, func() { a.Printf("dry run: nothing was deleted") })
	}
	if err := a.Insist(consent, fmt.Sprintf("Delete %s for good?", c.Repo)); err != nil {
		return err
	}
	if _, err := client.Call(a.Ctx, c, wire.RemoveRepo, wire.None{}); err != nil {
		return err
	}
	r := roster.For(c)
	if err := stopAll(a.Ctx, r.Batches(), r.All()); err != nil {
		return err
	}
	environments := c.Home.Own().Environments(c.Repo)
	if err := errors.Join(r.Remove(), disk.RemoveAll(environments), identity.ForgetLogins(c)); err != nil {
		return err
	}
	return console.Report(a.Console, plan, func() { a.Printf("removed %s", c.Repo) })
}

func (a *app) planRemoval(c *client.Client) removal {
	plan := removal{Repo: c.Repo}
	for _, record := range roster.For(c).All() {
		if record.HasWorkspace() {
			plan.Workspaces = append(plan.Workspaces, record.Workspace)
		}
	}
	status, statusErr := client.Call(a.Ctx, c, wire.GetStatus, wire.None{})
	entries, err := new(roster.Survey).Workspaces(a.Ctx, c)
	if err := cmp.Or(statusErr, err); err != nil {
		plan.Lost = append(plan.Lost, "perhaps all of it, since it cannot be read: "+err.Error())
		return plan
	}
	a.findCopies(&plan, status, roster.For(c).Checkout())
	for _, change := range status.Changes {
		if change.Status.IsOpen() {
			plan.Lost = append(plan.Lost, fmt.Sprintf("change %s of %s (%s)",
				change.ID, change.Author(), change.Status))
		}
	}
	for _, e := range entries {
		if e.Unpushed.Any() {
			plan.Lost = append(plan.Lost, fmt.Sprintf("unpushed work of %s (%s) in %s",
				e.Agent, e.Unpushed, e.Workspace))
		}
	}
	return plan
}

// findCopies says of each gated branch and of the log where else it is.
func (a *app) findCopies(plan *removal, s wire.Status, checkout string) {
	var mirrors []string
	for _, m := range s.Mirrors {
		if m.Current {
			mirrors = append(mirrors, "the mirror "+m.Name)
		}
	}
	place := func(what, advice string, copies []string) {
		if len(copies) == 0 {
			plan.Lost = append(plan.Lost, what+"; "+advice)
		} else {
			plan.Copies = append(plan.Copies, what+", in "+text.List(copies))
		}
	}
	tips := map[string]object.ID{s.Branch: s.Trunk}
	for _, branch := range s.Branches {
		tips[branch.Name] = branch.Tip
	}
	for _, name := range slices.Sorted(maps.Keys(tips)) {
		tip := tips[name]
		if tip.IsZero() {
			continue
		}
		copies := slices.Clone(mirrors)
		if upstreamHolds(s.Upstream, tip) {
			copies = append(copies, "the upstream")
		}
		if a.holdsCommit(checkout, tip) {
			copies = append(copies, strings.TrimSuffix(checkout, "/.git"))
		}
		place(fmt.Sprintf("%s at %s", name, tip.Short()),
			fmt.Sprintf("to keep it: git pull lonca::%s %s", s.Repo, text.Quote(name)), copies)
	}
	place("the log", "lonca backup FILE keeps it", mirrors)
	plan.Lost = append(plan.Lost, "its keys, and the log's private data, unless you have a backup")
}

// upstreamHolds reports whether u, which may be nil, was last seen to have the tip of a gated branch.
func upstreamHolds(u *wire.Upstream, tip object.ID) bool {
	return u != nil && (u.Trunk == tip && !u.Diverged && !u.Tip.IsZero() ||
		slices.ContainsFunc(u.Further, func(further *wire.Upstream) bool { return upstreamHolds(further, tip) }))
}

// holdsCommit reports whether one of a Git directory's refs leads to commit.
func (a *app) holdsCommit(gitDir string, commit object.ID) bool {
	if gitDir == "" {
		return false
	}
	refs, _ := gitcmd.In("/").With("GIT_DIR="+gitDir).
		Run(a.Ctx, "for-each-ref", "--count=1", "--contains", commit.String()) // it fails for a commit that it lacks
	return refs != ""
}

func (a *app) printRemoval(plan removal) {
	a.Printf("to delete: %s, with %s", plan.Repo, text.Count(len(plan.Workspaces), "workspace"))
	a.printSection("what exists nowhere else, as far as Lonca knows:", plan.Lost...)
	a.printSection("what has a copy:", plan.Copies...)
}
