package settings_test

import (
	"net/netip"
	"testing"

	"lonca.dev/lonca/policy/settings"
)

func TestHostsMatch(t *testing.T) {
	hosts := settings.Hosts{
		"API.example.com.", "*.example.org:443", "localhost:8080", "10.0.0.0/8", "[::1]:9", "fd00::1",
	}
	if err := hosts.Validate("key"); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		host string
		port uint16
		want bool
	}{
		{"api.example.com", 80, true}, {"x.api.example.com", 80, false}, {"api.example.com.evil.test", 80, false},
		{"a.b.example.org", 443, true}, {"a.example.org", 80, false}, {"example.org", 443, false},
		{"badexample.org", 443, false},
		{"localhost", 8080, true}, {"127.0.0.1", 8080, true}, {"127.0.0.1", 22, false},
		{"10.1.2.3", 1, true}, {"::ffff:10.1.2.3", 1, true}, {"::1", 9, true}, {"::1", 10, false},
		{"fd00::1", 5, true}, {"", 80, false},
	} {
		if got := hosts.Match(c.host, c.port); got != c.want {
			t.Errorf("Match(%q, %d) = %t", c.host, c.port, got)
		}
	}
	if (settings.Hosts{"api.example.com"}).MatchAddress(netip.MustParseAddr("10.0.0.1"), 443) {
		t.Error("a name lists an address")
	}
}

func TestMalformedHosts(t *testing.T) {
	for _, text := range []string{
		"", "*", "*example.com", "https://example.com", "example.com/a", "example.com:0",
		"example.com:x", "a..b", "a b", "bücher.example",
	} {
		if (settings.Hosts{text}).Validate("key") == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}
