package checks

import (
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"
	"syscall"

	"lonca.dev/lonca/internal/git/object"
)

// maxCheckoutFiles is the most files in a tree that checks run on.
const maxCheckoutFiles = 1_000_000

// checkout is a working tree that is kept between checks. Files come straight
// from their blobs: no attribute, filter or export-ignore applies.
type checkout struct {
	*folder[object.Node]
	// wanted is the files of tree.
	tree   object.ID
	wanted map[string]object.Node
}

func newCheckout(dir string) *checkout { return &checkout{folder: newFolder[object.Node](dir)} }

// update makes the checkout hold exactly tree. Files that differ from those
// in builtFrom are written again too, so that tools that go by modification
// time never take them for what a cache built from that tree.
func (c *checkout) update(objects object.Reader, tree, builtFrom object.ID) error {
	if err := c.want(objects, tree); err != nil {
		return err
	}
	if !builtFrom.IsZero() {
		deltas, err := object.Diff(objects, builtFrom, tree, maxCheckoutFiles)
		if err != nil {
			return err
		}
		for _, d := range deltas {
			delete(c.files, d.Path)
		}
	}
	err := c.become(c.wanted, func(root *os.Root, name string, node object.Node) error {
		data, err := object.Read(objects, object.TypeBlob, node.ID)
		switch {
		case err != nil:
			return err
		case node.Mode == object.ModeSymlink:
			return root.Symlink(string(data), name)
		case node.Mode == object.ModeExecutable:
			return root.WriteFile(name, data, 0o755)
		default:
			return root.WriteFile(name, data, 0o644)
		}
	})
	if errors.Is(err, syscall.ENAMETOOLONG) {
		return fmt.Errorf("%w: %w", object.ErrTooLarge, err)
	}
	return err
}

// want brings wanted up to tree by their difference.
func (c *checkout) want(objects object.Reader, tree object.ID) error {
	deltas, err := object.Diff(objects, c.tree, tree, maxCheckoutFiles)
	if errors.Is(err, object.ErrMissing) || c.wanted == nil { // the last tree never landed
		c.tree = object.ID{}
		c.wanted = make(map[string]object.Node)
		deltas, err = object.Diff(objects, object.ID{}, tree, maxCheckoutFiles)
	}
	if err != nil {
		return err
	}
	for _, d := range deltas {
		delete(c.wanted, d.Path)
		if d.New.Exists() && d.New.Mode != object.ModeSubmodule {
			c.wanted[d.Path] = d.New
		}
	}
	c.tree = tree
	return nil
}

// link fills the directory name with links to what is in source. Tools can
// then keep their own caches beside the dependencies, which stay read-only.
func (c *checkout) link(name, source string) error {
	entries, err := os.ReadDir(source)
	if err != nil {
		return fmt.Errorf("verification.links: %w", err)
	}
	root, err := os.OpenRoot(c.dir)
	if err != nil {
		return err
	}
	defer root.Close()
	// Where the tree has something of its own in the way, it is tested with that.
	_ = root.MkdirAll(name, 0o755)
	for _, e := range entries {
		if !strings.HasPrefix(e.Name(), ".cache") && !strings.HasPrefix(e.Name(), ".vite") {
			_ = root.Symlink(filepath.Join(source, e.Name()), path.Join(name, e.Name()))
		}
	}
	return nil
}
