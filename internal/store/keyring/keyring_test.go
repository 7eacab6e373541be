package keyring_test

import (
	"cmp"
	"crypto/ed25519"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"lonca.dev/lonca/internal/store/keyring"
)

func TestADamagedKeyIsNeverUsed(t *testing.T) {
	dir := t.TempDir()
	ring := keyring.At(dir)
	first, firstErr := ring.NewSigningKey()
	second, secondErr := ring.NewSigningKey()
	files, err := filepath.Glob(filepath.Join(dir, "*"))
	if err := cmp.Or(firstErr, secondErr, err); err != nil {
		t.Fatal(err)
	}
	// One file now holds the other's key, and that one half of its own.
	key, err := os.ReadFile(files[0])
	if err != nil {
		t.Fatal(err)
	}
	for file, content := range map[string][]byte{files[1]: key, files[0]: key[:len(key)/2]} {
		if err := os.WriteFile(file, content, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for _, public := range []ed25519.PublicKey{first, second} {
		if _, err := keyring.At(dir).Signer(public); err == nil || !strings.Contains(err.Error(), "damaged") {
			t.Errorf("%x: %v", public, err)
		}
	}
}
