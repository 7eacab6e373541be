package text_test

import (
	"testing"

	"lonca.dev/lonca/internal/base/text"
)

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
