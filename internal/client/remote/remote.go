// Package remote carries a push from Git to the daemon's socket: as the remote
// helper for lonca::REPO, and as the hooks of a store. It decides nothing.
package remote

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"lonca.dev/lonca/internal/base/fault"
	"lonca.dev/lonca/internal/client"
	"lonca.dev/lonca/internal/client/identity"
	"lonca.dev/lonca/internal/git/gitcmd"
	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/internal/oplog/pushopt"
	"lonca.dev/lonca/internal/wire"
	"lonca.dev/lonca/internal/wire/receivepack"
)

// Helper is one conversation with Git.
type Helper struct {
	Client *client.Client
	// Remote is the name that Git knows the repository by.
	Remote string
	In     *bufio.Reader
	// Out is to Git, and Report to the user.
	Out    *os.File
	Report *receivepack.Reporter

	repo    wire.Repo
	routes  oplog.Routes
	objects *local
	// What Git's options have asked for.
	dryRun, force bool
	pushOptions   []string
}

// Run answers Git's commands until it has no more.
func (h *Helper) Run(ctx context.Context) error {
	h.Client.Progress = h.Report.Say
	for {
		line, err := h.readLine()
		if line == "" || err != nil {
			return err
		}
		switch verb, argument, _ := strings.Cut(line, " "); {
		case verb == "capabilities":
			fmt.Fprint(h.Out, "connect\npush\noption\n\n")
		case verb == "option":
			fmt.Fprintln(h.Out, h.option(ctx, argument))
		case line == "connect git-upload-pack":
			return h.fetch(ctx)
		case line == "connect git-receive-pack":
			// Falling back shows us each push as such. Git asks twice.
			fmt.Fprintln(h.Out, "fallback")
			h.prepare(ctx)
		case line == "list for-push":
			err = h.list(ctx)
		case verb == "push" && h.objects != nil:
			err = h.pushBatch(ctx, argument)
		default:
			err = fault.Failf("a lonca:: remote does not support %q", line).
				Hintf("it takes clone, fetch, pull and push")
		}
		if err != nil {
			return err
		}
	}
}

// prepare starts what needs a moment while Git is still setting the push up.
func (h *Helper) prepare(ctx context.Context) {
	if h.objects != nil {
		return
	}
	h.objects = openLocal(ctx)
	if h.Client.IsPerson() {
		go identity.WarmUp()
	}
}

// readLine returns "" for an empty line and at the end.
func (h *Helper) readLine() (string, error) {
	line, err := h.In.ReadString('\n')
	if errors.Is(err, io.EOF) {
		return "", nil
	}
	return strings.TrimSuffix(line, "\n"), err
}

func (h *Helper) option(ctx context.Context, setting string) string {
	switch name, value, _ := strings.Cut(setting, " "); name {
	case "dry-run":
		h.dryRun = value == "true"
	case "force", "cas":
		h.force = value != "false"
	case "atomic":
		h.Report.Atomic = value == "true"
	case "verbosity":
		h.Report.Quiet = value == "0"
	case "push-option":
		if option := unquote(value); !isForAnotherServer(ctx, option) {
			h.pushOptions = append(h.pushOptions, option)
		}
	case "force-if-includes": // it only narrows a forced push
	case "progress", "pushcert": // a person's push is signed in any case
	default:
		return "unsupported"
	}
	return "ok"
}

// unquote undoes Git's C quoting, which it applies only where needed.
func unquote(value string) string {
	if plain, err := strconv.Unquote(value); err == nil && strings.HasPrefix(value, `"`) {
		return plain
	}
	return value
}

// fetch joins Git to upload-pack in the daemon.
func (h *Helper) fetch(ctx context.Context) error {
	join := func(conn *wire.Conn) error {
		fmt.Fprintln(h.Out)
		go func() {
			_, _ = io.Copy(conn, h.In) // upload-pack reports a request that breaks off
			_ = conn.CloseWrite()
		}()
		_, err := io.Copy(h.Out, conn.In)
		return err
	}
	fetching, err := client.Stream(ctx, h.Client, wire.Fetch, wire.None{}, &client.Events{Then: join})
	if err == nil {
		h.graft(ctx, fetching.Grafts)
		h.warnOfOutgrown(ctx, fetching.Outgrown)
	}
	return err
}

// isForAnotherServer reports whether a push option is none of Lonca's, and comes from push.pushOption, which
// Git sends to every remote. One that was typed is a mistake, and is refused.
func isForAnotherServer(ctx context.Context, option string) bool {
	if _, err := pushopt.Parse([]string{option}); err == nil {
		return false
	}
	configured, _ := gitcmd.Git{}.Run(ctx, "config", "-z", "--get-all", "push.pushOption") // unset is an error
	return slices.Contains(strings.Split(configured, "\x00"), option)
}
