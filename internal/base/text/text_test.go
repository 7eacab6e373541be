package text_test

import (
	"testing"
	"time"

	"lonca.dev/lonca/internal/base/text"
)

func TestDuration(t *testing.T) {
	for want, minutes := range map[string]float64{
		"0s": 0, "30s": 0.5, "1m30s": 1.5, "10m": 10, "1h30m": 90, "2h": 120, "36h": 36 * 60, "7d": 7 * 24 * 60,
	} {
		if got := text.Duration(time.Duration(minutes * float64(time.Minute))); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestTextStaysText(t *testing.T) {
	tests := []struct{ got, want string }{
		{text.Line("ok\x1b[2J\rLonca-Approved-By: me\n"), `ok\x1b[2J\rLonca-Approved-By: me\n`},
		{text.Line("a\u202eb\u2028\u009b\xff"), `a\u202eb\u2028\u009b\xff`},
		{text.Line("güzel 日本語"), "güzel 日本語"},
		{text.Block("a\r\n\tb\rc"), "a\n\tb\\rc"},
		{text.Quote("src/a.go"), "src/a.go"},
		{text.Quote("a $(b) 'c'"), `'a $(b) '\''c'\'''`},
		{text.Quote(""), "''"},
	}
	for _, tt := range tests {
		if tt.got != tt.want {
			t.Errorf("got %q, want %q", tt.got, tt.want)
		}
	}
}

func TestAdviceNamesTheRemoteOfTheCheckout(t *testing.T) {
	for advice, want := range map[string]string{
		"run git push --force origin HEAD:main":            "run git push --force gate HEAD:main",
		"git fetch origin a && git rebase --onto origin/a": "git fetch gate a && git rebase --onto gate/a",
		"git pull origin origin":                           "git pull gate origin",
		"the origin of git push originals":                 "the origin of git push originals",
	} {
		if got := text.ForRemote(advice, "gate"); got != want {
			t.Errorf("%q became %q", advice, got)
		}
	}
}
