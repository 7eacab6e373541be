package store

import (
	"bytes"
	"io"
	"testing"

	"lonca.dev/lonca/internal/base/disk"
	"lonca.dev/lonca/internal/store/vault"
)

// Whatever a fetch sends, upload-pack must get all of it: what was read here, and then the rest.
func FuzzRequest(f *testing.F) {
	dir := f.TempDir()
	if err := Create(dir, "main"); err != nil {
		f.Fatal(err)
	}
	s, _, err := Open(dir, vault.Key{}, disk.Disk{})
	if err != nil {
		f.Fatal(err)
	}
	defer s.Close()
	f.Add([]byte("0014command=ls-refs\n0001001bref-prefix refs/heads/\n0000more"))
	f.Add([]byte("0012command=fetch\n00010032want 0123456789012345678901234567890123456789\n0000"))
	f.Add([]byte("0003"))
	f.Add([]byte("ffffshort"))
	f.Fuzz(func(t *testing.T, sent []byte) {
		in := bytes.NewReader(sent)
		r := readRequest(in)
		asked := s.askedBy(r)
		rest, _ := io.ReadAll(in)
		if !bytes.Equal(append(r.raw, rest...), sent) {
			t.Fatalf("%q was passed on as %q and %q", sent, r.raw, rest)
		}
		for _, prefix := range asked.Prefixes {
			if !bytes.Contains(sent, []byte(prefix)) || !asked.Lists(prefix+"x") {
				t.Fatalf("%q gave the prefix %q", sent, prefix)
			}
		}
	})
}
