package box

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"lonca.dev/lonca/internal/base/fault"
	"lonca.dev/lonca/internal/harness"
	"lonca.dev/lonca/sandbox"
)

// HomeFiles returns the harness's files that the user has, relative to the home directory.
func (b *Box) HomeFiles() []string {
	names := slices.Concat(b.Plan.HomeFiles, slices.Collect(maps.Keys(b.Plan.HomeKeys)))
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool {
		path := filepath.Join(b.user, name)
		info, err := os.Stat(path)
		return err != nil || !info.Mode().IsRegular() || !filepath.IsLocal(name) ||
			sandbox.Overlap(path, b.Spec.Hidden) != ""
	})
}

// furnishHome gives the agent its own copy of each, and then the settings that its harness needs in a box.
// The root keeps a link that the agent left from leading a write anywhere else.
func (b *Box) furnishHome() error {
	root, err := os.OpenRoot(b.private)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, name := range b.HomeFiles() {
		if err := b.copyIfNewer(root, name); err != nil {
			return fault.Failf("copy ~/%s into the box: %w", name, err).Hintf("correct the file, or move it away")
		}
	}
	for name, template := range b.Plan.HomeSettings {
		content := harness.Setup{Workspace: b.Plan.Places.Workspace}.Fill(template)
		if err := overlay(root, name, []byte(content)); err != nil {
			return fmt.Errorf("write the box's ~/%s: %w", name, err)
		}
	}
	return nil
}

// copyIfNewer leaves a copy alone that is newer, since the harness may have renewed the login in it.
func (b *Box) copyIfNewer(root *os.Root, name string) error {
	source := filepath.Join(b.user, name)
	theirs, err := os.Stat(source)
	if err != nil {
		return err
	}
	if own, err := root.Lstat(name); err == nil && own.ModTime().After(theirs.ModTime()) {
		return nil
	}
	data, err := os.ReadFile(source)
	if err != nil {
		return err
	}
	if slices.Contains(b.Plan.HomeFiles, name) {
		return rewrite(root, name, data)
	}
	if data, err = harness.Keep(name, data, b.Plan.HomeKeys[name]); err != nil {
		return err
	}
	return overlay(root, name, data)
}

// overlay sets keys in one of the agent's files of settings.
func overlay(root *os.Root, name string, keys []byte) error {
	own, _ := readRegular(root, name) // what cannot be read is replaced
	data, err := harness.Overlay(name, own, keys)
	if err != nil {
		return err
	}
	return rewrite(root, name, data)
}

func rewrite(root *os.Root, name string, data []byte) error {
	if err := root.Remove(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := root.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return err
	}
	return root.WriteFile(name, data, 0o600)
}
