package gitremote

import (
	"context"
	"crypto/ed25519"
	"encoding/pem"
	"errors"
	"fmt"
	"os/exec"
	"strings"

	"golang.org/x/crypto/ssh"
)

// NewSSHKey gives r a key of its own, to be enrolled with the server as a deploy key.
func (r *Remote) NewSSHKey() error {
	_, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		return err
	}
	return r.setSSHKey(private)
}

// UseSSHKey gives r the key in a file's content, which must need no passphrase.
func (r *Remote) UseSSHKey(file []byte) error {
	private, err := ssh.ParseRawPrivateKey(file)
	if _, locked := errors.AsType[*ssh.PassphraseMissingError](err); locked {
		return errors.New("the SSH key has a passphrase, which the daemon cannot give")
	} else if err != nil {
		return fmt.Errorf("not a private SSH key: %w", err)
	}
	return r.setSSHKey(private)
}

func (r *Remote) setSSHKey(private any) error {
	block, err := ssh.MarshalPrivateKey(private, "lonca mirror")
	if err == nil {
		r.SSHKey = string(pem.EncodeToMemory(block))
	}
	return err
}

// PublicKey returns the public half of r's SSH key, as in authorized_keys, or "" if it has none.
func (r Remote) PublicKey() string {
	signer, err := ssh.ParsePrivateKey([]byte(r.SSHKey))
	if err != nil {
		return ""
	}
	return strings.TrimSpace(string(ssh.MarshalAuthorizedKey(signer.PublicKey())))
}

// PinHost keeps what a known_hosts file says of r's server, and reports whether it says anything.
func (r *Remote) PinHost(ctx context.Context, knownHosts string) bool {
	place, err := r.Place()
	if err != nil {
		return false
	}
	// It fails if there is nothing.
	found, _ := exec.CommandContext(ctx, "ssh-keygen", "-F", place.KnownAs(), "-f", knownHosts).Output()
	r.KnownHosts = string(found)
	return len(found) > 0
}
