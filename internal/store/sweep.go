package store

import (
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// Sweep removes the temporary files that were last written before a moment,
// which a crash left. Any that stay are harmless.
func (s *Store) Sweep(before time.Time) {
	for _, pattern := range []string{
		"tmp_*", "lonca/tmp_*", "lonca/*/tmp_*", "objects/??/tmp_*", "objects/pack/tmp_*", "objects/pack/.tmp-*",
	} {
		paths, _ := fs.Glob(os.DirFS(s.dir), pattern) // the patterns are well formed
		for _, path := range paths {
			path = filepath.Join(s.dir, path)
			if info, err := os.Lstat(path); err == nil && info.ModTime().Before(before) {
				_ = os.Remove(path)
			}
		}
	}
}
