package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// systemSecrets are files among the system's that hold credentials: npm
// keeps its global tokens beside its installation.
var systemSecrets = []string{"/usr/etc/npmrc", "/usr/local/etc/npmrc", "/opt/homebrew/etc/npmrc"}

// keptSecrets are where package managers keep credentials, or URLs with them, in a directory that is
// otherwise fit to share: a virtual or Conda environment, Go's module cache, an installation of Node.js.
var keptSecrets = []string{"pip.conf", ".condarc", "condarc", "cache/vcs", ".npmrc", "node_modules/npm/npmrc"}

// secrets returns those of both kinds that s would otherwise let the command read.
func (s Spec) secrets() []string {
	found := resolve(systemSecrets)
	for _, dir := range outermost(s.ReadOnly) {
		for _, name := range keptSecrets {
			if info, err := os.Lstat(filepath.Join(dir, name)); err == nil && info.Mode()&os.ModeSymlink == 0 {
				found = append(found, filepath.Join(dir, name))
			}
		}
	}
	return found
}

// Readable returns the existing paths that s may read, none of which holds a hidden one.
func (s Spec) Readable() []string { return s.readableWithout(slices.Concat(s.secrets(), s.Hidden)) }

func (s Spec) readableWithout(hidden []string) []string {
	return outermost(carve(slices.Concat(systemPaths(), s.ReadOnly), resolve(hidden)))
}

// resolve returns where each of the absolute paths that exist really is.
func resolve(paths []string) []string {
	var found []string
	for _, path := range paths {
		if resolved, err := filepath.EvalSymlinks(path); err == nil && filepath.IsAbs(path) {
			found = append(found, resolved)
		}
	}
	return found
}

// outermost returns, in order, the paths that lie below no other.
func outermost(paths []string) []string {
	var kept []string
	for _, path := range slices.Sorted(slices.Values(paths)) {
		if !WithinAny(path, kept) {
			kept = append(kept, path)
		}
	}
	return kept
}

// carve replaces each directory that holds a hidden path by its other children.
func carve(paths, hidden []string) []string {
	var kept []string
	for _, path := range paths {
		resolved, err := filepath.EvalSymlinks(path)
		switch {
		case err != nil || WithinAny(resolved, hidden):
		case holdsAny(resolved, hidden):
			entries, _ := os.ReadDir(path) // what cannot be listed stays out
			var children []string
			for _, e := range entries {
				// A link back to a directory that is being carved would never end.
				child := filepath.Join(path, e.Name())
				if target, _ := filepath.EvalSymlinks(child); e.IsDir() || !holdsAny(target, hidden) {
					children = append(children, child)
				}
			}
			kept = append(kept, carve(children, hidden)...)
		default:
			kept = append(kept, path)
		}
	}
	return kept
}

// Within reports whether path is dir or lies below it. Both must be clean and absolute.
func Within(path, dir string) bool {
	rest, ok := strings.CutPrefix(path, strings.TrimSuffix(dir, "/"))
	return ok && dir != "" && (rest == "" || rest[0] == '/')
}

// WithinAny reports whether path is within one of dirs.
func WithinAny(path string, dirs []string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return Within(path, dir) })
}

func holdsAny(dir string, paths []string) bool {
	return slices.ContainsFunc(paths, func(path string) bool { return Within(path, dir) })
}

// Overlap returns the first of others that, links followed, holds path or lies within it, or "".
func Overlap(path string, others []string) string {
	for _, resolved := range resolve([]string{path}) {
		for _, other := range resolve(others) {
			if Within(resolved, other) || Within(other, resolved) {
				return other
			}
		}
	}
	return ""
}

// ancestors returns the directories above paths, without the root.
func ancestors(paths []string) []string {
	var dirs []string
	for _, path := range paths {
		for i := 1; i < len(path); i++ {
			if path[i] == '/' {
				dirs = append(dirs, path[:i])
			}
		}
	}
	slices.Sort(dirs)
	return slices.Compact(dirs)
}
