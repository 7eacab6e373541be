// Package sshsig verifies people's signatures, which are OpenSSH's SSHSIG. It does no I/O.
package sshsig

import (
	"bytes"
	"crypto/rsa"
	"errors"
	"fmt"
	"strings"

	"github.com/hiddeco/sshsig"
	"golang.org/x/crypto/ssh"
)

// Spell returns the one spelling of a public key that the log uses: its type and its base64.
func Spell(key ssh.PublicKey) string {
	return strings.TrimSpace(string(ssh.MarshalAuthorizedKey(key)))
}

func parse(key string) (ssh.PublicKey, error) {
	public, _, _, _, err := ssh.ParseAuthorizedKey([]byte(key))
	if err != nil || Spell(public) != key {
		return nil, errors.New("the key is not an SSH public key, written as its type and its base64")
	}
	return public, nil
}

// CheckKey returns an error unless key is one that a person may enrol.
func CheckKey(key string) error {
	const fewestBits = 2048
	public, err := parse(key)
	if err != nil {
		return err
	}
	switch public.Type() {
	case ssh.KeyAlgoED25519, ssh.KeyAlgoSKED25519, ssh.KeyAlgoSKECDSA256, ssh.KeyAlgoECDSA256,
		ssh.KeyAlgoECDSA384, ssh.KeyAlgoECDSA521:
		return nil
	case ssh.KeyAlgoRSA:
		if bits := public.(ssh.CryptoPublicKey).CryptoPublicKey().(*rsa.PublicKey).N.BitLen(); bits < fewestBits {
			return fmt.Errorf("an RSA key of %d bits is too weak", bits)
		}
		return nil
	default:
		return fmt.Errorf("a key of type %s cannot be enrolled", public.Type())
	}
}

// NeedsTouch reports whether key is a security key's. Verify accepts from it
// only signatures in which the device says that it was touched.
func NeedsTouch(key string) bool {
	kind, _, _ := strings.Cut(key, " ")
	return kind == ssh.KeyAlgoSKED25519 || kind == ssh.KeyAlgoSKECDSA256
}

// Fingerprint returns key as ssh-keygen -l shows it, or "" if it is malformed.
func Fingerprint(key string) string {
	public, err := parse(key)
	if err != nil {
		return ""
	}
	return ssh.FingerprintSHA256(public)
}

// Unarmor returns the blob in a signature as ssh-keygen writes it.
func Unarmor(armored []byte) ([]byte, error) {
	signature, err := sshsig.Unarmor(armored)
	if err != nil {
		return nil, fmt.Errorf("read signature: %w", err)
	}
	return signature.Marshal(), nil
}

// Verify returns an error unless signature is key's on message in namespace.
func Verify(key, namespace string, message, signature []byte) error {
	public, err := parse(key)
	if err != nil {
		return err
	}
	parsed, err := sshsig.ParseSignature(signature)
	if err != nil {
		return fmt.Errorf("read signature: %w", err)
	}
	return sshsig.Verify(bytes.NewReader(message), parsed, public, parsed.HashAlgorithm, namespace)
}
