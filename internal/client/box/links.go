package box

import (
	"errors"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"strings"

	"lonca.dev/lonca/internal/base/home"
)

// links yields the name in the workspace, and the place on this machine, of each dependency directory that checks get.
func (b *Box) links() iter.Seq2[string, string] {
	return func(yield func(name, dir string) bool) {
		for _, link := range b.Plan.Links {
			name, dir, _ := strings.Cut(link, "=")
			if !yield(filepath.Clean(name), home.Expand(dir, b.user)) {
				return
			}
		}
	}
}

// linkDependencies lets the agent build and test as the checks do. Git ignores the links.
func (b *Box) linkDependencies() error {
	root, err := os.OpenRoot(b.Plan.Places.Workspace)
	if err != nil {
		return err
	}
	defer root.Close()
	for name, dir := range b.links() {
		_, missing := os.Stat(dir)
		if _, free := root.Lstat(name); missing != nil || free == nil {
			continue
		}
		if err := root.MkdirAll(filepath.Dir(name), 0o755); err != nil {
			return err
		}
		if err := root.Symlink(dir, name); err != nil {
			return err
		}
		if err := exclude(root, name); err != nil {
			return err
		}
	}
	return nil
}

func exclude(root *os.Root, name string) error {
	if err := root.MkdirAll(".git/info", 0o755); err != nil {
		return err
	}
	file, err := root.OpenFile(".git/info/exclude", os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(file, "\n/%s\n", name)
	return errors.Join(err, file.Close())
}
