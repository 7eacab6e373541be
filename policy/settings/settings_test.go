package settings_test

import (
	"strings"
	"testing"

	"lonca.dev/lonca/policy/settings"
)

func TestSetChangesOneValue(t *testing.T) {
	before := settings.Default()
	tests := []struct{ key, value, old, new string }{
		{"verification.test", "go test ./... # all", `test = ""`, `test = 'go test ./... # all'`},
		{"verification.test", "true", `test = ""`, `test = 'true'`},
		{"verification.test", "a\n[queue]", `test = ""`, `test = "a\n[queue]"`},
		{"sessions.max_files", "7", "max_files = 500", "max_files = 7"},
		{"verification.timeout", "90s", `timeout = "10m"`, `timeout = '90s'`},
		{"verification.skip", `["docs"]`, "skip = []", `skip = ["docs"]`},
	}
	for _, tt := range tests {
		got, err := settings.Set(before, tt.key, tt.value)
		if want := strings.Replace(before, "\n"+tt.old, "\n"+tt.new, 1); err != nil || got != want {
			t.Errorf("Set(%s, %q): %v\n%s", tt.key, tt.value, err, got)
		}
	}
}

func TestSetAddsAnAbsentKey(t *testing.T) {
	text, err := settings.Set(strings.Replace(settings.Default(), "\nretries = 0", "", 1), "verification.retries", "2")
	if err != nil {
		t.Fatal(err)
	}
	if s, _ := settings.Parse(text); s.Verification.Retries != 2 {
		t.Errorf("retries = %d", s.Verification.Retries)
	}
}

func TestMistakesAreNamed(t *testing.T) {
	tests := []struct{ key, value, want string }{
		{"verification.tset", "x", "no setting verification.tset"},
		{"Observation.Unobserved", "allow", "write observation.unobserved"},
		{"observation.agent_hosts", `["https://example.com"]`, "observation.agent_hosts: write"},
		{"harnesses.mine.hosts", `["https://example.com"]`, "harnesses.mine: hosts: write"},
		{"nothing", "x", "no setting nothing"},
		{"observation.unobserved", "alow", `must be one of ["escalate" "allow"]`},
		{"sessions.max_files", "0", "above zero"},
		{"sessions.max_files", "many", "sessions.max_files"},
		{"sessions.max_files", "many", "a whole number"},
		{"people.require_presence", "yes", "true or false"},
		{"network.trusted", "example.com", "must be a list"},
		{"paths.critical", "docs", "must be a list"},
		{"leases.ttl", "soon", "not a length of time"},
		{"paths.critical", `["/abs"]`, "relative"},
		{"secrets.patterns", `[{name = "a", regex = "("}]`, "missing closing )"},
		{"secrets.patterns", `[{name = "a", regex = "x*"}]`, "empty text"},
		{"secrets.patterns", `[{name = "a"}]`, "needs a regex"},
		{"secrets.allowed", `["hunter2"]`, "item 1 is not a fingerprint"},
	}
	for _, tt := range tests {
		if _, err := settings.Set(settings.Default(), tt.key, tt.value); err == nil ||
			!strings.Contains(err.Error(), tt.want) {
			t.Errorf("Set(%s, %q) = %v, want %q", tt.key, tt.value, err, tt.want)
		}
	}
	if _, err := settings.Parse(""); err == nil {
		t.Error("an empty file is a policy")
	}
}

func FuzzSet(f *testing.F) {
	f.Add("verification.test", "go test")
	f.Fuzz(func(t *testing.T, key, value string) {
		if text, err := settings.Set(settings.Default(), key, value); err == nil {
			if _, err := settings.Parse(text); err != nil {
				t.Fatal(err)
			}
		}
	})
}

func TestProfiles(t *testing.T) {
	own, _ := settings.Set(settings.Default(), "verification.test", "make check")
	hardened, err := settings.WithProfile(own, settings.Hardened)
	if err != nil {
		t.Fatal(err)
	}
	if s, _ := settings.Parse(hardened); !s.People.RequirePresence || s.Verification.Test != "make check" {
		t.Errorf("the hardened profile gives\n%s", hardened)
	}
	if back, err := settings.WithProfile(hardened, settings.Cooperative); err != nil || back != own {
		t.Errorf("the cooperative profile gives %v\n%s", err, back)
	}
}

func TestDropped(t *testing.T) {
	const before = "[a]\nx = 1\ny = []\n[b]\nz = ''\n"
	for after, want := range map[string]string{
		"b.z = ''\n[a]\nx = 2\n[[a.y]]\nn = 1\n": "",
		"[a]\n# x = 1\ny = []\n":                 "a.x b.z",
	} {
		if got, err := settings.Dropped(before, after); err != nil || strings.Join(got, " ") != want {
			t.Errorf("Dropped(%q) = %q, %v", after, got, err)
		}
	}
}
