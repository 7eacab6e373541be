package workspace

import (
	"context"
	_ "embed"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"lonca.dev/lonca/internal/git/gitcmd"
)

//go:embed stock.gitconfig
var stockConfig []byte

// pinStockSettings keeps the person's own Git settings from changing what the workspace commits, merges and
// pushes. The defaults go first, so that what Git found out about the file system still holds.
func (p Plan) pinStockSettings() error {
	file := filepath.Join(p.Dir, ".git", "config")
	own, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	return os.WriteFile(file, slices.Concat(stockConfig, own), 0o600)
}

// spareRemote is a second name for origin, which shares its tracking refs.
const (
	spareRemote = "lonca"
	pushToSpare = "remote.pushDefault=" + spareRemote
)

// counterSettings undoes those of the person's settings that cannot be pinned beforehand: the person chooses
// their names, or merely setting them is in the way, as core.hooksPath is for hook managers.
func (p Plan) counterSettings(ctx context.Context) []string {
	// A configuration that cannot be read is reported by the first command in the workspace.
	list, _ := gitcmd.In("/").Run(ctx, "config", "--list", "-z")
	url := "lonca::" + p.Session.Repo
	pushTo := "origin"
	var settings []string
	// Git adds to these lists, and cannot empty them. So another place is made to mean this repository, and
	// where the person has refspecs of their own, a plain git push takes a remote that has none of them.
	if strings.Contains("\x00"+list, "\x00remote.origin.push\n") {
		pushTo = spareRemote
		const spare = "remote." + spareRemote + "."
		settings = []string{
			pushToSpare, spare + "url=" + url, spare + "push=HEAD:refs/heads/" + p.Branch,
			spare + "fetch=+refs/heads/*:refs/remotes/origin/*", spare + "skipDefaultUpdate=true",
		}
	}
	for item := range strings.SplitSeq(list, "\x00") {
		name, value, _ := strings.Cut(item, "\n")
		if value != "" && (name == "remote.origin.url" || name == "remote.origin.pushurl") {
			settings = append(settings, "url."+url+".insteadOf="+value)
		}
		section, _, _ := strings.Cut(name, ".")
		key := filepath.Ext(name)
		switch section + key {
		case "core.hookspath":
			settings = append(settings, name+"="+filepath.Join(p.Dir, ".git", "hooks"))
		case "commit.cleanup": // Git warns of this value at each rebase, and no other means the same
			settings = append(settings, name+"=default")
		case "hook.command":
			settings = append(settings, strings.TrimSuffix(name, key)+".enabled=false")
		case "branch.rebase":
			settings = append(settings, name+"="+strconv.FormatBool(p.Linear))
		case "branch.mergeoptions":
			settings = append(settings, name+"=")
		case "branch.pushremote":
			settings = append(settings, name+"="+pushTo)
		}
	}
	return settings
}
