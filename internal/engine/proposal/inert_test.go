package proposal

import (
	"strings"
	"testing"
)

func TestInert(t *testing.T) {
	for _, marked := range []string{
		"Thanks @|octocat and @|acme/admins", "Fixes #|12, closes acme/shop#|3 and !|4",
		"resolves GH-|7, gh-|8 and SHOP-|9",
		"Closes https:|//forge.example.com/acme/shop/issues/1", "text\n|/merge\n  |/approve",
		"[|skip ci] [|ci skip] [|no ci]",
		"D|raft: later", "[W|IP] later", "Round cart.go#Total in a/b to utf-8!", "Größe 大小",
	} {
		plain := strings.ReplaceAll(marked, "|", "")
		if got := strings.ReplaceAll(Inert(plain), joiner, "|"); got != marked {
			t.Errorf("got %q, want %q", got, marked)
		}
	}
}

// FuzzInert shows that the text reads the same, and that no reference or mention is left in it.
func FuzzInert(f *testing.F) {
	f.Add("@@a ##1 #1#2 GH-GH-1 ://:// \n/\n/")
	f.Fuzz(func(t *testing.T, s string) {
		inert := Inert(s)
		if strings.ReplaceAll(inert, joiner, "") != strings.ReplaceAll(s, joiner, "") {
			t.Fatalf("%q became %q", s, inert)
		}
		for _, trigger := range triggers()[:3] {
			if trigger.MatchString(inert) {
				t.Fatalf("%q still matches %s", inert, trigger)
			}
		}
	})
}
