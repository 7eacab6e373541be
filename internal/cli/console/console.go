// Package console is what every command of lonca stands on: its streams, its ways to the daemon, and how it ends.
package console

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"lonca.dev/lonca/internal/base/fault"
	"lonca.dev/lonca/internal/base/version"
	"lonca.dev/lonca/internal/client"
	"lonca.dev/lonca/internal/wire"
)

// Console is one run of a command.
type Console struct {
	Ctx            context.Context
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Repo and JSON are the flags that every command takes.
	Repo string
	JSON bool
	// Door is set when the command came through the SSH door. It then runs
	// inside the daemon, and must not look at files or the environment.
	Door *client.Client
	// printed is set once Printf has printed a line.
	printed bool
	// clients are closed at the end.
	clients []*client.Client
}

// ExitStatus is the error of a command that has said all there is to say.
type ExitStatus int

func (ExitStatus) Error() string { return "exit status" }

// Run runs the command under root that args name, and returns its exit status.
func (con *Console) Run(root *cobra.Command, args []string) int {
	root.SetArgs(append([]string{}, args...)) // cobra takes nil for the process's own
	root.SetIn(con.Stdin)
	root.SetOut(con.Stdout)
	root.SetErr(con.Stderr)
	understood := false
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		err := cmp.Or(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
		understood = err == nil
		return err
	}
	cmd, err := root.ExecuteC()
	if err != nil && !understood && fault.From(err).Hint == "" {
		err = fault.Failf("%w", err).Hintf("usage: %s\nsee %s --help", cmd.UseLine(), cmd.CommandPath())
	}
	status, said := errors.AsType[ExitStatus](err)
	if !said {
		status = ExitStatus(fault.ExitCode(err))
		if err != nil {
			fault.Print(con.Stderr, "lonca", forThisCheckout(err))
		}
	}
	completing := cmd.Name() == cobra.ShellCompRequestCmd
	if i := slices.IndexFunc(con.clients, (*client.Client).IsPerson); i >= 0 && !completing {
		con.noticeUpgrade(con.clients[i])
	}
	for _, c := range con.clients {
		c.Close()
	}
	return int(status)
}

// Group returns a command that only holds others.
func Group(use, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short, Args: NoSuchCommand, RunE: ShowHelp}
	cmd.AddCommand(commands...)
	return cmd
}

// ShowHelp is the RunE of a command that only holds others.
func ShowHelp(cmd *cobra.Command, _ []string) error { return cmd.Help() }

// NoSuchCommand refuses the arguments of a command that only holds others.
func NoSuchCommand(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	hint := "see " + cmd.CommandPath() + " --help"
	cmd.SuggestionsMinimumDistance = 2
	if near := cmd.SuggestionsFor(args[0]); len(near) > 0 {
		hint = "did you mean " + strings.Join(near, " or ") + "?\n" + hint
	}
	return fault.Failf("unknown command %.40q", args[0]).Hintf("%s", hint)
}

// NotEmpty is count for a command that would take an empty name, as of an unset variable, for the only one there is.
func NotEmpty(count cobra.PositionalArgs) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if slices.Contains(args, "") {
			return errors.New("an argument is empty")
		}
		return count(cmd, args)
	}
}

// Require marks flags that cmd has as needed.
func Require(cmd *cobra.Command, flags ...string) {
	for _, flag := range flags {
		_ = cmd.MarkFlagRequired(flag) // it fails only for a flag that does not exist
	}
}

// noticeUpgrade tells a person whose daemon is of another release than this command.
func (con *Console) noticeUpgrade(c *client.Client) {
	ctx, cancel := context.WithTimeout(con.Ctx, time.Second)
	defer cancel()
	owner := client.ForOwner(c.Home, "")
	defer owner.Close()
	if d, err := client.Call(ctx, owner, wire.DaemonStatus, wire.None{}); err == nil {
		con.CompareVersions(d)
	}
}

// CompareVersions says so if the daemon is of another release than this command.
func (con *Console) CompareVersions(d wire.Daemon) {
	if d.Version != version.Version {
		con.Notef("this is lonca %s, and the daemon still runs %s; to switch: lonca daemon stop && lonca daemon start",
			version.Version, d.Version)
		con.Notef("sessions, leases and queued changes carry over; until it is back, agents' tools are refused")
	}
}
