// Command lonca-daemon is the only writer of the repositories in LONCA_HOME.
// It runs in the foreground until it is interrupted or asked to stop.
package main

import (
	"context"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"lonca.dev/lonca/internal/base/fault"
	"lonca.dev/lonca/internal/base/home"
	"lonca.dev/lonca/internal/base/version"
	"lonca.dev/lonca/internal/cli/basic"
	"lonca.dev/lonca/internal/daemon"
	"lonca.dev/lonca/sandbox"
)

func main() {
	if exit, handled := sandbox.Helper(); handled {
		os.Exit(exit)
	}
	os.Exit(run())
}

func run() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends it at once, which loses nothing acknowledged
	root := &cobra.Command{
		Use:     "lonca-daemon",
		Short:   "Serve the repositories in LONCA_HOME, in the foreground",
		Version: version.Version, Args: cobra.NoArgs, SilenceUsage: true, SilenceErrors: true,
		RunE: func(cmd *cobra.Command, _ []string) error {
			h, err := home.Find()
			if err != nil {
				return err
			}
			return daemon.Run(cmd.Context(), h, slog.New(slog.NewJSONHandler(os.Stderr, nil)), basic.OverSSH)
		},
	}
	err := root.ExecuteContext(ctx)
	if err != nil {
		fault.Print(os.Stderr, root.Use, err)
	}
	return fault.ExitCode(err)
}
