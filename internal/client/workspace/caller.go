package workspace

import (
	"path/filepath"
)

// Around returns the nearest workspace around dir that has a session, or nil.
func Around(dir string) (*Workspace, error) {
	for {
		w, err := Find(dir)
		if err != nil || w == nil || w.Session != nil {
			return w, err
		}
		dir = filepath.Dir(w.Root)
		if dir == w.Root {
			return nil, nil
		}
	}
}

// OfCaller returns the workspace of the session that runs this process, or nil if none is seen to.
// That is one around any of dirs, or around the directory of a process that has started this one.
func OfCaller(dirs ...string) (*Workspace, error) {
	seen := make(map[string]bool)
	for _, dir := range append(dirs, callersDirectories()...) {
		if seen[dir] {
			continue
		}
		seen[dir] = true
		if w, err := Around(dir); err != nil || w != nil {
			return w, err
		}
	}
	return nil, nil
}
