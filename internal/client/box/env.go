package box

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"lonca.dev/lonca/internal/base/home"
	"lonca.dev/lonca/internal/client"
	"lonca.dev/lonca/policy/settings"
	"lonca.dev/lonca/sandbox"
)

// variables is an environment, as "NAME=value".
type variables []string

// set applies each "NAME=value", and each "NAME" that this process has.
func (v *variables) set(items ...string) {
	for _, item := range items {
		name, value, given := strings.Cut(item, "=")
		if !given {
			value, given = os.LookupEnv(name)
		}
		if given {
			v.unset(name)
			*v = append(*v, name+"="+value)
		}
	}
}

func (v *variables) unset(names ...string) {
	*v = slices.DeleteFunc(*v, func(item string) bool { return slices.Contains(names, nameOf(item)) })
}

func nameOf(item string) string {
	name, _, _ := strings.Cut(item, "=")
	return name
}

func (b *Box) closedEnv(toolchains []string) []string {
	var env variables
	for _, item := range toolchains {
		if path, ok := strings.CutPrefix(item, "PATH="); ok {
			item = "PATH=" + home.BinDir() + ":" + path
		}
		env.set(item)
	}
	env.set("HOME="+b.private, "USER="+b.Plan.Agent, "TMPDIR=/tmp", "TERM", "COLORTERM",
		"LONCA_HOME="+string(b.person.Home), b.workspaces())
	if _, err := os.Stat("/bin/bash"); err == nil {
		env.set("SHELL=/bin/bash")
	}
	env.set(append(proxyEnv(proxyAddress), "NODE_USE_ENV_PROXY=1")...)
	// A tool that looks for its own updates, or reports its use, would taint the session for no work of the agent's.
	env.set("DO_NOT_TRACK=1", "NO_UPDATE_NOTIFIER=1", "npm_config_update_notifier=false", "npm_config_audit=false",
		"PIP_DISABLE_PIP_VERSION_CHECK=1", "DENO_NO_UPDATE_CHECK=1", "NEXT_TELEMETRY_DISABLED=1",
		"DOTNET_CLI_TELEMETRY_OPTOUT=1", "CHECKPOINT_DISABLE=1")
	env.set(b.Plan.Env...)
	env.unset("NO_PROXY")
	if hosts := strings.Join(b.unproxied(), ","); hosts != "" {
		env.set("NO_PROXY="+hosts, "no_proxy="+hosts)
	}
	env.set(b.Env...)
	return env
}

// unproxied returns the hosts that programs should not ask the proxy for, and so cannot leave the box for.
func (b *Box) unproxied() []string {
	var hosts []string
	// The agent's own servers are on the box's loopback, unless the policy leads to the machine's.
	if !b.Plan.Network.Loopback {
		hosts = []string{"localhost", "127.0.0.1", "::1"}
	}
	// A profile names those that its harness calls unasked. The policy can open them again.
	listed := settings.Hosts(slices.Concat(b.Plan.Network.Trusted, b.Plan.Network.Private))
	for _, item := range b.Plan.Env {
		if list, ok := strings.CutPrefix(item, "NO_PROXY="); ok {
			hosts = append(hosts, slices.DeleteFunc(strings.Split(list, ","), func(host string) bool {
				const https = 443
				return listed.Match(host, https) ||
					slices.ContainsFunc(listed, func(entry string) bool { return strings.Contains(entry, "."+host) })
			})...)
		}
	}
	return hosts
}

// confinedEnv is the user's environment, without what would let the agent sign as the user.
// The usual temporary directory takes no new file if a hidden path lies below it.
func (b *Box) confinedEnv() []string {
	env := variables(os.Environ())
	env.unset("SSH_AUTH_SOCK", "LONCA_KEY", "PWD")
	env.set(slices.Concat([]string{
		"PATH=" + home.SearchPath(), "TMPDIR=" + b.private, b.workspaces(),
	}, b.Plan.Env, b.Env)...)
	return env
}

// workspaces gives sub-sessions a place that the agent can write in.
func (b *Box) workspaces() string {
	return home.WorkspacesVariable + "=" + filepath.Join(b.private, "workspaces")
}

func proxyEnv(address string) []string {
	var env []string
	for _, name := range client.ProxyVariables {
		env = append(env, name+"=http://"+address)
	}
	return env
}

// HomeFiles returns the harness's files that the user has, relative to the home directory.
func (b *Box) HomeFiles() []string {
	return slices.DeleteFunc(slices.Clone(b.Plan.HomeFiles), func(name string) bool {
		path := filepath.Join(b.user, name)
		info, err := os.Stat(path)
		return err != nil || !info.Mode().IsRegular() || !filepath.IsLocal(name) ||
			sandbox.Overlap(path, b.Spec.Hidden) != ""
	})
}

// copyHomeFiles gives the agent its own copy of each, unless it has a newer one.
// The root keeps a link that the agent left from leading the copy anywhere else.
func (b *Box) copyHomeFiles() error {
	root, err := os.OpenRoot(b.private)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, name := range b.HomeFiles() {
		if err := copyIfNewer(filepath.Join(b.user, name), root, name); err != nil {
			return fmt.Errorf("copy ~/%s into the box: %w", name, err)
		}
	}
	return nil
}

func copyIfNewer(source string, root *os.Root, name string) error {
	theirs, err := os.Stat(source)
	if err != nil {
		return err
	}
	if own, err := root.Lstat(name); err == nil && own.ModTime().After(theirs.ModTime()) {
		return nil
	}
	data, err := os.ReadFile(source)
	if err != nil {
		return err
	}
	if err := root.Remove(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := root.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return err
	}
	return root.WriteFile(name, data, 0o600)
}
