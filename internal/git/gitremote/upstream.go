package gitremote

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/hiddeco/sshsig"
	"golang.org/x/crypto/ssh"

	"lonca.dev/lonca/internal/git/object"
)

// Upstream is the private payload of an upstream, as JSON.
type Upstream struct {
	Remote
	// Token is for the forge's API, which is at API if not in the usual place.
	Token string `json:"token,omitempty"`
	API   string `json:"api,omitempty"`
	// SigningKey is a private SSH key in OpenSSH's format, which signs the commits that are made for it.
	SigningKey string `json:"signing_key,omitempty"`
	// Every is the time between two looks at it, if not the usual.
	Every time.Duration `json:"every,omitempty"`
}

// Web returns the repository's address over HTTP, which for any other transport is the usual one.
func (u Upstream) Web() (string, error) {
	place, err := u.Place()
	switch {
	case err != nil:
		return "", err
	case place.Transport == HTTP || place.Transport == HTTPS:
		return u.URL, nil
	case place.Transport == File:
		return "", errors.New("a directory has no pull requests")
	default:
		return "https://" + place.Host + "/" + strings.TrimPrefix(place.Path, "/"), nil
	}
}

// Check returns why u cannot be used, or nil.
func (u Upstream) Check() error {
	if u.API != "" {
		if err := (Remote{URL: u.API, Password: u.Token}).Check(); err != nil {
			return fmt.Errorf("the API's address: %w", err)
		}
	}
	return u.Remote.Check()
}

// Sign returns a commit signed as git commit -S would with an SSH key, or as it is if u has no key.
func (u Upstream) Sign(commit object.Object) (object.Object, error) {
	if u.SigningKey == "" {
		return commit, nil
	}
	signer, err := ssh.ParsePrivateKey([]byte(u.SigningKey))
	if err != nil {
		return object.Object{}, fmt.Errorf("read the signing key: %w", err)
	}
	signature, err := sshsig.Sign(bytes.NewReader(commit.Data), signer, sshsig.HashSHA512, "git")
	if err != nil {
		return object.Object{}, fmt.Errorf("sign a commit: %w", err)
	}
	return object.Signed(commit, sshsig.Armor(signature)), nil
}
