package integration

import (
	"bytes"
	"strings"
	"testing"

	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/policy/settings"
)

func TestAnOldPolicyIsOfferedTheNewDefaultsUntilAPersonAnswers(t *testing.T) {
	t.Parallel()
	const reminder = "lonca policy upgrade"
	for _, answer := range []struct {
		flags  []string
		onPush settings.OnPush
	}{
		{nil, settings.Share},
		{[]string{"--keep", "leases.on_push"}, settings.Take},
		{[]string{"--decline"}, settings.Take},
	} {
		w := thaw(t, "format-1-open")
		before := w.run("", "lonca", "policy", "show")
		if preview := w.run("", "lonca", "policy", "upgrade", "--dry-run"); !strings.Contains(preview,
			"leases.on_push") {
			t.Errorf("the preview is:\n%s", preview)
		}
		if err := w.command("", "lonca", "policy", "upgrade", "--keep", "leases.on_psuh").Run(); err == nil {
			t.Error("a misspelt name was taken")
		}
		if w.run("", "lonca", "policy", "show") != before {
			t.Error("the policy changed unasked")
		}
		diagnosis, _ := w.command("", "lonca", "doctor").Output() // it may find fault with the machine too
		if status := w.run("", "lonca", "status"); !strings.Contains(status, reminder) ||
			!bytes.Contains(diagnosis, []byte(reminder)) {
			t.Errorf("there is no reminder in:\n%s\n%s", status, diagnosis)
		}

		w.run("", append([]string{"lonca", "policy", "upgrade"}, answer.flags...)...)
		set, err := settings.Parse(w.run("", "git", "-C", w.store(), "show", oplog.PolicyRef+":lonca.toml"))
		w.check(err)
		if set.Leases.OnPush != answer.onPush || set.Observation.Unobserved != settings.Allow {
			t.Errorf("%s leaves %+v and the person's own %+v", answer.flags, set.Leases, set.Observation)
		}
		if status := w.run("", "lonca", "status"); strings.Contains(status, reminder) {
			t.Errorf("after %s the status is:\n%s", answer.flags, status)
		}
		w.run("", "lonca-audit", "verify", w.store())
	}
}
