package gitremote

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"lonca.dev/lonca/internal/base/fault"
	"lonca.dev/lonca/internal/base/text"
)

// environment returns all that Git gets besides its seal, having written to
// temp the files that it names. No secret is in a command line.
func (r Remote) environment(temp string) (env []string, err error) {
	if err := r.Check(); err != nil {
		return nil, err
	}
	place, _ := r.Place() // Check has read it
	switch place.Transport {
	case File:
		err = checkOwned(place.Path)
	case HTTP, HTTPS:
		env, err = r.httpEnvironment(place, temp)
	case SSH:
		env, err = r.sshEnvironment(temp)
	}
	return append(env, "GIT_ALLOW_PROTOCOL="+string(place.Transport)), err
}

// checkOwned refuses a repository on this machine whose hooks another user could write, since they run as the daemon.
func checkOwned(dir string) error {
	for _, name := range []string{"", "config", "hooks", ".git", ".git/config", ".git/hooks"} {
		info, err := os.Stat(filepath.Join(dir, name))
		if errors.Is(err, fs.ErrNotExist) && name != "" {
			continue
		} else if err != nil {
			return fault.Failf("%w", err).Hintf("make it with git init --bare %s", text.Quote(dir))
		}
		if stat, ok := info.Sys().(*syscall.Stat_t); !ok || int(stat.Uid) != os.Getuid() || info.Mode()&0o002 != 0 {
			return fault.Refusef("another user can write %s, and its hooks would run as the daemon",
				filepath.Join(dir, name)).
				Hintf("make it the daemon's alone, or reach it over SSH")
		}
	}
	return nil
}

func (r Remote) httpEnvironment(place Place, temp string) ([]string, error) {
	env := []string{"GIT_HTTP_LOW_SPEED_LIMIT=1", "GIT_HTTP_LOW_SPEED_TIME=120"}
	// These are the daemon's own, from whoever started it.
	for _, name := range []string{"https_proxy", "HTTPS_PROXY", "no_proxy", "NO_PROXY"} {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	if r.User != "" || r.Password != "" {
		// The helper is for this server alone, so a redirect takes the token nowhere else.
		env = append(env, "LONCA_MIRROR_USER="+r.User, "LONCA_MIRROR_PASSWORD="+r.Password,
			"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=credential."+place.origin()+".helper",
			`GIT_CONFIG_VALUE_0=!f() { printf 'username=%s\npassword=%s\n' `+
				`"$LONCA_MIRROR_USER" "$LONCA_MIRROR_PASSWORD"; }; f`)
	}
	if r.CA == "" {
		return env, nil
	}
	certificates := filepath.Join(temp, "ca.pem")
	return append(env, "GIT_SSL_CAINFO="+certificates), os.WriteFile(certificates, []byte(r.CA), 0o600)
}

// sshEnvironment sets up an ssh that reads no configuration and uses no agent.
func (r Remote) sshEnvironment(temp string) ([]string, error) {
	knownHosts, strict := "../known_hosts", "accept-new"
	if r.KnownHosts != "" {
		knownHosts, strict = "known_hosts", "yes"
	}
	// The files are named from their directory, because ssh expands and splits the paths in its options.
	command := "cd " + text.Quote(temp) +
		" && exec ssh -F none -i ./key -o IdentitiesOnly=yes -o IdentityAgent=none -o BatchMode=yes" +
		" -o ConnectTimeout=30 -o ServerAliveInterval=30 -o GlobalKnownHostsFile=none -o UpdateHostKeys=no" +
		" -o UserKnownHostsFile=" + knownHosts + " -o StrictHostKeyChecking=" + strict
	return []string{"GIT_SSH_VARIANT=ssh", "GIT_SSH_COMMAND=" + command}, errors.Join(
		os.WriteFile(filepath.Join(temp, "key"), []byte(r.SSHKey), 0o600),
		os.WriteFile(filepath.Join(temp, "known_hosts"), []byte(r.KnownHosts), 0o600))
}
