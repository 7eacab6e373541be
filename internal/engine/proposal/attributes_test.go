package proposal

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"lonca.dev/lonca/internal/git/object"
)

func attributesOf(t testing.TB, files map[string]string) *attributes {
	t.Helper()
	objects := object.NewOverlay(nil)
	var deltas []object.Delta
	for name, text := range files {
		node := object.Node{Mode: object.ModeFile, ID: objects.Write(object.TypeBlob, []byte(text))}
		deltas = append(deltas, object.Delta{Path: name, New: node})
	}
	tree, err := object.Patch(objects, object.ID{}, deltas)
	if err != nil {
		t.Fatal(err)
	}
	return newAttributes(objects, tree)
}

func TestAttributesReadAsInGit(t *testing.T) {
	files := map[string]string{
		".gitattributes": "\ufeffNEWS merge=union\r\n# a.c -merge\n[attr]log text merge=union\n[attr]deep log\n" +
			"[attr]loop loop -merge\n*.log log\n*.deep deep\n*.loop loop\n*.png binary\nkeep.png merge=text\n" +
			"off.log -log\nown.log merge=binary log\n/top.txt -merge\ndocs/*.md merge=union\ngen/** -merge\n" +
			"**/x/*.a merge\ndir/ -merge\n!neg -merge\n\"a b.txt\" merge=union\n*.{c,h} -merge\n" +
			"v[[:digit:]].txt -merge\n\t *.lock\tmerge=ours\n",
		"sub/.gitattributes": "NEWS !merge\n*.png -binary\n[attr]late -merge\n*.late late\n/here merge=union\n",
	}
	home := t.TempDir()
	for name, text := range files {
		if err := os.MkdirAll(filepath.Dir(filepath.Join(home, name)), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(filepath.Join(home, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	git := func(args ...string) string {
		cmd := exec.CommandContext(t.Context(), "git", args...)
		cmd.Dir = home
		cmd.Env = []string{"HOME=" + home, "GIT_CONFIG_NOSYSTEM=1", "GIT_ATTR_NOSYSTEM=1"}
		out, err := cmd.Output()
		if err != nil {
			t.Fatal(err)
		}
		return string(out)
	}
	git("init", "-q")
	a := attributesOf(t, files)
	for file := range strings.SplitSeq(
		"NEWS|a/NEWS|sub/NEWS|sub/a/NEWS|a.c|a.log|a.deep|a.loop|a.png|keep.png|sub/a.png|"+
			"off.log|own.log|top.txt|a/top.txt|docs/a.md|docs/a/b.md|gen|gen/a/b|x/a.a|y/z/x/a.a|dir/a|dir|neg|a b.txt|"+
			"a.{c,h}|v1.txt|vx.txt|a.lock|sub/a.late|sub/here|sub/a/here", "|") {
		_, want, _ := strings.Cut(strings.TrimSpace(git("check-attr", "merge", "--", file)), ": merge: ")
		want = strings.NewReplacer("unspecified", "", "unset", "binary", "set", "text").Replace(want)
		if got, err := a.driver(file); err != nil || string(got) != want {
			t.Errorf("%s has %q, %v, and in Git %q", file, got, err, want)
		}
	}
}

func FuzzAttributes(f *testing.F) {
	f.Add("[attr]a b\n\"*\\056c\" a -merge\n", "x/y.c")
	f.Fuzz(func(t *testing.T, text, file string) {
		if _, err := attributesOf(t, map[string]string{".gitattributes": text}).driver(file); err != nil {
			t.Fatal(err)
		}
	})
}
