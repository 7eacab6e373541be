package sandbox

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

var backends = []Backend{
	{Name: "bubblewrap", command: bubblewrap, ownUsers: countsByNamespace, overlays: probeOverlays},
	{Name: "landlock", command: landlocked},
}

// systemPaths returns the runtime that every command gets. Of /etc it is only
// what programs need to start, since the rest can hold credentials.
func systemPaths() []string {
	paths := []string{
		"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/nix/store",
		"/etc/alternatives", "/etc/crypto-policies", "/etc/fonts", "/etc/group", "/etc/hosts",
		"/etc/ca-certificates/extracted",
		"/etc/ld.so.cache", "/etc/localtime", "/etc/maven/m2.conf", "/etc/maven/logging", "/etc/mime.types",
		"/etc/nsswitch.conf", "/etc/os-release", "/etc/passwd", "/etc/pki/ca-trust", "/etc/pki/tls/certs",
		"/etc/protocols", "/etc/services", "/etc/ssl/certs", "/etc/ssl/openssl.cnf",
	}
	java, _ := filepath.Glob("/etc/java*") // the pattern is well formed
	return append(paths, java...)
}

// bubblewrap gives the command namespaces of its own. When the first process
// in them ends, the kernel kills the rest.
func bubblewrap(ctx context.Context, spec Spec) (*exec.Cmd, error) {
	program, err := exec.LookPath("bwrap")
	if err != nil {
		return nil, err
	}
	args := []string{"--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL"}
	placed, overlays, err := mountFlags(spec.Mounts)
	if err != nil {
		return nil, err
	}
	args = slices.Concat(args, notRoot(), mounts(spec), placed,
		[]string{"--remount-ro", "/", "--chdir", spec.Dir, "--"})
	// The variables go in as arguments, so that none of them, LD_PRELOAD say, acts on bwrap itself.
	if spec.Env != nil {
		args = slices.Concat(args, []string{"/usr/bin/env", "TMPDIR=/tmp"}, spec.Env)
	}
	cmd := exec.CommandContext(ctx, program, append(args, spec.Argv...)...)
	if len(overlays) > 0 {
		if cmd, err = afterMounting(ctx, overlays, append([]string{program}, cmd.Args[1:]...)); err != nil {
			return nil, err
		}
	}
	cmd.Env = []string{}
	return cmd, nil
}

// notRoot has root's commands run as nobody, to whom root's files then belong. PostgreSQL,
// Chromium and some agent harnesses refuse to start as root.
func notRoot() []string {
	const nobody = "65534"
	if os.Geteuid() != 0 || kernelSetting("user/max_user_namespaces") == "0" {
		return nil
	}
	return []string{"--uid", nobody, "--gid", nobody}
}

// kernelSetting returns "" for one that the kernel does not have.
func kernelSetting(name string) string {
	data, _ := os.ReadFile("/proc/sys/" + name)
	return strings.TrimSpace(string(data))
}

func mounts(spec Spec) []string {
	args := []string{"--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp"}
	if spec.Temp != "" {
		args = append(args[:len(args)-2], "--bind", spec.Temp, "/tmp")
	}
	// Debian's and Fedora's PostgreSQL start only if they can make a socket there.
	args = append(args, "--symlink", "/tmp", "/var/run/postgresql")
	args = append(args, "--tmpfs", "/var/tmp", "--tmpfs", "/dev/shm")
	// Nothing is mounted below a writable directory, where the command could have left a link in its place.
	writable := outermost(spec.Writable)
	readable := slices.DeleteFunc(spec.readableWithout(spec.Hidden), func(path string) bool {
		return WithinAny(path, writable)
	})
	for _, path := range readable {
		// A link costs less than a mount.
		if target, err := filepath.EvalSymlinks(path); err == nil && target != path && WithinAny(target, readable) {
			args = append(args, "--symlink", target, path)
		} else {
			args = append(args, "--ro-bind", path, path)
		}
	}
	// Covering a file takes one mount, where cutting it out of /usr would take twenty.
	for _, path := range spec.secrets() {
		switch info, err := os.Stat(path); {
		case err != nil || !WithinAny(path, readable):
		case info.IsDir():
			args = append(args, "--tmpfs", path)
		default:
			args = append(args, "--dev-bind", os.DevNull, path)
		}
	}
	for _, o := range spec.Outlets {
		if o.Network == "unix" {
			args = append(args, "--tmpfs", filepath.Dir(o.Address))
		}
	}
	for _, path := range writable {
		args = append(args, "--bind", path, path)
	}
	return args
}

// countsByNamespace reports whether bubblewrap makes a user namespace, and the
// kernel is one that applies RLIMIT_NPROC to each on its own.
func countsByNamespace() bool {
	var name unix.Utsname
	var major, minor int
	_ = unix.Uname(&name) // what cannot be read counts as old
	_, _ = fmt.Sscanf(unix.ByteSliceToString(name.Release[:]), "%d.%d", &major, &minor)
	program, _ := exec.LookPath("bwrap")
	info, err := os.Stat(program)
	return err == nil && info.Mode()&fs.ModeSetuid == 0 && (major > 5 || major == 5 && minor >= 14)
}

// remedy names what most likely keeps bubblewrap from working.
func remedy() string {
	is := func(setting, value string) bool { return kernelSetting(setting) == value }
	switch _, err := exec.LookPath("bwrap"); {
	case err != nil:
		return "install bubblewrap, as with sudo apt install bubblewrap or sudo dnf install bubblewrap"
	case is("kernel/apparmor_restrict_unprivileged_userns", "1"):
		return "AppArmor forbids user namespaces. Allow them for bubblewrap: put\n" +
			"  abi <abi/4.0>, profile bwrap /usr/bin/bwrap flags=(unconfined) { userns, }\n" +
			"in /etc/apparmor.d/bwrap, and run sudo apparmor_parser -r /etc/apparmor.d/bwrap"
	case is("kernel/unprivileged_userns_clone", "0"):
		return "allow user namespaces with sudo sysctl kernel.unprivileged_userns_clone=1"
	case is("user/max_user_namespaces", "0"):
		return "allow user namespaces with sudo sysctl user.max_user_namespaces=10000"
	}
	return "let bubblewrap make user namespaces; in a container, its seccomp and AppArmor profiles must allow that"
}
