package gitremote

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"lonca.dev/lonca/internal/git/object"
)

// DivergedError reports refs of the remote that hold what we lack.
type DivergedError struct {
	Refs []string
}

func (e *DivergedError) Error() string {
	return "it has moved on by itself in " + strings.Join(e.Refs, ", ")
}

// Push moves the remote's refs to the given objects, all or none, and sends
// only what those lead to. Unless forced it may give a *DivergedError.
func (l Link) Push(ctx context.Context, refs map[string]object.ID, force bool) error {
	args := []string{"push", "--atomic", "--porcelain", "--no-verify"}
	if force {
		args = append(args, "--force")
	}
	args = append(args, "--", l.URL)
	for _, name := range slices.Sorted(maps.Keys(refs)) {
		if id := refs[name]; !id.IsZero() {
			args = append(args, id.String()+":"+name)
		}
	}
	printed, err := l.run(ctx, args...)
	if err == nil {
		return nil
	}
	var diverged DivergedError
	for line := range strings.Lines(printed) {
		// A refused ref reads "!", the refspec and the reason, between tabs.
		fields := strings.Split(strings.TrimSpace(line), "\t")
		if len(fields) != 3 || fields[0] != "!" || strings.Contains(fields[2], "atomic") {
			continue
		}
		_, name, _ := strings.Cut(fields[1], ":")
		if strings.HasPrefix(fields[2], "[rejected]") {
			diverged.Refs = append(diverged.Refs, name)
		} else if len(diverged.Refs) == 0 {
			return fmt.Errorf("%s was refused, %s: %w", name, l.tidy(fields[2]), err)
		}
	}
	if len(diverged.Refs) > 0 {
		return &diverged
	}
	return err
}

// Fetch brings a branch of the remote into the Git directory, and returns its tip.
func (l Link) Fetch(ctx context.Context, branch string) (object.ID, error) {
	const fetched = "refs/fetched"
	if _, err := l.run(ctx, "fetch", "--quiet", "--no-tags", "--no-auto-gc", "--", l.URL,
		"+refs/heads/"+branch+":"+fetched); err != nil {
		return object.ID{}, err
	}
	tip, err := l.Git.Run(ctx, "rev-parse", "--verify", fetched)
	if err != nil {
		return object.ID{}, err
	}
	return object.ParseID(tip)
}
