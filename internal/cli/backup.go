package cli

import (
	"os"

	"github.com/spf13/cobra"

	"lonca.dev/lonca/internal/base/text"
	"lonca.dev/lonca/internal/cli/console"
	"lonca.dev/lonca/internal/cli/setup"
	"lonca.dev/lonca/internal/cli/view"
	"lonca.dev/lonca/internal/client"
	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/internal/wire"
)

func (a *app) backupCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "backup FILE",
		Short: "Save the history, the log and the private data, while work goes on",
		Long: "The file holds all that is private, mirrors' credentials too, with the key to it: " +
			"keep it as you would a secret.\n" +
			"It holds neither the key that signs the log nor yours, and restoring it needs yours or the recovery key.",
		Example: "  lonca backup shop.zip",
		GroupID: console.GroupAdmin, Args: cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			c, err := a.Person()
			if err != nil {
				return err
			}
			receipt, err := setup.Backup(a.Ctx, c, args[0])
			if err != nil {
				return err
			}
			if _, err := os.Stat(c.Home.PersonKey()); err == nil {
				a.Notef("a restore needs a person's key, and %s is not in the backup: "+
					"keep a copy off this machine, or run lonca people recovery-key", c.Home.PersonKey())
			}
			return console.Report(a.Console, receipt, func() {
				a.Printf("saved %s up to entry %d in %s; keep it private", c.Repo, receipt.Head.Seq, args[0])
			})
		},
	}
}

func (a *app) restoreCommand() *cobra.Command {
	var o setup.RestoreOptions
	cmd := &cobra.Command{
		Use:   "restore FILE|URL",
		Short: "Make a repository again from a backup or a mirror, under a new daemon key",
		Long: "The copy is audited first, and the new key goes into the log under your signature. " +
			"A mirror alone has no private data.\n" +
			"The restored repository has no mirrors, so trying a backup out in another LONCA_HOME disturbs nothing.",
		Example: "  lonca restore shop.zip\n  lonca restore shop.zip --mirror git@github.com:acme/shop.git\n" +
			"  lonca restore git@github.com:acme/shop.git --recovery /media/key/recovery",
		GroupID: console.GroupAdmin, Args: cobra.ExactArgs(1),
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
	a.Printf("whatever was revoked or redacted after that entry must be done again")
}

func (a *app) daemonKeyCommand() *cobra.Command {
	return console.Group("daemon-key",
		"Replace the key that signs the log", console.GroupAdmin, a.rotateDaemonKeyCommand())
}

func (a *app) rotateDaemonKeyCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "rotate",
		Short:   "Have the old key sign the log over to a new one, and delete it",
		Example: "  lonca daemon-key rotate",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			c, err := a.Person()
			if err != nil {
				return err
			}
			var p wire.DaemonKeyParams
			if p.Key, err = client.Call(a.Ctx, c, wire.NewDaemonKey, wire.None{}); err != nil {
				return err
			}
			if p.Proof, err = c.SignNow(a.Ctx, &oplog.RotateDaemonKey{Key: p.Key}); err != nil {
				return err
			}
			receipt, err := client.Call(a.Ctx, c, wire.RotateDaemonKey, p)
			if err != nil {
				return err
			}
			return console.Report(a.Console, receipt, func() {
				a.Printf("from entry %d the log is signed by %x", receipt.Head.Seq, []byte(p.Key))
				a.Printf("pin the head %s wherever you audit, so that the old key cannot fork the log before it",
					receipt.Head)
			})
		},
	}
}
