package quarantine_test

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"testing"

	"lonca.dev/lonca/internal/daemon/quarantine"
	"lonca.dev/lonca/internal/git/gitcmd"
	"lonca.dev/lonca/internal/git/object"
)

// oneEntry is a tree with one entry.
type oneEntry struct {
	name    string
	mode    object.Mode
	content string
}

// objects returns the entry's content, the tree, and a commit of that.
func (e oneEntry) objects() []object.Object {
	inner := object.New(object.TypeBlob, []byte(e.content))
	if e.mode == object.ModeDir {
		inner = object.Tree{}.Object()
	}
	tree := object.Tree{{Name: e.name, Node: object.Node{Mode: e.mode, ID: inner.ID}}}.Object()
	who := object.Ident{Name: "a", Email: "a@example.com", Unix: 1}
	commit := object.Commit{Tree: tree.ID, Author: who, Committer: who, Message: []byte("m\n")}
	return []object.Object{inner, tree, commit.Object()}
}

func (e oneEntry) fill() error {
	objects := e.objects()
	source := quarantine.Local{Reader: object.NewOverlay(nil, objects...)}
	_, err := quarantine.Fill(object.NewOverlay(nil), source, objects[2].ID, quarantine.Limits{Total: packLimit})
	return err
}

// fsck gives the objects to Git, as a forge that checks what it receives would.
func (e oneEntry) fsck(t *testing.T, git gitcmd.Git) error {
	pack := packOf(func(p *packBuilder) {
		for _, o := range e.objects() {
			p.add(o.Type, uint64(len(o.Data)), nil, o.Data)
		}
	})
	return git.Pipe(t.Context(), bytes.NewReader(pack), io.Discard, "index-pack", "--strict", "--stdin")
}

func submodule(name, key, value string) oneEntry {
	return oneEntry{".gitmodules", object.ModeFile, fmt.Sprintf("[submodule %s]\n\t%s = %s\n", name, key, value)}
}

func TestWhatGitWouldRefuseIsRefused(t *testing.T) {
	long := strings.Repeat("x", 2048)
	fine := []oneEntry{
		{".gitattributes", object.ModeFile, long[1:] + "\n" + long[1:]}, {".gitattributes", object.ModeSymlink, "a"},
		{"gitatt~", object.ModeDir, ""}, {"a~1", object.ModeDir, ""}, {".gitx\xff", object.ModeFile, ""},
	}
	for _, url := range []string{
		"https://example.com/a.git", "https://u@example.com:8443/a/../b%20c", "https://[::1]:/a", "../a.git",
		"./a", "git@example.com:a/b.git", "ssh://git@example.com/~a", "https::https://example.com/a",
	} {
		fine = append(fine, submodule(`"a"`, "url", url))
	}
	unfit := []oneEntry{
		{".gitattributes", object.ModeFile, "a\n" + long}, {".gitattributes", object.ModeDir, ""},
		{".GitAttributes. ", object.ModeFile, long}, {"gi7d2~10", object.ModeFile, long},
		{"~1000000", object.ModeSymlink, "a"}, {"gitmod~4", object.ModeDir, ""}, {".git\xff", object.ModeFile, ""},
		{".g\u200cit", object.ModeFile, ""}, {`a\GIT~1:b`, object.ModeFile, ""},
		submodule(`""`, "path", "a"), submodule(`"a/.."`, "path", "a"), submodule(`"\.\."`, "path", "a"),
		submodule(`"a"`, "path", "-a"), submodule(`"a"`, "UPDATE", `"!a"`),
	}
	for _, url := range []string{
		"-a", "./%0a%zz", "../:a", ".././/a", "https:///a", "https://", "https://u@/a", "http::a", "https://a:0/",
		"https://a:65536/", "https://a:b/", "https://a/%zz", "https://a/%2e./b", `"https://a b/"`, "git://a/%0A",
	} {
		unfit = append(unfit, submodule(`"a"`, "url", url))
	}
	git := gitcmd.Stock(t.TempDir())
	if _, err := git.Run(t.Context(), "init", "--quiet"); err != nil {
		t.Fatal(err)
	}
	for _, e := range fine {
		if ours, gits := e.fill(), e.fsck(t, git); ours != nil || gits != nil {
			t.Errorf("%q, %.60q: we say %v, and Git %v", e.name, e.content, ours, gits)
		}
	}
	for _, e := range unfit {
		if e.fill() == nil {
			t.Errorf("%q, %.60q is taken in; Git says %v", e.name, e.content, e.fsck(t, git))
		}
	}
}
