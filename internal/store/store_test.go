package store_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"lonca.dev/lonca/internal/base/disk"
	"lonca.dev/lonca/internal/git/object"
	"lonca.dev/lonca/internal/store"
	"lonca.dev/lonca/internal/store/journal"
	"lonca.dev/lonca/internal/store/vault"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T) *store.Store {
	dir := t.TempDir()
	check(t, store.Create(dir, "main"))
	s, _, err := store.Open(dir, vault.Key{}, disk.Disk{})
	check(t, err)
	t.Cleanup(func() { check(t, s.Close()) })
	return s
}

func TestARepackKeepsWhatNoRefLeadsTo(t *testing.T) {
	s := open(t)
	var written []object.Object
	for n := range 10 {
		blob := object.New(object.TypeBlob, fmt.Append(nil, n))
		written = append(written, blob)
		check(t, s.Commit(&journal.Batch{Objects: []object.Object{blob}}))
		files, err := s.Rotate()
		check(t, err)
		check(t, s.Checkpoint(t.Context(), files))
	}
	check(t, s.Repack(t.Context()))
	if packs, _ := filepath.Glob(filepath.Join(s.Dir(), "objects/pack/*.pack")); len(packs) > 4 {
		t.Errorf("%d packs are left", len(packs))
	}
	for _, blob := range written {
		got, err := s.Git().Run(t.Context(), "cat-file", "blob", blob.ID.String())
		if err != nil || got != string(blob.Data) {
			t.Errorf("%s holds %q: %v", blob.ID, got, err)
		}
	}
}

func TestASweepTakesOnlyOldTemporaryFiles(t *testing.T) {
	s := open(t)
	old := time.Now().Add(-time.Hour)
	stays := map[string]bool{
		"objects/pack/tmp_old":       false,
		"objects/pack/tmp_new":       true,
		"objects/pack/pack-old.keep": true,
	}
	for name := range stays {
		check(t, os.WriteFile(filepath.Join(s.Dir(), name), nil, 0o600))
		if strings.Contains(name, "old") {
			check(t, os.Chtimes(filepath.Join(s.Dir(), name), old, old))
		}
	}
	s.Sweep(old.Add(time.Minute))
	for name, want := range stays {
		if _, err := os.Stat(filepath.Join(s.Dir(), name)); (err == nil) != want {
			t.Errorf("%s: %v", name, err)
		}
	}
}
