package identity

import (
	"context"
	"os"
	"strings"

	"golang.org/x/crypto/ssh"

	"lonca.dev/lonca/internal/base/home"
	"lonca.dev/lonca/internal/git/gitcmd"
	"lonca.dev/lonca/internal/oplog/sshsig"
)

// Chosen returns the key in the file that LONCA_KEY names, or the zero Key if that is unset.
func Chosen(h home.Home) (Key, error) {
	path := os.Getenv("LONCA_KEY")
	if path == "" {
		return Key{}, nil
	}
	key, err := Load(path)
	return recall(h, key), err
}

// Candidates returns the keys that the user could sign with, best first:
// LONCA_KEY alone if it is set, and else the one Git signs with, those of
// ssh-agent, those that were chosen before, and the one that init made.
func Candidates(ctx context.Context, h home.Home) ([]Key, error) {
	if key, err := Chosen(h); err != nil || key.Public != "" {
		return []Key{key}, err
	}
	var keys []Key
	git := gitcmd.In("")
	if format, _ := git.Run(ctx, "config", "gpg.format"); format == "ssh" { // unset is an error, and not ssh
		setting, _ := git.Run(ctx, "config", "--type=path", "user.signingKey")
		if key, err := Load(setting); err == nil {
			keys = append(keys, key)
		} else {
			keys = appendPublic(keys, strings.TrimPrefix(setting, "key::"))
		}
	}
	if os.Getenv("SSH_AUTH_SOCK") != "" {
		keys = append(keys, inAgent(ctx, "")...)
	}
	for i, key := range keys {
		keys[i] = recall(h, key)
	}
	keys = append(keys, remembered(h)...)
	if key, err := Load(h.PersonKey()); err == nil {
		keys = append(keys, key)
	}
	return keys, nil
}

// inAgent returns the keys of the ssh-agent at socket, or of the usual one.
func inAgent(ctx context.Context, socket string) []Key {
	listed, _ := Key{Agent: socket}.command(ctx, "ssh-add", "-L").Output() // an empty or dead agent lists none
	keys := appendPublic(nil, string(listed))
	for i := range keys {
		keys[i].Agent = socket
	}
	return keys
}

// ParsePublic returns the key in a line of a .pub file.
func ParsePublic(line string) (Key, bool) {
	keys := appendPublic(nil, line)
	if len(keys) != 1 {
		return Key{}, false
	}
	return keys[0], true
}

func appendPublic(keys []Key, lines string) []Key {
	for line := range strings.Lines(lines) {
		if public, _, _, _, err := ssh.ParseAuthorizedKey([]byte(line)); err == nil {
			keys = append(keys, Key{Public: sshsig.Spell(public)})
		}
	}
	return keys
}
