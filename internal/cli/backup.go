package cli

import (
	"github.com/spf13/cobra"

	"lonca.dev/lonca/internal/base/text"
	"lonca.dev/lonca/internal/cli/console"
	"lonca.dev/lonca/internal/cli/setup"
	"lonca.dev/lonca/internal/cli/view"
)

func (a *app) backupCommand() *cobra.Command {
	var withoutKey bool
	cmd := &cobra.Command{
		Use:   "backup FILE",
		Short: "Save the history, the log and the private data, while work goes on",
		Long: "The file holds all that is private, mirrors' credentials too, with the key to it: " +
			"keep it as you would a secret.\n" +
			"Restoring it needs a person's key or the recovery key, so it holds yours if that is kept in LONCA_HOME. " +
			"It never holds the key that signs the log.",
		Example: "  lonca backup shop.zip",
		Args:    cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			c, err := a.Person()
			if err != nil {
				return err
			}
			saved, err := setup.Backup(a.Ctx, c, args[0], !withoutKey)
			if err != nil {
				return err
			}
			return console.Report(a.Console, saved, func() {
				if saved.Head.Seq == 0 {
					a.Printf("saved %s in %s; keep it private", c.Repo, args[0])
					a.Printf("the daemon's disk is full, so the log does not say that this backup was taken")
				} else {
					a.Printf("saved %s up to entry %d in %s; keep it private", c.Repo, saved.Head.Seq, args[0])
				}
				if saved.HasKey {
					a.Printf("it holds your key, so it restores with nothing else, and whoever has it can sign as you")
				} else {
					a.Printf("restoring it needs your key %s, another person's or the recovery key: "+
						"keep one off this machine", saved.Key)
				}
			})
		},
	}
	cmd.Flags().BoolVar(&withoutKey, "without-key", false, "leave your key out, if you keep a copy of it elsewhere")
	return cmd
}

func (a *app) restoreCommand() *cobra.Command {
	var o setup.RestoreOptions
	cmd := &cobra.Command{
		Use:   "restore FILE|URL",
		Short: "Make a repository again from a backup or a mirror, under a new daemon key",
		Long: "The copy is audited first, and the new key goes into the log under your signature. " +
			"A mirror alone has no private data.\n" +
			"The restored repository is frozen until lonca unfreeze. " +
			"It has no mirrors and its upstream is suspended,\n" +
			"so trying a backup out in another LONCA_HOME disturbs nothing.",
		Example: "  lonca restore shop.zip\n  lonca restore shop.zip --mirror git@github.com:acme/shop.git\n" +
			"  lonca restore git@github.com:acme/shop.git --recovery /media/key/recovery",
		Args: cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			c, err := a.Owner(a.Repo)
			if err != nil {
				return err
			}
			c.Start = true
			o.From = args[0]
			r, err := setup.Restore(a.Ctx, c, o)
			if err != nil {
				return err
			}
			return console.Report(a.Console, r, func() { a.printRestored(r) })
		},
	}
	cmd.Flags().StringVar(&o.Mirror, "mirror", "", "take what came after the backup from the mirror at this `URL`")
	cmd.Flags().StringVar(&o.Genesis, "genesis", "", "the `hash` that the log's first entry must have")
	recoveryFlag(cmd, &o.Recovery)
	return cmd
}

func (a *app) printRestored(r setup.Restored) {
	a.Printf("restored %s as it was at entry %d, %s; %s signed for its new daemon key",
		r.Name, r.Last.Seq, view.FromNow(r.Time), r.Person)
	a.Printf("  genesis %s", r.Genesis)
	if !r.Private {
		a.Printf("it has no private data: changes that had not landed must be pushed again")
	}
	if len(r.Mirrors) > 0 {
		a.Printf("once the old daemon has stopped for good, add these mirrors again: %s", text.List(r.Mirrors))
	}
	if r.Upstream != "" {
		a.Printf("nothing lands until you set the upstream again, with --land %s as before: "+
			"do that once the old daemon has stopped for good", r.Upstream)
	}
	a.Printf("a workspace of another home goes on using that, unless LONCA_HOME is set; " +
		"lonca session resume AGENT ties it to this one")
	if r.Key != "" {
		a.Printf("your key is back, in %s", r.Key)
	}
	a.Printf("it is frozen: revoke, reject and redact again whatever was after that entry, then run lonca unfreeze")
}
