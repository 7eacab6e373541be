package sandbox_test

import "testing"

// PostgreSQL and others refuse to start as root, or as a user that has no name.
func TestACommandIsNeverRoot(t *testing.T) {
	eachBackend(t, func(b box) {
		if b.backend.Name != "bubblewrap" {
			return // only a namespace can give it another number
		}
		if exit, out := b.run(`test "$(id -u)" != 0 && id -un && touch own && test -O own`); exit != 0 {
			b.Errorf("exit %d: %s", exit, out)
		}
	})
}
