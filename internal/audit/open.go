package audit

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync"

	"lonca.dev/lonca/internal/base/disk"
	"lonca.dev/lonca/internal/base/fault"
	"lonca.dev/lonca/internal/base/home"
	"lonca.dev/lonca/internal/git/gitcmd"
	"lonca.dev/lonca/internal/git/gitdir"
	"lonca.dev/lonca/internal/git/object"
	"lonca.dev/lonca/internal/store/journal"
	"lonca.dev/lonca/internal/store/keyring"
	"lonca.dev/lonca/internal/store/vault"
)

const targetHint = "give a store's directory, a clone or a Git URL"

// Copy is a Repository on disk: a store, a clone, or a remote that has been fetched.
type Copy struct {
	objectDirs
	// Options starts with what this kind of copy allows.
	Options Options
	// AllowUnpushed makes a notice, and not a finding, of a clone's own commits.
	AllowUnpushed bool
	// Upstream is the URL of the repository that the log says commits came from, if that is to be checked.
	Upstream string

	// target is how the copy was named, and dir where its objects are.
	target, dir string
	// soundBlobs has the IDs of the large ones that have been read through.
	soundBlobs sync.Map
	// refs were read at one moment, since a daemon may be moving them. A clone's are its origin's.
	refs gitdir.Refs
	// clone is set if the copy has a working tree.
	clone *clone
	temp  string
}

// Open opens a directory or a URL. Close the copy when done.
func Open(ctx context.Context, target string) (*Copy, error) {
	c := &Copy{target: target}
	if err := c.open(ctx, target); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

func (c *Copy) open(ctx context.Context, target string) (err error) {
	if info, statErr := os.Stat(target); statErr != nil || !info.IsDir() {
		err = c.fetchRemote(ctx, target)
	} else if c.dir, err = filepath.Abs(target); err == nil && !isBare(c.dir) {
		err = c.openClone(ctx)
	}
	if err != nil {
		return err
	}
	if isShallow(c.dir) {
		return fault.Failf("the copy is shallow, and an audit needs the whole history").
			Hintf("audit a full clone, or the URL of a remote that has it all")
	}
	if c.refs == nil {
		if c.refs, err = listRefs(ctx, c.dir); err != nil {
			return err
		}
	}
	c.objectDirs = openObjectDirs(c.dir)
	c.Options.Private = openPrivate(c.dir)
	if c.temp == "" {
		c.Options.ReadHistory = func(commit, read object.ID) error { return readHistory(ctx, c.dir, commit, read) }
	}
	return nil
}

func isBare(dir string) bool {
	_, noHead := os.Stat(filepath.Join(dir, "HEAD"))
	_, noObjects := os.Stat(filepath.Join(dir, "objects"))
	return noHead == nil && noObjects == nil && filepath.Base(dir) != ".git"
}

func isShallow(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, "shallow"))
	return err == nil
}

// userGit fetches with the user's credentials.
func userGit(dir string) gitcmd.Git { return gitcmd.In(dir).With("PATH=" + home.SearchPath()) }

// plainGit reads what is on the disk: it fetches nothing, and believes no graft and no cache.
func plainGit(dir string) gitcmd.Git {
	return gitcmd.Sealed(dir).With("GIT_ALLOW_PROTOCOL=none", "GIT_NO_LAZY_FETCH=1",
		"GIT_GRAFT_FILE="+os.DevNull,
		"GIT_CONFIG_PARAMETERS='core.commitGraph=false' 'advice.graftFileDeprecated=false'")
}

func (c *Copy) fetchRemote(ctx context.Context, url string) (err error) {
	if c.temp, err = os.MkdirTemp("", "lonca-audit-"); err != nil {
		return err
	}
	c.dir = c.temp
	if err := userGit("").CloneWithLog(ctx, url, c.dir); err != nil {
		return fault.Failf("%w", err).Hintf(targetHint)
	}
	return nil
}

func listRefs(ctx context.Context, dir string) (gitdir.Refs, error) {
	if refs, ok := gitdir.ListRefs(dir); ok {
		return refs, nil
	}
	listed, err := plainGit(dir).Run(ctx, "for-each-ref", "--format=%(objectname) %(refname)")
	if err != nil {
		return nil, fault.Failf("%w", err).Hintf(targetHint)
	}
	return gitdir.ParseRefs(listed), nil
}

// openPrivate returns the vault if dir is a daemon's own store and its key can be read.
func openPrivate(dir string) Private {
	h, name := home.OfStore(dir)
	key, err := keyring.At(h.Keys(name)).VaultKey()
	if err != nil {
		return nil
	}
	v, err := vault.Open(dir, key, disk.Disk{})
	if err != nil {
		return nil
	}
	for batch, err := range journal.Read(dir) {
		if err == nil {
			v.Hold(batch.Sealed)
		}
	}
	return v
}

// Ref implements Repository.
func (c *Copy) Ref(name string) (object.ID, error) { return c.refs[name], nil }

// Verify audits the copy under its Options. Beyond the function Verify, it
// looks at the refs that the log does not name, and at a clone's own.
func (c *Copy) Verify(ctx context.Context) (Report, error) {
	a := newAuditor(c, c.Options)
	if c.clone != nil {
		a.Blocks = append(a.Blocks, c.clone.seenBlocks()...)
	}
	replayed, err := a.run()
	if replayed && err == nil {
		a.checkOtherRefs(c.refs)
		if c.clone != nil {
			a.checkClone(c.clone, c.refs, c.AllowUnpushed)
		}
		err = a.checkClaims(ctx, c.Upstream)
	}
	report := a.finish()
	if err == nil && c.clone != nil && report.Passed() {
		err = c.clone.keepLog(ctx, c.refs)
	}
	// An audit that was interrupted has made findings of that.
	return report, errors.Join(err, ctx.Err())
}

// Close removes whatever was fetched to a temporary directory.
func (c *Copy) Close() error { return errors.Join(c.close(), os.RemoveAll(c.temp)) }
