// Package box is lonca run: it works out what a session's agent may reach,
// has that logged, and carries the agent's connections to the daemon.
package box

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"

	"lonca.dev/lonca/internal/base/fault"
	"lonca.dev/lonca/internal/base/home"
	"lonca.dev/lonca/internal/base/text"
	"lonca.dev/lonca/internal/checks/toolchain"
	"lonca.dev/lonca/internal/client"
	"lonca.dev/lonca/internal/client/identity"
	"lonca.dev/lonca/internal/git/gitcmd"
	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/internal/wire"
	"lonca.dev/lonca/policy"
	"lonca.dev/lonca/policy/settings"
	"lonca.dev/lonca/sandbox"
)

// Options is what the user asked for.
type Options struct {
	Session oplog.SessionID
	Command []string
	Mode    sandbox.Mode
	// Env are variables to pass in, as "NAME", or to set, as "NAME=value".
	Env      []string
	ReadOnly []string
	// AllowHosts are admitted for the rest of the session.
	AllowHosts []string
	Publish    []Port
	// Checkout is a commit to put in the workspace before its first run. Its submodules stay as trunk has them.
	Checkout string
}

// Check refuses variables and paths that are not there and ports that are taken, and makes the paths absolute.
func (o *Options) Check() (err error) {
	for _, item := range o.Env {
		if _, has := os.LookupEnv(item); nameOf(item) == "" || !has && !strings.Contains(item, "=") {
			return fault.Failf("--env %s: there is no such variable here", item).
				Hintf("export it first, or write --env %s", text.Quote(cmp.Or(nameOf(item), "NAME")+"=value"))
		}
	}
	if err := settings.Hosts(o.AllowHosts).Validate("--allow-host"); err != nil {
		return fault.Failf("%w", err)
	}
	if o.Mode == sandbox.Open && len(o.AllowHosts)+len(o.Publish) > 0 {
		return fault.Failf("--allow-host and --publish are for a box, and with --confine the network is open").
			Hintf("leave them out")
	}
	inlets, err := openInlets(o.Publish)
	if err != nil {
		return err
	}
	closeInlets(inlets)
	for i, path := range o.ReadOnly {
		if o.ReadOnly[i], err = filepath.Abs(path); err == nil {
			_, err = os.Stat(path)
		}
		if err != nil {
			return fault.Failf("--read-only: %w", err).Hintf("give a file or a directory that exists")
		}
	}
	return nil
}

// Box is a run that is ready to start.
type Box struct {
	Options
	Plan wire.BoxPlan
	Spec sandbox.Spec

	person *client.Client
	// user is the user's home directory, and private the agent's own, which lasts from run to run.
	user, private string
	tools         toolchain.Tools
	usedProxy     atomic.Bool
}

// Prepare works out the box for the person c. It changes nothing.
func Prepare(ctx context.Context, c *client.Client, o Options) (*Box, error) {
	plan, err := client.Call(ctx, c, wire.PlanBox, wire.PlanParams{
		Session: o.Session, Confined: o.Mode == sandbox.Open, Program: filepath.Base(o.Command[0]),
	})
	if err != nil {
		return nil, err
	}
	o.Session = plan.Session
	b := &Box{
		Options: o,
		Plan:    plan,
		person:  c,
		private: c.Home.Workspace(c.Repo, filepath.Join(".homes", string(o.Session))),
	}
	b.user, _ = os.UserHomeDir() // without one there are only the system's toolchains
	secrets, err := b.secrets()
	if err != nil {
		return nil, err
	}
	b.Spec = sandbox.Spec{
		Argv: o.Command, Dir: plan.Places.Workspace,
		Writable: slices.Concat([]string{plan.Places.Workspace, b.private}, plan.Places.Scratch),
		Hidden:   append(secrets, c.Home.Workspaces()),
		Limits:   sandbox.Limits(plan.Limits),
	}
	if here, err := os.Getwd(); err == nil && sandbox.Within(here, b.Spec.Dir) {
		b.Spec.Dir = here
	}
	if err := b.checkWritable(secrets); err != nil {
		return nil, err
	}
	if o.Mode == sandbox.Open {
		b.Spec.Env = b.confinedEnv()
	} else {
		b.enclose()
	}
	return b, nil
}

func (b *Box) checkOut(ctx context.Context) error {
	if b.Checkout == "" {
		return nil
	}
	_, err := gitcmd.Stock(b.Plan.Places.Workspace).Run(ctx, "checkout", "--quiet", "--force", "--detach",
		"--no-recurse-submodules", b.Checkout)
	return err
}

// secrets returns what no agent may reach, in either mode.
func (b *Box) secrets() ([]string, error) {
	h := b.person.Home
	paths, err := home.ProtectedPaths(h)
	paths = append(paths, string(h), string(h.Own()), filepath.Join(b.user, ".ssh"))
	for _, key := range []string{os.Getenv("LONCA_KEY"), identity.SignerOf(b.person).Path} {
		if abs, absErr := filepath.Abs(key); key != "" && absErr == nil {
			paths = append(paths, abs, strings.TrimSuffix(abs, ".pub"))
		}
	}
	return slices.Compact(paths), err
}

// checkWritable refuses a directory of the session that would bring in more than the session's own.
func (b *Box) checkWritable(secrets []string) error {
	another := "start a session elsewhere with " + policy.RunAnew(b.Plan.Agent, b.Plan.Rights)
	for _, dir := range b.Spec.Writable {
		// One that lies in another is reached through that, and the agent may have replaced it.
		if slices.ContainsFunc(b.Spec.Writable, func(other string) bool {
			return other != dir && sandbox.Within(dir, other)
		}) {
			continue
		}
		if _, err := os.Stat(dir); err != nil && dir != b.private {
			return fault.Failf("a directory of session %s is gone: %w", b.Session, err).Hintf("%s", another)
		}
		if other := home.BoxedBy(filepath.Dir(dir)); other != "" {
			return fault.Refusef("%s lies in the box of session %s, which could lead it anywhere", dir, other).
				Hintf("%s", another)
		}
		if secret := sandbox.Overlap(dir, secrets); secret != "" {
			return fault.Refusef("the session may write in %s, but %s must stay out of its reach", dir, secret).
				Hintf("%s", another)
		}
	}
	return nil
}

// enclose fills in the spec of a closed box.
func (b *Box) enclose() {
	b.logIn()
	b.Plan.Network.Admitted = slices.Concat(b.Plan.Network.Admitted, b.AllowHosts)
	machine := toolchain.Find(b.user, b.Spec.Writable...)
	b.tools = toolchain.FindTools(b.user, append(b.Spec.Writable, b.person.Home.Workspaces())...)
	b.Spec.ReadOnly = slices.Concat(machine.ReadOnly, b.tools.ReadOnly)
	b.Spec.Argv = slices.Concat(b.Command[:1], b.harnessArgs())
	for _, name := range []string{"lonca", "git-remote-lonca", "lonca-audit"} {
		if path, err := home.FindProgram(name); err == nil {
			b.Spec.ReadOnly = append(b.Spec.ReadOnly, path)
		}
	}
	for _, dir := range b.Plan.ReadOnly {
		b.Spec.ReadOnly = append(b.Spec.ReadOnly, home.Expand(dir, b.user))
	}
	b.Spec.ReadOnly = append(b.Spec.ReadOnly, b.ReadOnly...)
	// A relative path, like one in the session's directories, is found inside.
	if command := b.Command[0]; !strings.Contains(command, "/") ||
		filepath.IsAbs(command) && !sandbox.WithinAny(filepath.Clean(command), b.Spec.Writable) {
		if path, reads := toolchain.Program(command, b.Spec.Writable); path != "" {
			b.Spec.Argv[0] = path
			b.Spec.ReadOnly = append(b.Spec.ReadOnly, reads...)
		}
	}
	b.Spec.Env = b.closedEnv(machine.Env)
}

// Run has the run logged, if the log does not hold it yet, and runs the agent.
func (b *Box) Run(ctx context.Context, note func(format string, args ...any)) (_ sandbox.Outcome, err error) {
	if err := os.MkdirAll(b.private, 0o700); err != nil {
		return sandbox.Outcome{}, err
	}
	if b.Spec.Argv, err = b.withHooks(b.Spec.Argv); err != nil {
		return sandbox.Outcome{}, err
	}
	stamp := b.person.Home.LastRun(string(b.Session))
	if err := b.record(ctx, stamp, note); err != nil {
		return sandbox.Outcome{}, err
	}
	b.person.Close()
	if b.Mode == sandbox.Open {
		return sandbox.Attach(ctx, b.Mode, b.Spec)
	}
	return b.runClosed(ctx, stamp, note)
}

// record logs what is new about this run.
func (b *Box) record(ctx context.Context, stamp string, note func(format string, args ...any)) error {
	op := &oplog.RunSession{Session: b.Session, Confined: b.Mode == sandbox.Open, Hosts: b.Plan.Hosts}
	if b.Mode == sandbox.Closed {
		op.Outside = writtenOutside(b.Plan.Places.Workspace, stamp)
	}
	if len(op.Outside) > 0 {
		note("written outside the box, so a change there counts as unobserved: %s", text.List(op.Outside))
		for i, path := range op.Outside {
			op.Outside[i] = path.Veiled(b.Session)
		}
	}
	if arg := b.unwatchedArg(); arg != "" {
		note("with %s, %s can take in text that no hook sees, so the session is tainted", arg, b.Plan.Harness)
		op.Unwatched = true
	}
	if !b.Plan.Logged || len(op.Outside) > 0 || op.Unwatched {
		if _, err := b.person.Submit(ctx, op); err != nil {
			return err
		}
	}
	if len(b.AllowHosts) == 0 {
		return nil
	}
	_, err := b.person.Submit(ctx, &oplog.AdmitHosts{Sessions: []oplog.SessionID{b.Session}, Hosts: b.AllowHosts})
	return err
}

func (b *Box) runClosed(
	ctx context.Context, stamp string, note func(format string, args ...any),
) (_ sandbox.Outcome, err error) {
	// Later the workspace is the agent's, and Git must not run in it out here.
	if _, err := os.Stat(stamp); err != nil {
		b.checkOutSubmodules(ctx, note)
		if err := b.checkOut(ctx); err != nil {
			return sandbox.Outcome{}, err
		}
	}
	for _, dir := range []string{b.Plan.Places.Workspace, b.private} {
		if err := b.person.Home.MarkBoxed(dir, string(b.Session)); err != nil {
			return sandbox.Outcome{}, err
		}
	}
	done, err := keepStamp(stamp)
	if err != nil {
		return sandbox.Outcome{}, err
	}
	// A second Ctrl-C must not cut the parking short.
	held := make(chan os.Signal, 1)
	signal.Notify(held, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	defer signal.Stop(held)
	views := b.person.Home.Views(string(b.Session))
	guard := gitGuard{
		record: stamp + ".git", dirs: []string{b.Plan.Places.Workspace, b.private},
		fence: newGitFence(b.Plan.Places.Workspace, slices.Concat(b.Spec.Writable, []string{views})),
	}
	defer func() { err = errors.Join(err, done(guard.close)) }()
	if err := guard.fence.raise(ctx, note); err != nil {
		return sandbox.Outcome{}, fault.Failf("keep your Git out of the agent's repositories: %w", err).
			Hintf("make that directory writable, or set XDG_CONFIG_HOME to one that is")
	}
	stopView, err := b.guardGit(guard)
	if err != nil {
		return sandbox.Outcome{}, fmt.Errorf("set the workspace's Git directory apart: %w", err)
	}
	defer stopView()
	if b.Spec.Inlets, err = openInlets(b.Publish); err != nil {
		return sandbox.Outcome{}, err
	}
	defer closeInlets(b.Spec.Inlets)
	cleanUp, err := b.addOutlets(ctx)
	if err != nil {
		return sandbox.Outcome{}, err
	}
	defer cleanUp()
	release, err := b.furnish(ctx, note)
	if err != nil {
		return sandbox.Outcome{}, err
	}
	defer release()
	if err := b.furnishHome(); err != nil {
		return sandbox.Outcome{}, err
	}
	return sandbox.Attach(ctx, b.Mode, b.Spec)
}
