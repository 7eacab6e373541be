package gitremote

import (
	"strings"
	"testing"
)

func TestParse(t *testing.T) {
	tests := []struct {
		address string
		want    Remote
		knownAs string
	}{
		{"git@example.com:acme/shop.git", Remote{URL: "git@example.com:acme/shop.git"}, "example.com"},
		{"git@[2001:db8::1]:shop.git", Remote{URL: "git@[2001:db8::1]:shop.git"}, "2001:db8::1"},
		{"ssh://git@example.com:22/shop", Remote{URL: "ssh://git@example.com:22/shop"}, "example.com"},
		{"ssh://example.com:2222/shop", Remote{URL: "ssh://example.com:2222/shop"}, "[example.com]:2222"},
		{
			"https://ada:p%40ss@example.com/shop.git",
			Remote{URL: "https://example.com/shop.git", User: "ada", Password: "p@ss"}, "example.com",
		},
		{
			"https://token@example.com/shop.git", Remote{URL: "https://example.com/shop.git", User: "token"},
			"example.com",
		},
		{"file:///srv/my%20shop.git", Remote{URL: "/srv/my shop.git"}, ""},
		{"/srv/a:b/../shop.git", Remote{URL: "/srv/shop.git"}, ""},
	}
	for _, tt := range tests {
		got, err := Parse(tt.address)
		if place, _ := got.Place(); err != nil || got != tt.want || place.KnownAs() != tt.knownAs {
			t.Errorf("Parse(%q) = %+v known as %q, %v", tt.address, got, place.KnownAs(), err)
		}
	}
}

func TestRefusalsKeepTheSecret(t *testing.T) {
	for _, address := range []string{
		"", "--upload-pack=hunter2", "ext::sh -c hunter2", "lonca::hunter2", "ftp://ada:hunter2@example.com/shop",
		"ssh://ada:hunter2@example.com/shop", "ssh://-oProxyCommand=hunter2/shop",
		"http://ada:hunter2@example.com/shop",
		"https://ada:hunter2%zz@example.com/shop", "https://ada:hunter2%0a@example.com/shop",
		"https://example.com/shop?token=hunter2",
		"https://ada:hunter2/x@example.com/shop", "https:///hunter2", "file://example.com/hunter2", "/srv/hunter2\n",
	} {
		r, err := Parse(address)
		if err == nil {
			err = r.Check()
		}
		if err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q gives %v", address, err)
		}
	}
}

// FuzzParse holds that what is stored names the same transport as what was typed, and no password.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		"git@host:path", "https://a:b@host:8443/path", "file:///a/b", "a/b:c", "[::1]:a", "ssh://[::1]:2/a",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, address string) {
		r, err := Parse(address)
		if err != nil {
			return
		}
		typed, _ := Remote{URL: address}.Place()
		if again, err := Parse(r.URL); err == nil && again != (Remote{URL: r.URL}) {
			t.Errorf("%q is stored as %q, which reads as %+v", address, r.URL, again)
		}
		if stored, err := r.Place(); err == nil && stored.Transport != typed.Transport {
			t.Errorf("%q is stored as %q", address, r.URL)
		}
	})
}
