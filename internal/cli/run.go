package cli

import (
	"cmp"
	"errors"
	"os/exec"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"lonca.dev/lonca/internal/base/fault"
	"lonca.dev/lonca/internal/base/text"
	"lonca.dev/lonca/internal/cli/console"
	"lonca.dev/lonca/internal/cli/setup"
	"lonca.dev/lonca/internal/client"
	"lonca.dev/lonca/internal/client/box"
	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/internal/wire"
	"lonca.dev/lonca/sandbox"
)

// confinementCosts is what lonca run --confine does not give, and what it takes away.
var confinementCosts = []string{
	"not isolated: the network and the rest of the machine are open, " +
		"and the session's changes are judged as without lonca run",
	"the agent cannot use sudo, nor make or delete an entry directly in a directory above a hidden path, " +
		"such as your home directory",
	"it can still list a hidden directory, change modes and times there, and ask a program outside, " +
		"such as ssh-agent or Docker, to act for it",
}

type runFlags struct {
	box              box.Options
	session          setup.SessionOptions
	publish          []string
	confine, explain bool
}

func (a *app) runCommand() *cobra.Command {
	var r runFlags
	cmd := &cobra.Command{
		Use:   "run (--agent NAME --paths GLOB | --session ID) -- COMMAND...",
		Short: "Run an agent in a closed box, so that its clean changes land unasked",
		Long: "Run an agent in a box that holds its workspace, the toolchains and a proxy, " +
			"and nothing else of yours.\n" +
			"A known harness gets its hooks, its API key and its login; name any other variable with --env. " +
			"The exit status is the command's.",
		Example: "  lonca run --repo shop --agent cart --paths 'cart/**' -- claude\n" +
			"  lonca run --session 3f9c2a1b7d04 --env MY_API_KEY -- ./agent.py\n" +
			"  lonca run --session 3f9c2a1b7d04 --explain -- claude",
		GroupID: console.GroupPeople,
		RunE: func(cmd *cobra.Command, args []string) error {
			r.box.Command = args
			if err := r.check(cmd); err != nil {
				return err
			}
			return a.runAgent(r)
		},
	}
	sessionFlags(cmd, &r.session)
	cmd.Flags().VisitAll(func(f *pflag.Flag) { f.Annotations = map[string][]string{ofNewSession: nil} })
	f := cmd.Flags()
	f.SetInterspersed(false)
	f.StringVar((*string)(&r.box.Session), "session", "",
		"the `id` or the agent of the session to run (default: that of this workspace)")
	f.BoolVar(&r.confine, "confine", false,
		"give it the whole machine but for protected paths and Lonca's state; this is not isolation")
	f.BoolVar(&r.explain, "explain", false, "print what is in the box and what is out, and run nothing")
	r.boxFlags(f)
	return cmd
}

// boxFlags adds the flags that say what goes into a box, and what comes out.
func (r *runFlags) boxFlags(f *pflag.FlagSet) {
	f.StringArrayVar(&r.box.Env, "env", nil, "a variable to pass in, as `NAME`, or to set, as NAME=value")
	f.StringArrayVar(&r.box.ReadOnly, "read-only", nil, "a further `path` that the agent may read")
	f.StringSliceVar(&r.box.AllowHosts, "allow-host", nil,
		"a further `host` that the session may reach; doing so taints it")
	f.StringSliceVar(&r.publish, "publish", nil, "a `port` of the box to put on your loopback, as 3000 or YOURS:3000")
}

// ofNewSession marks the flags that have no meaning for a session that exists.
const ofNewSession = "new-session"

// check completes the flags, and refuses those that do not go together.
func (r *runFlags) check(cmd *cobra.Command) error {
	const usage = "lonca run --agent NAME --paths GLOB -- COMMAND starts a session, " +
		"and lonca run --session ID -- COMMAND runs one again"
	var forNew string
	cmd.Flags().Visit(func(f *pflag.Flag) {
		if _, ok := f.Annotations[ofNewSession]; ok {
			forNew = f.Name
		}
	})
	if forNew == "" && r.box.Session == "" {
		r.box.Session = console.SessionHere()
	}
	r.box.Mode = sandbox.Closed
	if r.confine {
		r.box.Mode = sandbox.Open
	}
	if len(r.box.Command) == 0 && r.explain {
		r.box.Command = []string{"sh"}
	}
	switch {
	case len(r.box.Command) == 0 || r.box.Command[0] == "":
		return fault.Failf("there is no command to run").Hintf(usage)
	case r.box.Session != "" && forNew != "":
		return fault.Failf("--%s is for a new session, and --session names one that exists", forNew).Hintf(usage)
	case r.box.Session == "" &&
		(r.session.Agent == "" || len(r.session.Capability.Paths)+len(r.session.Capability.Symbols) == 0):
		return fault.Failf("give --agent and --paths, or --session").Hintf(usage)
	}
	return r.checkBox()
}

// checkBox completes and checks what boxFlags has read.
func (r *runFlags) checkBox() error {
	for _, given := range r.publish {
		port, err := box.ParsePort(given)
		if err != nil {
			return err
		}
		r.box.Publish = append(r.box.Publish, port)
	}
	return r.box.Check()
}

// findProgram refuses a command that is not installed. One given by its
// path may be in the workspace, which is yet to be made.
func (r *runFlags) findProgram() error {
	name := r.box.Command[0]
	if strings.Contains(name, "/") ||
		slices.ContainsFunc(r.box.Env, func(v string) bool { return strings.HasPrefix(v, "PATH=") }) {
		return nil
	}
	if _, err := exec.LookPath(name); errors.Is(err, exec.ErrNotFound) {
		return fault.Failf("there is no program %q on PATH", name).Hintf("install it, or give its path")
	}
	return nil
}

func (a *app) runAgent(r runFlags) error {
	c, err := a.personFor(r.box.Session)
	if err != nil {
		return err
	}
	c.Start = true // a person runs an agent again from its workspace
	if r.box.Session == "" {
		// No session is left behind on a machine where it could not run.
		if err := cmp.Or(r.findProgram(), sandbox.Probe(a.Ctx, r.box.Mode)); err != nil && !r.explain {
			return err
		}
		s, err := setup.StartSession(a.Ctx, c, r.session)
		if err != nil {
			return err
		}
		r.box.Session = s.ID
		a.Notef("started session %s for %s in %s", s.ID, s.Agent, s.Workspace)
		a.Notef("to run it again: lonca run --session %s -- %s", s.ID, r.box.Command[0])
	}
	b, err := box.Prepare(a.Ctx, c, r.box)
	if err != nil {
		return err
	}
	if r.explain {
		e := b.Explain()
		return console.Report(a.Console, e, func() { a.printExplanation(e) })
	}
	if !b.Plan.Logged {
		a.introduce(b, r.session.Agent != "")
	}
	return a.runBox(b)
}

// runBox runs b, and ends with the status of its command.
func (a *app) runBox(b *box.Box) error {
	for _, port := range b.Publish {
		a.Notef("the box's port %d is at http://%s", port.Inside, port.Address())
	}
	outcome, err := b.Run(a.Ctx, a.Notef)
	if hosts := b.Refused(a.Ctx); hosts != nil {
		a.Notef("the agent was refused %s; --allow-host HOST admits one, and reaching it taints the session",
			text.List(hosts))
	}
	if outcome.Exceeded != "" {
		a.Notef("the agent used more %[1]s than isolation.%[1]s_mib allows", outcome.Exceeded)
	}
	return cmp.Or[error](err, console.ExitStatus(outcome.Exit))
}

// personFor is person, but finds the repository by the session if there is no other way.
func (a *app) personFor(id oplog.SessionID) (*client.Client, error) {
	if a.Repo != "" || id == "" {
		return a.Person()
	}
	c, err := a.Owner("")
	if err != nil {
		return nil, err
	}
	if len(client.Repos(a.Ctx, c.Home)) > 1 {
		c.Start = true
		if a.Repo, err = client.Call(a.Ctx, c, wire.LocateSession, wire.SessionRef{Session: id}); err != nil {
			return nil, err
		}
	}
	return a.Person()
}

// introduce says, at a session's first run, what the user may not expect.
func (a *app) introduce(b *box.Box, isNew bool) {
	given := b.Passed()
	for _, name := range b.HomeFiles() {
		if slices.Contains(b.Plan.HomeFiles, name) {
			given = append(given, "a copy of ~/"+name)
		} else {
			given = append(given, "the model's part of ~/"+name)
		}
	}
	switch {
	case b.Mode == sandbox.Open:
		for _, cost := range confinementCosts {
			a.Notef("%s", cost)
		}
	case b.Plan.Harness == "" && !isNew:
	case len(given) > 0:
		a.Notef("the agent gets %s; pass more with --env NAME", strings.Join(given, ", "))
	case b.Plan.Harness != "" && len(b.Plan.Env) > 0:
		a.Notef("%s has no key or login to pass in: export %s, or log in inside the box", b.Plan.Harness, b.Plan.Env[0])
	default:
		a.Notef("none of your variables is in the box: pass an API key with --env NAME, " +
			"and list its host in observation.agent_hosts")
	}
}

func (a *app) printExplanation(e box.Explanation) {
	section := func(title string, lines ...string) {
		if len(lines) > 0 {
			a.Printf("%s", title)
		}
		for _, line := range lines {
			a.Printf("  %s", line)
		}
	}
	a.Printf("session %s runs %s, %s, in %s", e.Session, strings.Join(e.Command, " "), e.Mode, e.Dir)
	section("writable:", e.Writable...)
	section("read-only:", e.ReadOnly...)
	section("copied from your home directory:", e.Copied...)
	section("left out of your PATH:", e.LeftOut...)
	section("variables:", strings.Join(e.Variables, " "))
	if e.Network == nil {
		section("hidden:", e.Hidden...)
		section("costs:", confinementCosts...)
	} else {
		list := func(hosts []string) string { return cmp.Or(strings.Join(hosts, " "), "none") }
		section("its own:", "/proc, /dev, /tmp, loopback, and a socket to the daemon for this session alone")
		section("network, by the proxy only:", "trusted: "+list(e.Network.Trusted),
			"private: "+list(e.Network.Private), "admitted: "+list(e.Network.Admitted), "others: "+e.Network.Others)
		for _, port := range e.Published {
			a.Printf("published: port %d at %s", port.Inside, port.Address())
		}
		section("out:", slices.Concat(e.Hidden, []string{"and every other file, variable, process and socket"})...)
	}
	a.Printf("limits (0 is none): %d MiB of memory, %d MiB of disk, %d processes", e.MemoryMiB, e.DiskMiB, e.Processes)
}

func (a *app) allowHostCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "allow-host ID HOST...",
		Short:   "Let a session reach hosts that the policy does not list; doing so taints it",
		Example: "  lonca session allow-host cart docs.example.com",
		Args:    cobra.MinimumNArgs(2),
		RunE: func(_ *cobra.Command, args []string) error {
			return console.Perform(a.Console, a.Person, func(c *client.Client) (*oplog.AdmitHosts, error) {
				session, err := a.FindSession(c, args[0])
				if err != nil {
					return nil, err
				}
				op := &oplog.AdmitHosts{Sessions: []oplog.SessionID{session.ID}, Hosts: args[1:]}
				_, err = c.Submit(a.Ctx, op)
				return op, err
			}, func(op *oplog.AdmitHosts) {
				a.Printf("session %s may now reach %s", op.Sessions[0], text.List(op.Hosts))
			})
		},
	}
}
