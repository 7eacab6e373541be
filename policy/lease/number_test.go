package lease_test

import (
	"strings"
	"testing"

	"lonca.dev/lonca/policy/lease"
)

var numbered = map[string]lease.Numbered{
	"0042_coupons.up.sql":          {Number: "42", Digits: 4, Title: "_coupons"},
	"0042_2fa.sql":                 {Number: "42", Digits: 4, Title: "_2fa"},
	"0.sql":                        {Number: "0", Digits: 1},
	"V1.2__fees.sql":               {Number: "1-2", Digits: 1, Title: "__fees"},
	"2024_01_09_000000_create.php": {Number: "2024-1-9-0", Digits: 4, Title: "_create"},
	"20240109120000_init":          {Number: "20240109120000", Digits: 14, Title: "_init"},
	"1975ea83b712_hash.py":         {},
	"__init__.py":                  {},
	"Views.sql":                    {},
	"":                             {},
}

func TestParseNumbered(t *testing.T) {
	for name, want := range numbered {
		if got, ok := lease.ParseNumbered(name); ok != (want.Number != "") || ok && got != want {
			t.Errorf("%q is %+v, %v; want %+v", name, got, ok, want)
		}
	}
}

func FuzzParseNumbered(f *testing.F) {
	for name := range numbered {
		f.Add(name)
	}
	f.Fuzz(func(t *testing.T, name string) {
		n, ok := lease.ParseNumbered(name)
		if !ok {
			return
		}
		if padded, _ := lease.ParseNumbered("00" + strings.TrimPrefix(name, "V")); padded.Number != n.Number ||
			strings.Trim(n.Number, "0123456789-") != "" {
			t.Fatalf("%q is %q, and %q when padded", name, n.Number, padded.Number)
		}
	})
}
