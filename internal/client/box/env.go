package box

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"lonca.dev/lonca/internal/base/home"
	"lonca.dev/lonca/internal/client"
	"lonca.dev/lonca/policy/settings"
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

func (v *variables) get(name string) string {
	for _, item := range *v {
		if value, ok := strings.CutPrefix(item, name+"="); ok {
			return value
		}
	}
	return ""
}

func nameOf(item string) string {
	name, _, _ := strings.Cut(item, "=")
	return name
}

func (b *Box) closedEnv(toolchains []string) []string {
	var env variables
	env.set(toolchains...)
	var path []string
	for _, dir := range slices.Concat([]string{home.BinDir()}, b.tools.Path, filepath.SplitList(env.get("PATH"))) {
		if !slices.Contains(path, dir) {
			path = append(path, dir)
		}
	}
	env.set("PATH=" + strings.Join(path, ":"))
	env.set("HOME="+b.private, "USER="+b.Plan.Agent, "TMPDIR=/tmp", "TERM", "COLORTERM",
		"LONCA_HOME="+string(b.person.Home), b.workspaces())
	if _, err := os.Stat("/bin/bash"); err == nil {
		env.set("SHELL=/bin/bash")
	}
	env.set(append(proxyEnv(proxyAddress), "NODE_USE_ENV_PROXY=1", b.javaEnv(proxyAddress))...)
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

// javaEnv does for Java and Maven, which read neither HOME nor the proxy's variables, what those do for others.
func (b *Box) javaEnv(proxy string) string {
	host, port, _ := strings.Cut(proxy, ":")
	direct := b.unproxied()
	if i := slices.Index(direct, "::1"); i >= 0 {
		direct[i] = "[::1]"
	}
	options := []string{
		"-Dhttp.proxyHost=" + host, "-Dhttp.proxyPort=" + port, "-Dhttps.proxyHost=" + host,
		"-Dhttps.proxyPort=" + port,
		"-Dhttp.nonProxyHosts=" + strings.Join(direct, "|"), `-Duser.home="` + b.private + `"`,
		"-Daether.connector.http.useSystemProperties=true", "-Daether.transport.apache.useSystemProperties=true",
	}
	return "JAVA_TOOL_OPTIONS=" + strings.Join(options, " ")
}

// unproxied returns the hosts that programs should not ask the proxy for, and so cannot leave the box for.
func (b *Box) unproxied() []string {
	var hosts []string
	network := b.Plan.Network
	listed := settings.Hosts(slices.Concat(network.Trusted, network.Private, network.Admitted))
	// The agent's own servers are on the box's loopback, unless the policy leads to the machine's.
	if !listed.HasLoopback() {
		hosts = []string{"localhost", "127.0.0.1", "::1"}
	}
	if network.Others != string(settings.Taint) {
		return hosts
	}
	// A profile names those that its harness calls unasked, which would taint. The policy can open them again.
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
