package sandbox_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"lonca.dev/lonca/sandbox"
)

func TestSeatbeltProfile(t *testing.T) {
	root, _ := filepath.EvalSymlinks(t.TempDir())
	for _, dir := range []string{`work") (allow default) ("\`, "tools/bin", "tools/keys", "daemon.sock"} {
		if err := os.MkdirAll(filepath.Join(root, dir), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	full := sandbox.Spec{
		Writable: []string{root + `/work") (allow default) ("\`},
		ReadOnly: []string{root + "/tools"},
		Hidden:   []string{root + "/tools/keys"},
		Outlets: []sandbox.Outlet{
			{Network: "tcp", Address: "127.0.0.1:4567"}, {Network: "unix", Address: root + "/daemon.sock"},
		},
	}
	for name, c := range map[string]struct {
		profile    string
		has, lacks []string
	}{
		"closed": {full.Profile(sandbox.Closed), []string{
			"(version 1)\n(deny default)\n", `(subpath "ROOT/tools/bin")`, `(remote tcp "localhost:4567")`,
			`(path-literal "ROOT/daemon.sock")`,
			"file-write* process-exec\n  " + `(subpath "ROOT/work\") (allow default) (\"\\"))`,
		}, []string{"keys", `"ROOT/tools"`, "\n(allow default"}},
		"open": {full.Profile(sandbox.Open), []string{
			"(allow default)\n(deny file-read* file-write*\n  " + `(subpath "ROOT/tools/keys"))`,
			`(literal "ROOT/tools")`,
		}, nil},
		"with nothing named": {
			sandbox.Spec{}.Profile(sandbox.Closed), nil, []string{"network", "file-write* process-exec"},
		},
	} {
		profile := strings.ReplaceAll(c.profile, root, "ROOT")
		for _, part := range c.has {
			if !strings.Contains(profile, part) {
				t.Errorf("%s: lacks %s:\n%s", name, part, profile)
			}
		}
		for _, part := range c.lacks {
			if strings.Contains(profile, part) {
				t.Errorf("%s: has %s:\n%s", name, part, profile)
			}
		}
	}
}
