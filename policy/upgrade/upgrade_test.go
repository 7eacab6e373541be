package upgrade_test

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/policy/rules"
	"lonca.dev/lonca/policy/settings"
	"lonca.dev/lonca/policy/upgrade"
)

func TestOnlyWhatNobodyChoseIsUpgraded(t *testing.T) {
	const (
		was = "[a]\nmode = 'old'\nsize = 1\nlist = ['x', 'y', 'z']\n"
		now = "[a]\nmode = 'new'\nsize = 2\nlist = ['x', 'z', 'n']\n# Why.\nfresh = true\nidle = []\n[defaults]\n" +
			"edition = 2\n"
		own = "# Mine.\n[a]\nmode = \"old\" # since May\nsize = 7\nlist = ['y', 'z', 'mine']\n"
	)
	rule := func(id, when string) string {
		return fmt.Sprintf("@id(%q)\n@reason(\"a; b\")\nforbid (principal, action, resource)\nwhen { %s };\n", id, when)
	}
	join := func(rules ...string) string { return strings.Join(rules, "\n") }
	old := oplog.PolicyFiles{
		Settings: was,
		Rules:    join(rule("edited", "1"), rule("plain", "1"), rule("gone", "1"), rule("deleted", "1")),
	}
	shipped := oplog.PolicyFiles{
		Settings: now,
		Rules:    join(rule("edited", "2"), rule("plain", "2"), rule("deleted", "2"), rule("new", "2")),
	}
	files := oplog.PolicyFiles{
		Settings: own,
		Rules:    join("// Mine.", rule("edited", "7"), rule("plain", "1"), rule("gone", "1")),
	}

	plan, err := upgrade.Between(old, shipped, files, nil)
	want := oplog.PolicyFiles{
		Settings: "# Mine.\n[a]\nmode = 'new' # since May\nsize = 7\nlist = ['z', 'mine', 'n']\n" +
			"# Why.\nfresh = true\nidle = []\n\n[defaults]\nedition = 2\n",
		Rules: join("// Mine.", rule("edited", "7"), rule("plain", "2"), rule("new", "2")),
	}
	if err != nil || plan.Files != want {
		t.Errorf("%v:\n%s\n%s", err, plan.Files.Settings, plan.Files.Rules)
	}
	if got := strings.Join(plan.Pending(), " "); got != "a.mode a.list a.fresh gone new plain" {
		t.Errorf("it adopts %s", got)
	}

	declined, err := upgrade.Between(old, shipped, files, plan.Pending())
	if err != nil || declined.Files.Rules != files.Rules ||
		!strings.Contains(declined.Files.Settings, own[len("# Mine.\n[a]"):]) {
		t.Errorf("declining: %v:\n%s\n%s", err, declined.Files.Settings, declined.Files.Rules)
	}
}

func TestAListKeepsItsComments(t *testing.T) {
	was := oplog.PolicyFiles{Settings: "[a]\nlist = ['x', 'y']\n"}
	now := oplog.PolicyFiles{Settings: "[a]\n# What it is for.\nlist = ['x', 'n']\n"}
	const added = "  # From lonca policy upgrade\n  'n',\n]\n"
	for own, want := range map[string]string{
		"[\n  \"x\",'y',\n  # Mine, 'y'\n  'a#b', # why\n]": "[\n  \"x\",\n  # Mine, 'y'\n  'a#b', # why\n",
		"['y' # first\n, 'x' # last ]\n]":                   "[ # first\n 'x', # last ]\n",
		"[\r\n  'x', # one\r\n  'y'\r\n]":                   "[\r\n  'x', # one\n",
	} {
		plan, err := upgrade.Between(was, now, oplog.PolicyFiles{Settings: "[a]\nlist = " + own + "\n"}, nil)
		if err != nil || plan.Files.Settings != "[a]\nlist = "+want+added {
			t.Fatalf("%q became %q: %v", own, plan.Files.Settings, err)
		}
		if about := plan.Differences[0].About; about != "What it is for." {
			t.Errorf("it is about %q", about)
		}
	}
}

func TestAnUntouchedPolicyOfEachEditionBecomesTodays(t *testing.T) {
	// A list is a set, and its order says nothing.
	describe := func(files oplog.PolicyFiles) map[string]string {
		described, err := rules.Statements(files.Rules)
		values, valuesErr := settings.Values(files.Settings)
		if err := cmp.Or(err, valuesErr); err != nil {
			t.Fatal(err)
		}
		for _, v := range values {
			described[v.Key] = fmt.Sprint(slices.Sorted(strings.FieldsSeq(strings.Trim(fmt.Sprint(v.Decoded), "[]"))))
		}
		return described
	}
	want := describe(settings.Shipped(settings.Edition))
	for edition := 1; edition <= settings.Edition; edition++ {
		plan, err := upgrade.Of(settings.Shipped(edition))
		if got := describe(plan.Files); err != nil || !maps.Equal(got, want) {
			t.Errorf("edition %d: %v:\n%v\nwant\n%v", edition, err, got, want)
		}
		if again, err := upgrade.Of(plan.Files); err != nil || again.Files != plan.Files || again.Differences != nil {
			t.Errorf("edition %d, again: %v, %v", edition, err, again.Differences)
		}
	}
}
