package hook

import (
	"os"
	"path/filepath"

	"lonca.dev/lonca/internal/base/disk"
	"lonca.dev/lonca/internal/client/workspace"
	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/internal/wire"
)

// maxMatches is how many files one pattern stands for.
const maxMatches = 1000

func seeFiles(w *workspace.Workspace, queries []wire.FileQuery) []wire.FileResult {
	var results []wire.FileResult
	room := int64(wire.MaxProbeBytes)
	for i, q := range queries {
		for _, path := range matches(q) {
			f := wire.FileResult{Query: i}
			f.Path, f.Missing = disk.Resolve(path, !q.Entry)
			f.Tree, f.Owner = holder(w, f.Path)
			if q.Read && f.Missing == 0 {
				f.Data, f.Unread = read(f.Path, room)
				f.Size = len(f.Data)
				room -= int64(f.Size)
			}
			results = append(results, f)
		}
	}
	return results
}

// matches expands a pattern as a shell does: a * passes over hidden files, and a pattern that matches nothing stays.
func matches(q wire.FileQuery) []string {
	var found []string
	if q.Glob {
		all, _ := filepath.Glob(q.Path) // a malformed pattern matches nothing
		for _, path := range all {
			if len(found) < maxMatches && (filepath.Base(path)[0] != '.' || filepath.Base(q.Path)[0] == '.') {
				found = append(found, path)
			}
		}
	}
	if found == nil {
		return []string{q.Path}
	}
	return found
}

// read returns the content of a regular file, and nothing for any other kind.
func read(path string, limit int64) (data []byte, unread bool) {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return nil, err != nil
	}
	if info.Size() > limit {
		return nil, true
	}
	if data, err = os.ReadFile(path); err != nil || int64(len(data)) > limit {
		return nil, true
	}
	return data, false
}

// holder returns the further working tree of w's repository that holds path, or the other session whose workspace does.
func holder(w *workspace.Workspace, path string) (tree string, owner oplog.SessionID) {
	for dir := path; dir != w.Root && dir != "/"; dir = filepath.Dir(dir) {
		if _, err := os.Lstat(dir + "/.git"); err != nil {
			continue
		}
		switch other, err := workspace.Find(dir); {
		case err != nil:
			return "", "?"
		case other == nil || other.Session == nil:
		case other.Session.Token != w.Session.Token:
			return "", other.Session.ID()
		default:
			return dir, ""
		}
	}
	return "", ""
}
