package setup

import (
	"archive/zip"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"lonca.dev/lonca/internal/base/fault"
	"lonca.dev/lonca/internal/client"
	"lonca.dev/lonca/internal/client/identity"
	"lonca.dev/lonca/internal/client/roster"
	"lonca.dev/lonca/internal/git/gitcmd"
	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/internal/store/backup"
	"lonca.dev/lonca/internal/wire"
)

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
	// Key is where the person's key has been put, if it came from the backup.
	Key string `json:"key,omitempty"`
	// Mirrors are those that it had, and has no more.
	Mirrors []string `json:"mirrors,omitempty"`
	// Upstream is how changes land there, if it has one. That is suspended.
	Upstream oplog.LandBy `json:"upstream,omitempty"`
}

// Restore makes a repository from a copy, and signs for its new daemon key: with one of the user's keys, or
// else with the one in the backup, which becomes theirs again.
func Restore(ctx context.Context, c *client.Client, o RestoreOptions) (Restored, error) {
	keys, err := identity.Candidates(ctx, c.Home)
	if o.Recovery != "" {
		keys = make([]identity.Key, 1)
		keys[0], err = identity.LoadRecovery(o.Recovery)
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
	return restored, identity.Remember(c.Home, key)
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

// restore is Restore by the first of keys that is enrolled.
func restore(ctx context.Context, c *client.Client, o RestoreOptions, keys []identity.Key) (Restored, error) {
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
	if p.Proof, err = keys[i].Prove(ctx, repo, &oplog.RecoverDaemonKey{Key: p.Key}); err != nil {
		return Restored{}, err
	}
	c.Repo = repo.Name
	_, err = client.Call(ctx, c, wire.Restore, p)
	if err == nil && !staged.Import.IsZero() {
		_ = roster.For(c).SetImport(staged.Import) // otherwise commands in its checkouts need --repo
	}
	return Restored{
		Name:     repo.Name,
		Genesis:  repo.Genesis,
		Last:     staged.Last,
		Time:     staged.Time,
		Person:   repo.Person,
		Private:  staged.Private,
		Mirrors:  staged.Mirrors,
		Upstream: staged.Upstream,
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
		files = slices.DeleteFunc(slices.Clone(archive.File), func(f *zip.File) bool {
			return f.Name == backup.PersonKey
		})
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
