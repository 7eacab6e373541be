package setup

import (
	"archive/zip"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"lonca.dev/lonca/internal/base/disk"
	"lonca.dev/lonca/internal/base/fault"
	"lonca.dev/lonca/internal/client"
	"lonca.dev/lonca/internal/client/identity"
	"lonca.dev/lonca/internal/git/gitcmd"
	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/internal/store/backup"
	"lonca.dev/lonca/internal/wire"
)

// Backup saves a backup for its owner alone. An earlier one at path is replaced only by a whole one.
func Backup(ctx context.Context, c *client.Client, path string) (wire.Receipt, error) {
	if info, err := os.Lstat(path); err == nil && (!info.Mode().IsRegular() || info.Size() > 0 && !backup.Is(path)) {
		return wire.Receipt{}, fault.Refusef("%s is there already, and is not a backup", path).Hintf("name a new file")
	}
	f, err := os.CreateTemp(filepath.Dir(path), ".lonca-backup-")
	if err != nil {
		return wire.Receipt{}, err
	}
	defer os.Remove(f.Name())
	receipt, err := download(ctx, c, f)
	if err := errors.Join(err, f.Sync(), f.Close()); err != nil {
		return wire.Receipt{}, err
	}
	if err := os.Rename(f.Name(), path); err != nil {
		return receipt, err
	}
	return receipt, disk.Disk{}.SyncDir(filepath.Dir(path))
}

func download(ctx context.Context, c *client.Client, w io.Writer) (wire.Receipt, error) {
	proof, err := c.SignNow(ctx, &oplog.Backup{})
	if err != nil {
		return wire.Receipt{}, err
	}
	return client.Stream(ctx, c, wire.Backup, *proof, &client.Events{On: func(_ *wire.Conn, e *wire.Event) error {
		var chunk []byte
		if err := json.Unmarshal(e.Item, &chunk); err != nil {
			return err
		}
		_, err := w.Write(chunk)
		return err
	}})
}

// RestoreOptions is what to restore from. Only From is needed.
type RestoreOptions struct {
	// From is a backup's file, or else a mirror. Mirror adds one to a backup.
	From, Mirror string
	Genesis      string
	// Recovery is the file of the recovery key, if that is to sign.
	Recovery string
}

// Restored is a repository that has been restored.
type Restored struct {
	Name    string       `json:"name"`
	Genesis oplog.Digest `json:"genesis"`
	// Last and Time are those of the copy's last entry.
	Last    oplog.Head `json:"last"`
	Time    time.Time  `json:"time"`
	Person  string     `json:"person"`
	Private bool       `json:"private"`
	// Mirrors are those that it had, and has no more.
	Mirrors []string `json:"mirrors,omitempty"`
}

// Restore makes a repository from a copy, and signs for its new daemon key.
func Restore(ctx context.Context, c *client.Client, o RestoreOptions) (Restored, error) {
	keys, err := identity.Candidates(ctx, c.Home)
	if o.Recovery != "" {
		keys = make([]identity.Key, 1)
		keys[0], err = identity.Load(o.Recovery)
	}
	if err != nil {
		return Restored{}, err
	}
	staged, err := stageRestore(ctx, c, o, keys)
	if err != nil {
		return Restored{}, err
	}
	repo := staged.Repo
	i := slices.IndexFunc(keys, func(k identity.Key) bool { return k.Public == staged.Key })
	switch genesis := strings.TrimSpace(o.Genesis); {
	case i < 0:
		return Restored{}, errors.New("the daemon named a key that was not offered")
	case genesis != "" && genesis != repo.Genesis.String():
		return Restored{}, fault.Refusef("the copy is of another repository: its genesis is %s", repo.Genesis)
	case c.Repo != "" && c.Repo != repo.Name:
		return Restored{}, fault.Refusef("the copy is of %s, and a repository keeps its name", repo.Name).
			Hintf("leave out --repo")
	}
	p := wire.DaemonKeyParams{Key: staged.DaemonKey, Person: repo.Person}
	if p.Proof, err = client.Prove(ctx, keys[i], repo, &oplog.RecoverDaemonKey{Key: p.Key}); err != nil {
		return Restored{}, err
	}
	c.Repo = repo.Name
	_, err = client.Call(ctx, c, wire.Restore, p)
	return Restored{
		Name:    repo.Name,
		Genesis: repo.Genesis,
		Last:    staged.Last,
		Time:    staged.Time,
		Person:  repo.Person,
		Private: staged.Private,
		Mirrors: staged.Mirrors,
	}, err
}

// stageRestore reads the copy here, with the user's own credentials, and the daemon gets only its content.
func stageRestore(
	ctx context.Context, c *client.Client, o RestoreOptions, keys []identity.Key,
) (staged wire.StagedRestore, err error) {
	var files []*zip.File
	if info, statErr := os.Stat(o.From); statErr == nil && !info.IsDir() {
		archive, err := backup.Open(o.From)
		if err != nil {
			return staged, fault.Refusef("%s: %w", o.From, err).
				Hintf("give a file that lonca backup wrote, or a mirror's URL")
		}
		defer archive.Close()
		files = archive.File
	} else if o.Mirror != "" {
		return staged, fault.Failf("%s is not a backup's file", o.From).
			Hintf("to restore from a mirror alone, give just its URL")
	} else {
		o.Mirror = o.From
	}
	var clone string
	if o.Mirror != "" {
		if clone, err = os.MkdirTemp("", "lonca-restore-"); err != nil {
			return staged, err
		}
		defer os.RemoveAll(clone)
		if err := gitcmd.In("").CloneWithLog(ctx, o.Mirror, clone); err != nil {
			return staged, fault.Failf("%w", err).Hintf("give a file that lonca backup wrote, or a mirror's URL")
		}
	}
	var greet wire.GreetParams
	for _, key := range keys {
		greet.Keys = append(greet.Keys, key.Public)
	}
	var sendErr error
	staged, err = client.Stream(ctx, c, wire.StageRestore, greet, &client.Events{Sent: func(conn *wire.Conn) {
		sendErr = sendCopy(ctx, backup.NewWriter(conn), files, clone)
		_ = conn.CloseWrite() // a daemon that has hung up says why
	}})
	if fault.HasCode(err, wire.CodeBadPack) {
		err = cmp.Or(sendErr, err)
	}
	return staged, err
}

func sendCopy(ctx context.Context, w backup.Writer, files []*zip.File, clone string) error {
	for _, f := range files {
		if err := w.Copy(f); err != nil {
			return err
		}
	}
	if clone != "" {
		if err := w.Bundle(ctx, backup.Mirror, gitcmd.Sealed(clone)); err != nil {
			return fmt.Errorf("read the mirror: %w", err)
		}
	}
	return w.Close()
}
