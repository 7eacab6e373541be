package setup

import (
	"archive/zip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"lonca.dev/lonca/internal/base/disk"
	"lonca.dev/lonca/internal/base/fault"
	"lonca.dev/lonca/internal/client"
	"lonca.dev/lonca/internal/client/identity"
	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/internal/store/backup"
	"lonca.dev/lonca/internal/wire"
)

// Saved is a backup that has been taken.
type Saved struct {
	wire.Receipt
	// Key is the fingerprint of the key that can restore it, and HasKey whether it holds that.
	Key    string `json:"key"`
	HasKey bool   `json:"has_key"`
}

// Backup saves a backup for its owner alone. An earlier one at path is replaced only by a whole one.
// With withKey, the person's key goes into it if that is kept in the home.
func Backup(ctx context.Context, c *client.Client, path string, withKey bool) (Saved, error) {
	if info, err := os.Lstat(path); err == nil && (!info.Mode().IsRegular() || info.Size() > 0 && !backup.Is(path)) {
		return Saved{}, fault.Refusef("%s is there already, and is not a backup", path).Hintf("name a new file")
	}
	dir, err := os.MkdirTemp(filepath.Dir(path), ".lonca-backup-")
	if err != nil {
		return Saved{}, err
	}
	defer os.RemoveAll(dir)
	var saved Saved
	downloaded := filepath.Join(dir, "downloaded")
	err = writeSynced(downloaded, func(w io.Writer) (err error) {
		saved.Receipt, err = download(ctx, c, w)
		return err
	})
	if err != nil {
		return Saved{}, err
	}
	key := identity.SignerOf(c)
	saved.Key = key.Fingerprint()
	saved.HasKey = withKey && key.LivesIn(c.Home)
	whole := downloaded
	if saved.HasKey {
		whole = filepath.Join(dir, "with-key")
		if err := writeSynced(whole, func(w io.Writer) error { return addKey(w, downloaded, key) }); err != nil {
			return Saved{}, err
		}
	}
	if err := os.Rename(whole, path); err != nil {
		return Saved{}, err
	}
	return saved, disk.Disk{}.SyncDir(filepath.Dir(path))
}

func writeSynced(path string, write func(io.Writer) error) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(write(f), f.Sync(), f.Close())
}

func download(ctx context.Context, c *client.Client, w io.Writer) (wire.Receipt, error) {
	proof, err := c.SignNow(ctx, &oplog.Backup{})
	if err != nil {
		return wire.Receipt{}, err
	}
	return client.Stream(ctx, c, wire.Backup, *proof, &client.Events{On: func(conn *wire.Conn, e *wire.Event) error {
		var size int64
		if err := json.Unmarshal(e.Item, &size); err != nil {
			return err
		}
		_, err := io.CopyN(w, conn.In, size)
		return err
	}})
}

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
