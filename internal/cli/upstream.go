package cli

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"lonca.dev/lonca/internal/base/fault"
	"lonca.dev/lonca/internal/base/text"
	"lonca.dev/lonca/internal/cli/console"
	"lonca.dev/lonca/internal/cli/setup"
	"lonca.dev/lonca/internal/cli/view"
	"lonca.dev/lonca/internal/client"
	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/internal/wire"
)

func (a *app) upstreamCommand() *cobra.Command {
	return console.Group("upstream", "Follow your team's branch on a forge, and land changes there",
		a.upstreamSetCommand(), a.upstreamShowCommand(), a.upstreamSyncCommand(), a.upstreamResetCommand(),
		a.upstreamRemoveCommand())
}

func (a *app) upstreamSetCommand() *cobra.Command {
	var o setup.UpstreamOptions
	var tokenFile string
	cmd := &cobra.Command{
		Use:   "set URL --land push|pull-request",
		Short: "Make a branch of a Git remote the truth that trunk follows",
		Long: "Trunk takes in what others push there, and a change has landed once it is there.\n" +
			"In a checkout, the name of one of its remotes stands for the URL.\n" +
			"The URL and the credentials stay out of the log, and reach no agent. Run it again, whole, to change them.",
		Example: "  gh auth token | lonca upstream set https://github.com/acme/shop.git --land pull-request " +
			"--token-file -\n" +
			"  lonca upstream set git@git.example.com:acme/shop.git --land push",
		Args: cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) (err error) {
			o.URL = args[0]
			if o.Token, err = readToken(tokenFile); err != nil {
				return err
			}
			return a.setUpstream(o)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&o.Land, "land", "", "`how` changes get there: push, or pull-request")
	flags.StringVar(&o.Forge, "forge", "", "github, gitlab or gitea (default: what the host's name says)")
	flags.StringVar(&o.Branch, "branch", "", "trunk's name there (default: its own)")
	flags.StringVar(&o.AutoMerge, "auto-merge", "",
		"merge each pull request once the forge's rules are met, by this `method`: merge, squash or rebase")
	flags.Lookup("auto-merge").NoOptDefVal = string(oplog.Squash)
	flags.StringArrayVar(&o.Authors, "author", nil,
		"`[PERSON=]NAME <EMAIL>`, in which that person's pull requests are committed (default: yours in Git)")
	flags.StringVar(&o.SigningKey, "signing-key", "",
		"a private SSH key's `file`, without a passphrase, to sign commits")
	flags.StringVar(&o.API, "api", "", "the `URL` of the forge's API, if it is not in the usual place")
	flags.DurationVar(&o.Every, "every", 0, "the time between two looks at it (default 45s)")
	addCredentialFlags(cmd, &o.MirrorOptions, &tokenFile)
	return cmd
}

func (a *app) setUpstream(o setup.UpstreamOptions) error {
	c, err := a.Person()
	if err != nil {
		return err
	}
	newKey, err := setup.SetUpstream(a.Ctx, c, o)
	if err != nil {
		return err
	}
	if newKey == "" {
		if err := a.syncUpstream(c); err != nil {
			return fmt.Errorf("the upstream is set, and nothing lands until this is put right: %w", err)
		}
		return nil
	}
	u, err := client.Call(a.Ctx, c, wire.GetUpstream, wire.None{})
	if err != nil {
		return err
	}
	return console.Report(a.Console, u, func() {
		a.Printf("let this key push there (on GitHub: Settings, Deploy keys, with write access):")
		a.Printf("  %s", newKey)
		a.Printf("nothing lands until then; lonca upstream sync tries at once, and shows any error")
	})
}

func (a *app) printUpstream(u *wire.Upstream) {
	if u == nil {
		a.Printf("there is no upstream; name one with lonca upstream set URL")
		return
	}
	a.Print(view.Upstream(u))
}

func (a *app) upstreamShowCommand() *cobra.Command {
	return &cobra.Command{
		Use: "show", Short: "Show the upstream, how far behind it trunk is, and why", Example: "  lonca upstream show",
		Args: cobra.NoArgs, RunE: console.Showing(a.Console, wire.GetUpstream, a.printUpstream),
	}
}

func (a *app) upstreamSyncCommand() *cobra.Command {
	return &cobra.Command{
		Use: "sync", Short: "Follow the upstream and give it what is queued now, and wait",
		Example: "  lonca upstream sync", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			c, err := a.Person()
			if err != nil {
				return err
			}
			return a.syncUpstream(c)
		},
	}
}

func (a *app) syncUpstream(c *client.Client) error {
	u, err := client.Call(a.Ctx, c, wire.SyncUpstream, wire.None{})
	if err != nil {
		return err
	}
	defer a.noteHolds(c, stopsBesideUpstream)
	return console.Report(a.Console, u, func() { a.printUpstream(u) })
}

// currentUpstream returns the upstream, and an error if there is none.
func (a *app) currentUpstream() (*client.Client, *wire.Upstream, error) {
	c, err := a.Person()
	if err != nil {
		return nil, nil, err
	}
	u, err := client.Call(a.Ctx, c, wire.GetUpstream, wire.None{})
	if err == nil && u == nil {
		err = fault.Refusef("%s has no upstream", c.Repo).Hintf("name one with lonca upstream set")
	}
	return c, u, err
}

func (a *app) upstreamResetCommand() *cobra.Command {
	var consent console.Consent
	var branch string
	cmd := &cobra.Command{
		Use:   "reset",
		Short: "Move trunk to an upstream whose history was rewritten",
		Long: "Every open change is cancelled, since it builds on the old history, " +
			"and sessions must start from the new one.\n" +
			"The log keeps the old commits.",
		Example: "  lonca upstream reset --dry-run", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return a.resetUpstream(consent, branch) },
	}
	cmd.Flags().StringVar(&branch, "branch", "", "the further gated `branch` to move, in place of trunk")
	consent.AddFlags(cmd)
	return cmd
}

func (a *app) resetUpstream(consent console.Consent, branch string) error {
	c, u, err := a.currentUpstream()
	if err != nil {
		return err
	}
	if branch != "" && branch != u.Branch {
		i := slices.IndexFunc(u.Further, func(f *wire.Upstream) bool { return f.Target == branch })
		if i < 0 {
			return fault.Refusef("no gated branch %.80q follows the upstream", branch).
				Hintf("lonca branch list names them")
		}
		u = u.Further[i]
	}
	name := cmp.Or(u.Target, "trunk")
	if !u.Diverged || u.Tip.IsZero() {
		return fault.Refusef("the upstream is not known to have another history").
			Hintf("lonca upstream sync looks at it now")
	}
	p := wire.ResetUpstreamParams{ResetUpstream: oplog.ResetUpstream{Target: u.Target, From: u.Trunk, To: u.Tip}}
	a.Notef("%s moves from %s to %s, and every open change for it is cancelled", name, p.From.Short(), p.To.Short())
	if consent.DryRun {
		return console.Report(a.Console, u, func() { a.Printf("nothing was done") })
	}
	if err := a.Confirm(consent, "Reset "+name+"?"); err != nil {
		return err
	}
	if p.Proof, err = c.SignNow(a.Ctx, &p.ResetUpstream); err != nil {
		return err
	}
	receipt, err := client.Call(a.Ctx, c, wire.ResetUpstream, p)
	if err != nil {
		return err
	}
	defer a.noteHolds(c, stopsBesideUpstream)
	return console.Report(a.Console, receipt, func() {
		a.Printf("%s is at %s; in each workspace, move unlanded commits over with git pull --rebase",
			name, p.To.Short())
	})
}

func (a *app) upstreamRemoveCommand() *cobra.Command {
	var consent console.Consent
	cmd := &cobra.Command{
		Use: "remove", Short: "Land changes here again, and leave the forge as it is",
		Example: "  lonca upstream remove", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			_, u, err := a.currentUpstream()
			if err != nil {
				return err
			}
			for _, further := range u.Further {
				u.Requests += further.Requests
			}
			if u.Requests > 0 {
				a.Notef("the changes of %s are cancelled, and the requests stay open on the forge",
					text.Count(u.Requests, "pull request"))
			}
			if consent.DryRun {
				return console.Report(a.Console, u, func() { a.Printf("nothing was done") })
			}
			if err := a.Confirm(consent, "Remove the upstream?"); err != nil {
				return err
			}
			return a.lift(&oplog.RemoveUpstream{},
				"removed the upstream; its key or token works there until you revoke it")
		},
	}
	consent.AddFlags(cmd)
	return cmd
}
