package mirror

import (
	"testing"
	"time"

	"lonca.dev/lonca/internal/git/gitremote"
)

func TestAHostedMirrorGetsSixPushesAMinuteAtMost(t *testing.T) {
	for url, want := range map[string]int{
		"git@forge.invalid:acme/shop.git": 6, "https://forge.invalid/acme/shop": 6, "ssh://git@forge.invalid:2222/a": 6,
		"/srv/shop.git": 60, "http://127.0.0.1:3000/shop": 60, "git@localhost:shop.git": 60,
	} {
		if got := int(time.Minute / restFor(gitremote.Remote{URL: url})); got != want {
			t.Errorf("%s gets %d pushes a minute, want %d", url, got, want)
		}
	}
}
