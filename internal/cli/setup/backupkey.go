package setup

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"

	"lonca.dev/lonca/internal/client"
	"lonca.dev/lonca/internal/client/identity"
	"lonca.dev/lonca/internal/store/backup"
)

// addKey writes to w the backup in the file from, and key with it. The daemon never sees that.
func addKey(w io.Writer, from string, key identity.Key) error {
	carried, err := key.Carry()
	if err != nil {
		return fmt.Errorf("read your key: %w", err)
	}
	archive, err := zip.OpenReader(from)
	if err != nil {
		return err
	}
	defer archive.Close()
	out := backup.NewWriter(w)
	for _, f := range archive.File {
		if err := out.Copy(f); err != nil {
			return err
		}
	}
	if err := out.Add(backup.PersonKey, carried); err != nil {
		return err
	}
	return out.Close()
}

// keyIn returns the person's key that the backup at path holds, if it is a backup and holds one.
func keyIn(path string) (identity.Carried, bool) {
	archive, err := zip.OpenReader(path)
	if err != nil {
		return identity.Carried{}, false
	}
	defer archive.Close()
	data, err := fs.ReadFile(archive, backup.PersonKey)
	if err != nil {
		return identity.Carried{}, false
	}
	carried, err := identity.ParseCarried(data)
	return carried, err == nil
}

// Restore makes a repository from a copy, and signs for its new daemon key: with one of the user's keys, or
// else with the one in the backup, which becomes theirs again.
func Restore(ctx context.Context, c *client.Client, o RestoreOptions) (Restored, error) {
	keys, err := identity.Candidates(ctx, c.Home)
	if o.Recovery != "" {
		keys = make([]identity.Key, 1)
		keys[0], err = identity.Load(o.Recovery)
	}
	carried, hasKey := keyIn(o.From)
	// LONCA_KEY may name the very file that was lost.
	if lost := hasKey && o.Recovery == "" && errors.Is(err, os.ErrNotExist); lost {
		keys = nil
	} else if err != nil {
		return Restored{}, err
	}
	if !hasKey || slices.ContainsFunc(keys, func(k identity.Key) bool { return k.Public == carried.Key.Public }) {
		return restore(ctx, c, o, keys)
	}
	key, err := carried.Place(c.Home)
	if err != nil {
		return Restored{}, fmt.Errorf("save the backup's key: %w", err)
	}
	if o.Recovery == "" {
		keys = append(keys, key)
	}
	restored, err := restore(ctx, c, o, keys)
	if err != nil {
		return Restored{}, errors.Join(err, identity.Discard(key))
	}
	restored.Key = key.Path
	return restored, identity.Keep(c.Home, key)
}
