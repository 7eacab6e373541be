package hardened

import (
	"reflect"
	"testing"

	"lonca.dev/lonca/internal/base/home"
)

func parse(t *testing.T, text string) Settings {
	s, err := Parse([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestMergingKeepsWhatIsThereAndCanBeUndone(t *testing.T) {
	required, err := Required(&home.Install{Bin: "/opt/bin", Proxy: "127.0.0.1:3129"})
	if err != nil {
		t.Fatal(err)
	}
	for _, text := range []string{
		`{}`, `{"big": 12345678901234567890, "sandbox": {}}`,
		`{"disableAllHooks": true, "sandbox": {"enabled": true, "network": {"httpProxyPort": 8080}}}`,
		`{"permissions": {"deny": ["Read(~/.ssh/**)"]}, "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "theirs"}]}]}}`,
	} {
		original := parse(t, text)
		later := parse(t, `{"model": "m", "permissions": {"deny": ["WebFetch"]}}`)
		merged := original.With(required)
		if lacks := merged.Lacks(required); len(lacks) > 0 || len(original.Lacks(required)) == 0 {
			t.Errorf("%s: lacks %v", text, lacks)
		}
		if !reflect.DeepEqual(merged.With(required), merged) {
			t.Errorf("%s: merging twice changes it", text)
		}
		got := merged.With(later).Without(required, original)
		want := original.With(later)
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%s: undone, it is %v, want %v", text, got, want)
		}
	}
}

func TestOnlyOneObjectIsASettingsFile(t *testing.T) {
	for _, text := range []string{`[]`, `{} {}`, `{"a": 1,}`, `// comment`} {
		if _, err := Parse([]byte(text)); err == nil {
			t.Errorf("%s was accepted", text)
		}
	}
}
