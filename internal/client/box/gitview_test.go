package box

import (
	"bytes"
	"path/filepath"
	"testing"

	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/format/index"
)

// Whatever the agent's index holds, the view's leads Git neither into a submodule nor out of the working tree.
func FuzzHarmlessIndex(f *testing.F) {
	var seed bytes.Buffer
	if err := index.NewEncoder(&seed).Encode(&index.Index{Version: 2, Entries: []*index.Entry{
		{Name: "../up", Mode: filemode.Regular}, {Name: ".GIT/config", Mode: filemode.Regular},
		{Name: "file", Mode: filemode.Regular}, {Name: "odd", Mode: filemode.Submodule | 1},
		{Name: "sub", Mode: filemode.Submodule, Stage: index.OurMode},
	}}); err != nil {
		f.Fatal(err)
	}
	f.Add(seed.Bytes())
	f.Fuzz(func(t *testing.T, theirs []byte) {
		ours, err := harmlessIndex(theirs)
		if err != nil {
			if bytes.Equal(theirs, seed.Bytes()) {
				t.Fatal(err)
			}
			return
		}
		var got index.Index
		if err := index.NewDecoder(bytes.NewReader(ours)).Decode(&got); err != nil {
			t.Fatal(err)
		}
		for _, e := range got.Entries {
			if !filepath.IsLocal(e.Name) || e.Name == ".GIT/config" || !e.Mode.IsFile() && !e.SkipWorktree {
				t.Errorf("the view has %v", e)
			}
		}
	})
}
