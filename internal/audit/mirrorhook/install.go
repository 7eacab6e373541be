package mirrorhook

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"lonca.dev/lonca/internal/base/disk"
	"lonca.dev/lonca/internal/base/fault"
	"lonca.dev/lonca/internal/base/text"
	"lonca.dev/lonca/internal/git/gitcmd"
	"lonca.dev/lonca/internal/git/object"
	"lonca.dev/lonca/internal/oplog"
)

const (
	// marker is the line by which the guard's script is known.
	marker = "# Written by lonca-receive install."
	// earlierSuffix ends the name of a hook whose place the guard has taken.
	earlierSuffix = ".before-lonca"
)

// Installed is a guard that is in place.
type Installed struct {
	Hook string `json:"hook"`
	// Earlier is the hook that was there before, which now runs after the guard.
	Earlier string `json:"earlier,omitempty"`
	// Genesis is absent if the first log to arrive will be trusted.
	Genesis oplog.Digest `json:"genesis,omitzero"`
}

// Install makes the program at self the guard of the bare repository dir. If that holds a log, it must pass an audit.
func Install(ctx context.Context, dir, self string, pins Pins) (Installed, error) {
	if pins.Branch != "" && !oplog.ValidBranch(pins.Branch) {
		return Installed{}, fault.Failf("%q cannot be the name of a branch", pins.Branch)
	}
	git, hook, err := locate(ctx, dir)
	if err != nil {
		return Installed{}, err
	}
	if pins.Genesis, err = auditPresent(ctx, git, pins); err != nil {
		return Installed{}, err
	}
	installed := Installed{Hook: hook, Genesis: pins.Genesis}
	if installed.Earlier, err = keepEarlier(hook); err != nil {
		return Installed{}, err
	}
	return installed, disk.WriteScript(hook, script(self, pins, installed.Earlier != ""))
}

// Uninstall takes the guard out of dir, and puts back the hook that it had replaced.
func Uninstall(ctx context.Context, dir string) error {
	_, hook, err := locate(ctx, dir)
	if err != nil {
		return err
	}
	if !isGuard(hook) {
		return fault.Refusef("%s is not Lonca's guard", hook).Hintf("nothing was changed")
	}
	if err = os.Rename(hook+earlierSuffix, hook); errors.Is(err, fs.ErrNotExist) {
		err = os.Remove(hook)
	}
	return errors.Join(err, os.RemoveAll(filepath.Join(dir, memoryDir)))
}

// locate returns Git for the repository, and where its server looks for a hook of ours.
func locate(ctx context.Context, dir string) (git gitcmd.Git, hook string, err error) {
	if dir, err = filepath.Abs(dir); err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		return git, "", fault.Failf("%w", err).Hintf("give the directory of a bare repository")
	}
	git = gitcmd.In(dir).With("GIT_DIR=" + dir)
	answer, err := git.Run(ctx, "rev-parse", "--is-bare-repository", "--show-object-format",
		"--path-format=absolute", "--git-path", "hooks")
	hooks, usable := strings.CutPrefix(answer, "true\nsha1\n")
	switch {
	case err != nil || !usable:
		return git, "", fault.Failf("%s is not a bare repository with SHA-1 object names", dir).
			Hintf("give the directory that the server pushes into")
	case exists(filepath.Join(dir, "lonca")) && exists(filepath.Join(hooks, "proc-receive")):
		return git, "", fault.Refusef("%s is a daemon's store, which has its hooks already", dir).
			Hintf("install the guard on a mirror")
	case exists(filepath.Join(dir, "custom_hooks")): // GitLab
		return git, filepath.Join(dir, "custom_hooks", "pre-receive.d", "lonca"), nil
	case !strings.HasPrefix(hooks, dir+string(filepath.Separator)):
		return git, "", fault.Refusef("core.hooksPath is %s, which other repositories may share", hooks).
			Hintf("give this one its own with git -C %s config core.hooksPath hooks, "+
				"and call the shared hooks from there", text.Quote(dir))
	case exists(filepath.Join(hooks, "pre-receive.d")) && exists(filepath.Join(hooks, "pre-receive")) &&
		!isGuard(filepath.Join(hooks, "pre-receive")):
		// Gitea and Forgejo rewrite their pre-receive, which runs all that is in this directory.
		return git, filepath.Join(hooks, "pre-receive.d", "lonca"), nil
	default:
		return git, filepath.Join(hooks, "pre-receive"), nil
	}
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func isGuard(hook string) bool {
	script, _ := os.ReadFile(hook) // what cannot be read is not ours
	return bytes.Contains(script, []byte(marker))
}

// auditPresent returns the genesis to pin: that of the log which the repository holds, if it holds one.
func auditPresent(ctx context.Context, git gitcmd.Git, pins Pins) (oplog.Digest, error) {
	repo, err := open(ctx, git)
	if err != nil || repo.refs[oplog.Ref].IsZero() {
		return pins.Genesis, err
	}
	report, err := repo.verify(pins, object.ID{}, nil)
	if err == nil && !report.Passed() {
		err = fault.Refusef("the repository fails its audit as it is:%s", listFindings(report)).
			Hintf("put its refs back where the log has them, and install again")
	}
	return report.Genesis, err
}

// keepEarlier gives someone else's hook a second name, so that the repository is never without it.
func keepEarlier(hook string) (string, error) {
	earlier := hook + earlierSuffix
	if exists(hook) && !isGuard(hook) {
		if err := os.Link(hook, earlier); err != nil {
			return "", fault.Failf("keep the hook that is there: %w", err).Hintf("move %s out of the way", earlier)
		}
	}
	if !exists(earlier) {
		return "", nil
	}
	return earlier, nil
}

func script(self string, pins Pins, earlier bool) string {
	guard := text.Quote(self) + " guard"
	if !pins.Genesis.IsZero() {
		guard += " --genesis " + pins.Genesis.String()
	}
	if pins.Branch != "" {
		guard += " --branch " + text.Quote(pins.Branch)
	}
	if !earlier {
		return marker + "\nexec " + guard
	}
	return fmt.Sprintf(`%s
updates=$(cat)
printf '%%s\n' "$updates" | %s || exit
[ -x "$0%[3]s" ] || exit 0
printf '%%s\n' "$updates" | "$0%[3]s"`, marker, guard, earlierSuffix)
}
