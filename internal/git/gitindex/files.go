package gitindex

import (
	"bytes"
	"os"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/index"

	"lonca.dev/lonca/internal/git/object"
)

// Write makes an index of files. It has no times, so Git reads each file that it is asked about.
func Write(path string, files map[string]object.Node) error {
	listed := index.Index{Version: 2}
	for name, file := range files {
		listed.Entries = append(listed.Entries, &index.Entry{Name: name, Mode: file.Mode, Hash: plumbing.Hash(file.ID)})
	}
	var encoded bytes.Buffer
	if err := index.NewEncoder(&encoded).Encode(&listed); err != nil {
		return err
	}
	return os.WriteFile(path, encoded.Bytes(), 0o600)
}

// Read returns the files of an index that has no conflicts, and is neither split nor sparse.
func Read(path string) (map[string]object.Node, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	var listed index.Index
	if err := index.NewDecoder(f).Decode(&listed); err != nil {
		return nil, err
	}
	files := make(map[string]object.Node, len(listed.Entries))
	for _, e := range listed.Entries {
		files[e.Name] = object.Node{Mode: e.Mode, ID: object.ID(e.Hash)}
	}
	return files, nil
}
