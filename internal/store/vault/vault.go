// Package vault keeps private payloads, encrypted, where no ref leads and no
// fetch reaches. They arrive with the journal and settle into segment files.
package vault

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"sync"

	"lonca.dev/lonca/internal/base/disk"
	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/internal/store/journal"
)

// Dir is where in a store the segments are.
const Dir = "lonca/private"

// Key is an AES-256 key.
type Key [32]byte

// ErrGone is returned for a payload that the vault does not hold.
var ErrGone = errors.New("the private data is not in this store")

// Vault is safe for concurrent use.
type Vault struct {
	store string
	disk  disk.Disk
	aead  cipher.AEAD
	// naming is the key of Pseudonym.
	naming []byte

	mu   sync.Mutex
	held map[oplog.Private][]byte

	segmentMu sync.Mutex
	// latest is the segment read last, since readers go through the log in order.
	latest segment
}

// Open opens the vault of the store at dir. Payloads that are still in the
// journal must be passed to Hold.
func Open(dir string, key Key, d disk.Disk) (*Vault, error) {
	block, err := aes.NewCipher(key[:])
	if err != nil {
		return nil, err
	}
	aead, err := cipher.NewGCMWithRandomNonce(block)
	if err != nil {
		return nil, err
	}
	naming, err := hkdf.Expand(sha256.New, key[:], "lonca pseudonyms", sha256.Size)
	return &Vault{store: dir, disk: d, aead: aead, naming: naming, held: make(map[oplog.Private][]byte)}, err
}

// Pseudonym returns what stands for a private name in public. It is always the same, and takes the key to guess.
func (v *Vault) Pseudonym(name string) string {
	const length = 12
	mac := hmac.New(sha256.New, v.naming)
	mac.Write([]byte(name))
	return hex.EncodeToString(mac.Sum(nil)[:length])
}

// Seal encrypts p, to be found by digest. The caller sets the entry's position.
func (v *Vault) Seal(digest oplog.Digest, p oplog.Payload) journal.Sealed {
	plain := make([]byte, oplog.SaltBytes, oplog.SaltBytes+len(p.Data)+v.aead.Overhead())
	copy(plain, p.Salt)
	plain = append(plain, p.Data...)
	return journal.Sealed{Private: oplog.Private{Digest: digest}, Box: v.aead.Seal(plain[:0], nil, plain, digest[:])}
}

// Hold makes payloads that are in the journal readable.
func (v *Vault) Hold(sealed []journal.Sealed) {
	v.mu.Lock()
	defer v.mu.Unlock()
	for _, s := range sealed {
		v.held[s.Private] = s.Box
	}
}

// Forget drops a payload that is no longer needed, unless it has already settled.
func (v *Vault) Forget(ref oplog.Private) {
	v.mu.Lock()
	defer v.mu.Unlock()
	delete(v.held, ref)
}

// Read returns a payload, or ErrGone.
func (v *Vault) Read(ref oplog.Private) (oplog.Payload, error) {
	v.mu.Lock()
	box, ok := v.held[ref]
	v.mu.Unlock()
	if !ok {
		var err error
		if box, err = v.readSettled(ref); err != nil {
			return oplog.Payload{}, err
		}
	}
	plain, err := v.aead.Open(nil, nil, box, ref.Digest[:])
	if err != nil {
		return oplog.Payload{}, fmt.Errorf("decrypt the private data of entry %d: %w", ref.Seq, err)
	}
	return oplog.Payload{Salt: plain[:oplog.SaltBytes], Data: plain[oplog.SaltBytes:]}, nil
}
