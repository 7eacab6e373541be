// Package keyring keeps the daemon's keys for one repository, in files that only it can read.
package keyring

import (
	"crypto/ed25519"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"lonca.dev/lonca/internal/base/disk"
	"lonca.dev/lonca/internal/base/fault"
	"lonca.dev/lonca/internal/store/vault"
)

const (
	secretBytes = 32
	vaultFile   = "vault.key"
	lostHint    = "put it back; or stop the daemon, move the store and its keys away, " +
		"and run lonca restore on a backup or on that store"
)

// Keyring is safe for concurrent use.
type Keyring struct {
	dir string

	mu     sync.Mutex
	signer ed25519.PrivateKey
}

// At returns the keyring in dir.
func At(dir string) *Keyring { return &Keyring{dir: dir} }

// NewSigningKey makes and saves a key for signing the log, and returns its public half.
func (k *Keyring) NewSigningKey() (ed25519.PublicKey, error) {
	public, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		return nil, err
	}
	return public, k.save(signingFile(public), private.Seed())
}

// Signer returns the private half of public.
func (k *Keyring) Signer(public ed25519.PublicKey) (ed25519.PrivateKey, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.signer != nil && public.Equal(k.signer.Public()) {
		return k.signer, nil
	}
	seed, err := k.read(signingFile(public))
	if err != nil {
		return nil, err
	}
	signer := ed25519.NewKeyFromSeed(seed)
	if !public.Equal(signer.Public()) {
		return nil, damaged(filepath.Join(k.dir, signingFile(public)))
	}
	k.signer = signer
	return signer, nil
}

// Retire deletes the private half of public, which must have signed its last.
func (k *Keyring) Retire(public ed25519.PublicKey) error {
	return disk.Disk{}.Remove(filepath.Join(k.dir, signingFile(public)))
}

// EnsureVaultKey is VaultKey, and makes one if there is none. It replaces
// none, since a store of this name may have been moved away, to come back.
func (k *Keyring) EnsureVaultKey() (vault.Key, error) {
	key, err := k.VaultKey()
	if errors.Is(err, os.ErrNotExist) {
		rand.Read(key[:])
		err = k.save(vaultFile, key[:])
	}
	return key, err
}

// VaultKey returns the key that encrypts private data.
func (k *Keyring) VaultKey() (vault.Key, error) {
	secret, err := k.read(vaultFile)
	if err != nil {
		return vault.Key{}, err
	}
	return vault.Key(secret), nil
}

func signingFile(public ed25519.PublicKey) string { return fmt.Sprintf("log-%.8x.key", []byte(public)) }

func (k *Keyring) save(name string, secret []byte) error {
	var d disk.Disk
	if err := os.MkdirAll(k.dir, 0o700); err != nil {
		return err
	}
	if err := d.Save(filepath.Join(k.dir, name), secret); err != nil {
		return err
	}
	return d.SyncDir(filepath.Dir(k.dir))
}

func (k *Keyring) read(name string) ([]byte, error) {
	path := filepath.Join(k.dir, name)
	secret, err := os.ReadFile(path)
	if err != nil {
		return nil, fault.Failf("read the daemon's key: %w", err).Hintf(lostHint)
	}
	if len(secret) != secretBytes {
		return nil, damaged(path)
	}
	return secret, nil
}

func damaged(path string) error {
	return fault.Failf("the daemon's key %s is damaged", path).Hintf(lostHint)
}
