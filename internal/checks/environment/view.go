package environment

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"lonca.dev/lonca/internal/base/disk"
	"lonca.dev/lonca/internal/base/home"
	"lonca.dev/lonca/internal/checks/toolchain"
	"lonca.dev/lonca/sandbox"
)

// View is one sandbox's own writable copy of an environment, and of the directories in verification.links.
// With overlays it costs no time and no space until it is written in. Without, the files are copied.
type View struct {
	// Environment may be nil.
	Environment *Environment
	Links       []string
	// Tree is the directory of the working tree, and At where the sandbox sees it.
	Tree, At string
	// Dir holds what the sandbox writes. The sandbox must have no other way to it.
	Dir string
	// Mounts and Overlays are what the sandbox's back end has.
	Mounts, Overlays bool
	// Lasting keeps what was written, for as long as the environment stays the same.
	Lasting bool
	// Copy, if set, makes one directory the same as another, in place of a plain copy.
	Copy func(from, to string) error
}

// part is a path of the tree, and what fills it.
type part struct {
	name, from string
	// root is where the tree was when the files were written.
	root string
}

func (v View) parts() []part {
	var parts []part
	if e := v.Environment; e != nil {
		for _, name := range e.Outputs {
			parts = append(parts, part{name, filepath.Join(e.tree(), name), e.Tree})
		}
	}
	user, _ := os.UserHomeDir() // without one, no link starts there
	for _, link := range v.Links {
		name, dir, _ := strings.Cut(link, "=")
		p := part{name: path.Clean(name), from: home.Expand(dir, user)}
		if root, ok := strings.CutSuffix(p.from, "/"+p.name); ok {
			p.root = root
		}
		if resolved, err := filepath.EvalSymlinks(p.from); err == nil {
			p.from = resolved
		}
		if !slices.ContainsFunc(parts, func(other part) bool { return other.name == p.name }) {
			parts = append(parts, p)
		}
	}
	return parts
}

// Paths returns those that the view fills in the tree.
func (v View) Paths() []string {
	var names []string
	for _, p := range v.parts() {
		names = append(names, p.name)
	}
	return names
}

// Apply sets the view up, and adds to spec what gives it to a sandbox. It reports whether it has started afresh.
func (v View) Apply(spec *sandbox.Spec) (fresh bool, err error) {
	parts := v.parts()
	if len(parts) == 0 && v.Environment == nil {
		return false, nil
	}
	mark := filepath.Join(v.Dir, "shows")
	shows := fmt.Sprint(parts, v.At, v.Overlays)
	if v.Overlays {
		shows += sandbox.Boot()
	}
	if v.Environment != nil {
		shows += v.Environment.Made
	}
	shown, _ := os.ReadFile(mark) // without one it is new
	fresh = !v.Lasting || string(shown) != shows
	if fresh {
		if err := disk.Empty(v.Dir, v.homeCopy()); err != nil {
			return false, err
		}
	}
	root, err := os.OpenRoot(v.Tree)
	if err != nil {
		return false, err
	}
	defer root.Close()
	for i, p := range parts {
		if err := v.show(spec, root, p, filepath.Join(v.Dir, fmt.Sprint(i)), fresh); err != nil {
			return false, fmt.Errorf("put %s in the tree: %w", p.name, err)
		}
	}
	if err := v.showHome(spec, fresh); err != nil {
		return false, err
	}
	return fresh, os.WriteFile(mark, []byte(shows), 0o600)
}

func (v View) homeCopy() string { return filepath.Join(v.Dir, "home") }

func (v View) showHome(spec *sandbox.Spec, fresh bool) error {
	e := v.Environment
	if e == nil {
		return nil
	}
	m := sandbox.Mount{From: e.home(), At: HomePath, Changes: filepath.Join(v.Dir, "changes")}
	if !v.Overlays {
		m = sandbox.Mount{From: v.homeCopy(), At: HomePath, Writable: true}
		if fresh {
			if err := v.copy(e.home(), m.From); err != nil {
				return err
			}
		}
	}
	spec.Mounts = append(spec.Mounts, m)
	has := func(name string) bool {
		_, err := os.Lstat(filepath.Join(e.home(), name))
		return err == nil
	}
	spec.Env = variables(spec.Env, v.At, v.home(), has, e.Outputs)
	return nil
}

// home returns where the sandbox sees the environment's home.
func (v View) home() string {
	if v.Mounts {
		return HomePath
	}
	return v.homeCopy()
}

func (v View) show(spec *sandbox.Spec, root *os.Root, p part, changes string, fresh bool) error {
	info, err := os.Lstat(p.from)
	if err != nil {
		return err
	}
	// A link on the way could lead a mount or a copy anywhere. The tree then has its own there.
	for dir := path.Dir(p.name); dir != "."; dir = path.Dir(dir) {
		if found, err := root.Lstat(dir); err == nil && !found.IsDir() {
			return nil
		}
	}
	found, missing := root.Lstat(p.name)
	if missing == nil && (!found.IsDir() && info.IsDir() || fresh && !info.IsDir()) {
		if err := root.RemoveAll(p.name); err != nil {
			return err
		}
		missing = fs.ErrNotExist
	}
	if err := root.MkdirAll(path.Dir(p.name), 0o755); err != nil {
		return err
	}
	user, _ := os.UserHomeDir() // it only narrows what is shared
	spec.ReadOnly = append(spec.ReadOnly, toolchain.Behind(p.from, user)...)
	target := filepath.Join(v.Tree, p.name)
	switch {
	case info.IsDir() && v.Overlays:
		m := sandbox.Mount{From: p.from, At: path.Join(v.At, p.name), Changes: changes}
		spec.Mounts = append(spec.Mounts, m)
		if fresh {
			err = v.relocate(p, m.Upper())
		}
		return errors.Join(err, root.MkdirAll(p.name, 0o755))
	case !fresh && missing == nil:
		return nil
	case info.IsDir():
		if err := v.copy(p.from, target); err != nil {
			return err
		}
		return v.relocate(p, target)
	}
	source, err := os.OpenRoot(v.Environment.tree())
	if err != nil {
		return err
	}
	defer source.Close()
	return CopyFile(source, root, p.name)
}

func (v View) copy(from, to string) error {
	if v.Copy != nil {
		return v.Copy(from, to)
	}
	return CopyDir(from, to)
}

// CopyDir makes to a copy of from, with its links, modes and times.
func CopyDir(from, to string) error {
	if err := disk.Empty(to); err != nil {
		return err
	}
	source, err := os.OpenRoot(from)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.OpenRoot(to)
	if err != nil {
		return err
	}
	defer target.Close()
	return fs.WalkDir(source.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir():
			return target.MkdirAll(name, 0o755)
		case entry.Type().IsRegular() || entry.Type() == fs.ModeSymlink:
			return CopyFile(source, target, name)
		}
		return nil
	})
}

// anchored are the files of node_modules and of a virtual environment that can name the tree by its whole path:
// links to its packages, launchers, and what an editable install leaves.
var anchored = []string{
	"*", "@*/*", ".bin/*", "bin/*", "lib/*/site-packages/*.pth", "lib/*/site-packages/*.egg-link",
	"lib/*/site-packages/_*editable*.py", "lib/*/site-packages/*.dist-info/direct_url.json",
}

// relocate writes into dir each such file of p as it must be for the tree at hand.
func (v View) relocate(p part, dir string) error {
	if p.root == "" || p.root == v.At {
		return nil
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	source, err := os.OpenRoot(p.from)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer target.Close()
	for _, pattern := range anchored {
		names, _ := fs.Glob(source.FS(), pattern) // the patterns are well formed
		for _, name := range names {
			if err := relocateFile(source, target, name, p.root, v.At); err != nil {
				return err
			}
		}
	}
	return nil
}

func relocateFile(source, target *os.Root, name, from, to string) error {
	const largest = 256 << 10
	info, err := source.Lstat(name)
	if err != nil || info.IsDir() || info.Size() > largest {
		return nil //nolint:nilerr // what lies behind a link is not the directory's own
	}
	link, _ := source.Readlink(name) // most files are no links
	content := []byte(link)
	if info.Mode().IsRegular() {
		if content, err = source.ReadFile(name); err != nil {
			return err
		}
	}
	moved := replacePath(content, from, to)
	if bytes.Equal(moved, content) || bytes.ContainsRune(content, 0) {
		return nil
	}
	if err := errors.Join(target.MkdirAll(path.Dir(name), 0o755), target.RemoveAll(name)); err != nil {
		return err
	}
	if link != "" {
		return target.Symlink(string(moved), name)
	}
	return target.WriteFile(name, moved, info.Mode().Perm())
}

// replacePath replaces a directory's path, but not where it is only the start of another's name.
func replacePath(content []byte, from, to string) []byte {
	var moved []byte
	for {
		before, after, found := bytes.Cut(content, []byte(from))
		moved = append(moved, before...)
		switch {
		case !found:
			return moved
		case len(after) == 0 || bytes.ContainsAny(after[:1], "/\"':\r\n "):
			moved = append(moved, to...)
		default:
			moved = append(moved, from...)
		}
		content = after
	}
}

// Excludes returns the lines that make Git ignore paths.
func Excludes(paths []string) string {
	literal := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, " ", `\ `, "\n", "?")
	var lines strings.Builder
	for _, name := range paths {
		lines.WriteString("/" + literal.Replace(name) + "\n")
	}
	return lines.String()
}
