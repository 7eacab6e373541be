// Command lonca-receive is Lonca's server-side Git hook. In a daemon's store
// it hands pushes to the gate, and on a mirror it holds them to the log.
package main

import (
	"encoding/json"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"lonca.dev/lonca/internal/audit/mirrorhook"
	"lonca.dev/lonca/internal/base/fault"
	"lonca.dev/lonca/internal/base/text"
	"lonca.dev/lonca/internal/base/version"
	"lonca.dev/lonca/internal/client/remote"
	"lonca.dev/lonca/internal/wire/receivepack"
)

func main() {
	root := &cobra.Command{
		Use:     "lonca-receive",
		Short:   "Keep a Git server from taking what Lonca's log does not explain",
		Version: version.Version, SilenceUsage: true, SilenceErrors: true,
		// Linked as a hook by hand, it must not print its help and let the push through.
		RunE: func(*cobra.Command, []string) error {
			return fault.Failf("no command was given").
				Hintf("guard a mirror with lonca-receive install DIR, or see lonca-receive --help")
		},
	}
	root.AddCommand(installCommand(), uninstallCommand(), guardCommand(),
		&cobra.Command{
			Use:    "propose",
			Hidden: true,
			Args:   cobra.NoArgs,
			RunE: func(cmd *cobra.Command, _ []string) error {
				return remote.Propose(cmd.Context(), os.Stdin, os.Stderr)
			},
		},
		&cobra.Command{Use: "report", Hidden: true, Args: cobra.NoArgs, RunE: func(*cobra.Command, []string) error {
			return remote.Report(os.Stdin, os.Stdout)
		}})
	err := root.Execute()
	if err != nil {
		fault.Print(os.Stderr, "lonca", err)
	}
	os.Exit(fault.ExitCode(err))
}

func pinFlags(cmd *cobra.Command, pins *mirrorhook.Pins) {
	cmd.Flags().Func("genesis",
		"the `hash` of the log's first entry, from lonca status --json", func(hash string) error {
			return pins.Genesis.UnmarshalText([]byte(hash))
		})
	cmd.Flags().StringVar(&pins.Branch, "branch", "", "the `name` that trunk has on this server, if not its own")
}

func installCommand() *cobra.Command {
	var pins mirrorhook.Pins
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "install DIR",
		Short:   "Guard a bare repository that is a mirror",
		Example: "  lonca-receive install /srv/git/shop.git --genesis \"$GENESIS\"",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			self, err := os.Executable()
			if err != nil {
				return err
			}
			installed, err := mirrorhook.Install(cmd.Context(), args[0], self, pins)
			if err != nil {
				return err
			}
			if asJSON {
				return json.NewEncoder(os.Stdout).Encode(installed)
			}
			printInstalled(installed)
			return nil
		},
	}
	pinFlags(cmd, &pins)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func printInstalled(installed mirrorhook.Installed) {
	fmt.Println("installed", text.Line(installed.Hook))
	if installed.Earlier != "" {
		fmt.Println("the hook that was there runs after it, as", text.Line(installed.Earlier))
	}
	if installed.Genesis.IsZero() {
		fmt.Println("the first log to arrive will be trusted; to say which it must be, install again with --genesis")
	} else {
		fmt.Println("it takes only the log whose genesis is", installed.Genesis)
	}
}

func uninstallCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "uninstall DIR",
		Short:   "Take the guard out, and put back the hook that it replaced",
		Example: "  lonca-receive uninstall /srv/git/shop.git",
		Args:    cobra.ExactArgs(1),
		RunE:    func(cmd *cobra.Command, args []string) error { return mirrorhook.Uninstall(cmd.Context(), args[0]) },
	}
}

func guardCommand() *cobra.Command {
	var pins mirrorhook.Pins
	cmd := &cobra.Command{
		Use:     "guard",
		Short:   "Be a mirror's pre-receive hook; install writes the script that runs this",
		Example: "  exec lonca-receive guard --genesis \"$GENESIS\"",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			updates, err := receivepack.ReadUpdates(os.Stdin)
			if err != nil {
				return err
			}
			return mirrorhook.Check(cmd.Context(), pins, updates)
		},
	}
	pinFlags(cmd, &pins)
	return cmd
}
