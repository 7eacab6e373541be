package gitdir_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"lonca.dev/lonca/internal/git/gitcmd"
	"lonca.dev/lonca/internal/git/gitdir"
	"lonca.dev/lonca/internal/git/object"
)

// history makes a repository with Git, of loose objects that pack as deltas.
func history(tb testing.TB) (dir string, git func(args ...string), ids []object.ID) {
	dir = tb.TempDir()
	run := func(input string, args ...string) string {
		var out strings.Builder
		if err := gitcmd.Sealed(dir).Pipe(tb.Context(), strings.NewReader(input), &out, args...); err != nil {
			tb.Fatal(err)
		}
		return out.String()
	}
	var stream, content strings.Builder
	for i := range 20 {
		fmt.Fprintf(&content, "line %d %s\n", i, strings.Repeat("text ", 20))
		fmt.Fprintf(&stream, "commit refs/heads/main\ncommitter A <a@example.com> 1 +0000\ndata 0\nM 644 inline f\n"+
			"data %d\n%s\n", content.Len(), &content)
	}
	run("", "init", "-q", "--bare")
	run(stream.String(), "fast-import", "--quiet")
	for name := range strings.FieldsSeq(run("", "cat-file", "--batch-all-objects", "--batch-check=%(objectname)")) {
		id, _ := object.ParseID(name)
		ids = append(ids, id)
	}
	return dir, func(args ...string) { run("", args...) }, ids
}

func TestEveryObjectIsFoundWhileGitRepacks(t *testing.T) {
	dir, git, ids := history(t)
	for i, offsets := range []string{"true", "false", "true"} {
		objects := gitdir.OpenObjects(dir)
		if _, err := objects.Read(object.ID{1}); !errors.Is(err, object.ErrMissing) {
			t.Errorf("an absent object: %v", err)
		}
		var readers sync.WaitGroup
		read := func(ids []object.ID) {
			for _, id := range ids {
				if obj, err := objects.Read(id); err != nil || object.New(obj.Type, obj.Data).ID != id {
					t.Errorf("round %d: %s: %v", i, id, err)
				}
			}
		}
		readers.Go(func() { read(ids[:len(ids)/2]) })
		git("-c", "repack.useDeltaBaseOffset="+offsets, "repack", "-adfq")
		readers.Go(func() { read(ids) })
		read(ids)
		readers.Wait()
		if err := objects.Close(); err != nil {
			t.Fatal(err)
		}
	}
}

// FuzzDamagedPack holds that a read gives the true object or an error.
func FuzzDamagedPack(f *testing.F) {
	dir, git, ids := history(f)
	git("repack", "-adfq")
	paths, _ := filepath.Glob(filepath.Join(dir, "objects", "pack", "*.pack"))
	whole, err := os.ReadFile(paths[0])
	if err := errors.Join(err, os.Chmod(paths[0], 0o600)); err != nil {
		f.Fatal(err)
	}
	for at := 12; at < len(whole); at += len(whole) / 20 {
		f.Add(uint(at), []byte{0xef, 0xff, 0xff, 0xff, 0xff, 0x7f})
	}
	f.Fuzz(func(t *testing.T, at uint, damage []byte) {
		damaged := append([]byte{}, whole...)
		copy(damaged[at%uint(len(whole)):], damage)
		if err := os.WriteFile(paths[0], damaged, 0o600); err != nil {
			t.Fatal(err)
		}
		objects := gitdir.OpenObjects(dir)
		defer objects.Close()
		for _, id := range ids {
			if obj, err := objects.Read(id); err == nil && object.New(obj.Type, obj.Data).ID != id {
				t.Fatalf("%s came back as another object", id)
			}
		}
	})
}
