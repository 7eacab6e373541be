package wire_test

import (
	"bufio"
	"io"
	"strings"
	"testing"

	"lonca.dev/lonca/internal/wire"
)

func FuzzReceive(f *testing.F) {
	const limit = 5000
	for _, line := range []string{
		`{"protocol":1,"method":"status","params":{}}` + "\n", "{", "[]\n", strings.Repeat(" ", limit) + "{}\n",
	} {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, sent string) {
		conn := &wire.Conn{In: bufio.NewReader(strings.NewReader(sent))}
		_, err := wire.Receive[wire.Request](conn, limit)
		line, rest, whole := strings.Cut(sent, "\n")
		if err != nil {
			return
		}
		// Raw bytes follow some requests, so none of them may be taken.
		left, _ := io.ReadAll(conn.In)
		if !whole || len(line) >= limit || string(left) != rest {
			t.Errorf("%q was taken for a request, and left %q", sent, left)
		}
	})
}
