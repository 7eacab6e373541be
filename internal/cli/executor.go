package cli

import (
	"encoding/json"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"lonca.dev/lonca/internal/base/fault"
	"lonca.dev/lonca/internal/base/text"
	"lonca.dev/lonca/internal/checks/endpoint"
	"lonca.dev/lonca/internal/cli/console"
	"lonca.dev/lonca/internal/cli/view"
	"lonca.dev/lonca/internal/client"
	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/internal/wire"
)

func (a *app) executorCommand() *cobra.Command {
	return console.Group("executor", "Run checks on a Remote Execution cluster",
		a.executorSetCommand(), a.executorShowCommand(), a.executorRemoveCommand())
}

// executorOptions are the flags of lonca executor set.
type executorOptions struct {
	oplog.SetExecutor
	endpoint.Endpoint
	headerFile, caFile, certificateFile, keyFile string
}

func (a *app) executorSetCommand() *cobra.Command {
	var o executorOptions
	cmd := &cobra.Command{
		Use:   "set grpc[s]://HOST:PORT",
		Short: "Run every check there from now on",
		Long: "The service speaks the Bazel Remote Execution API, version 2. " +
			"Its operator can read every tree that is\n" +
			"tested, landed or not, and has the last word on what passed. " +
			"The address and credentials stay out of the log.",
		Example: "  lonca executor set grpc://127.0.0.1:8980 --lanes 4\n" +
			"  lonca executor set grpcs://remote.buildbuddy.io:443 --header-file key.txt \\\n" +
			"      --platform container-image=docker://golang:1.26",
		Args: cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			o.URL = args[0]
			return a.setExecutor(o)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&o.Name, "name", "remote", "what the log calls it, which is public")
	flags.IntVar(&o.Lanes, "lanes", 8, "how many trees it may be given at once, up to 64")
	flags.StringVar(&o.Instance, "instance", "", "its instance `name`, if it has several")
	flags.StringArrayVar(&o.Platform, "platform", nil,
		"a property of its workers, such as their image, as `NAME=value`")
	flags.StringArrayVar(&o.Headers, "header", nil, "a header for each call, as `NAME=value`")
	flags.StringVar(&o.headerFile, "header-file", "",
		"a `file` of headers that are secret, one on a line, or - for standard input")
	flags.StringVar(&o.caFile, "ca-file", "", "a `file` of the certificates to trust (default: the system's)")
	flags.StringVar(&o.certificateFile, "cert-file", "", "a `file` with a client certificate")
	flags.StringVar(&o.keyFile, "key-file", "", "a `file` with its private key")
	return cmd
}

// readFiles completes the endpoint, as the user, with what the daemon will need.
func (o *executorOptions) readFiles() error {
	var headers string
	var errs []error
	read := func(file string, into *string) {
		if file != "" {
			content, err := readToken(file)
			*into = content
			errs = append(errs, err)
		}
	}
	read(o.headerFile, &headers)
	read(o.caFile, &o.CA)
	read(o.certificateFile, &o.Certificate)
	read(o.keyFile, &o.Key)
	for line := range strings.Lines(headers) {
		if line = strings.TrimSpace(line); line != "" {
			o.Headers = append(o.Headers, line)
		}
	}
	return errors.Join(errs...)
}

func (a *app) setExecutor(o executorOptions) error {
	if err := o.readFiles(); err != nil {
		return err
	}
	if _, _, err := o.Target(); err != nil {
		return fault.Refusef("%w", err).Hintf("see lonca executor set --help")
	}
	c, err := a.Person()
	if err != nil {
		return err
	}
	encoded, _ := json.Marshal(o.Endpoint) // strings always encode
	payload := oplog.NewPayload(encoded)
	o.Remote = payload.Digest()
	if _, err := c.Submit(a.Ctx, &o.SetExecutor, payload); err != nil {
		return err
	}
	e, err := client.Call(a.Ctx, c, wire.GetExecutor, wire.None{})
	if err != nil {
		return err
	}
	defer a.noteHolds(c, view.Stops)
	return console.Report(a.Console, e, func() { a.printExecutor(e) })
}

func (a *app) executorShowCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "show",
		Short:   "Say where checks run, and whether it answers",
		Example: "  lonca executor show",
		Args:    cobra.NoArgs,
		RunE:    console.Showing(a.Console, wire.GetExecutor, a.printExecutor),
	}
}

func (a *app) printExecutor(e wire.Executor) {
	if e.Name == "" {
		a.Printf("checks run on the daemon's machine; lonca executor set sends them to a cluster")
		return
	}
	a.Printf("checks run on the executor %s, at %s, in %s", e.Name, e.URL, text.Count(e.Lanes, "lane"))
	for _, property := range e.Platform {
		a.Printf("  platform: %s", property)
	}
	if e.Error != "" {
		a.Printf("it CANNOT be used now, and no check runs until it can, or until lonca executor remove:")
		a.PrintQuoted(e.Error)
	}
}

func (a *app) executorRemoveCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "remove",
		Short:   "Run checks on the daemon's machine again",
		Example: "  lonca executor remove",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return a.lift(&oplog.RemoveExecutor{},
				"checks run on the daemon's machine; what the executor was sent stays there until it drops it")
		},
	}
}
