package harness

import (
	"strings"
	"testing"
)

func TestKeepReadsAFileAsPeopleSaveIt(t *testing.T) {
	for file, c := range map[string]struct{ clean, want string }{
		"a.json": {"{\n\"login\": {\"key\": 1e400, \"other\": 2},\n\"servers\": 3\n}\n", `{"login":{"key":1e400}}`},
		"a.toml": {"servers = 3\n[login]\nkey = 'k'\nother = 2\n", "[login]\nkey = 'k'\n"},
	} {
		for _, saved := range []string{c.clean, "\ufeff" + c.clean, strings.ReplaceAll(c.clean, "\n", "\r\n")} {
			got, err := Keep(file, []byte(saved), []string{"login.key", "servers.inner", "absent"})
			if err != nil || string(got) != c.want {
				t.Errorf("of %q it kept %q: %v", saved, got, err)
			}
		}
	}
}

// An agent writes the file that Overlay is given, and cannot keep a key from being set.
func FuzzOverlay(f *testing.F) {
	f.Add([]byte(`{"a": {"b": [2], "c": null}}`), false)
	f.Add([]byte("a = 1\n[[c]]\n"), true)
	f.Fuzz(func(t *testing.T, under []byte, isTOML bool) {
		file, over := "a.json", []byte(`{"a": {"b": 1}}`)
		if isTOML {
			file, over = "a.toml", []byte("a.b = 1")
		}
		if got, err := Overlay(file, under, over); err == nil && !Holds(file, got, over) {
			t.Errorf("%q became %q", under, got)
		}
	})
}
