// Package gitcmd runs stock Git.
package gitcmd

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"

	"lonca.dev/lonca/internal/base/fault"
	"lonca.dev/lonca/internal/base/home"
)

// Git runs commands in one place, under one environment.
type Git struct {
	dir string
	env []string
	// options come before the command.
	options []string
	// refused is why Git must not run there.
	refused error
}

// Sealed runs Git on a repository that the caller owns, with no configuration
// but that repository's own. The daemon uses nothing else.
func Sealed(gitDir string) Git {
	return Git{dir: gitDir, env: []string{
		"PATH=" + os.Getenv("PATH"), "LC_ALL=C", "GIT_DIR=" + gitDir,
		"GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_ATTR_NOSYSTEM=1",
		"GIT_NO_REPLACE_OBJECTS=1", "GIT_LITERAL_PATHSPECS=1", "GIT_TERMINAL_PROMPT=0",
	}}
}

// In runs Git in dir as its user would, whatever repository the caller was started for.
// It refuses a box's workspace, whose configuration an agent has written.
func In(dir string) Git {
	var refused error
	if dir != "" {
		refused = home.CheckUnboxed(dir)
	}
	return Git{dir: dir, refused: refused, env: slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains([]string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR"}, name)
	})}
}

// Stock is In for a Git that none of the user's settings reach, from files or from variables.
// What it creates has SHA-1 names and refs in files, whatever this release of Git prefers.
func Stock(dir string) Git {
	g := In(dir)
	g.env = slices.DeleteFunc(g.env, func(variable string) bool {
		return strings.HasPrefix(variable, "GIT_") && !strings.HasPrefix(variable, "GIT_EXEC_PATH=")
	})
	return g.With("GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_ATTR_NOSYSTEM=1",
		"GIT_DEFAULT_HASH=sha1", "GIT_DEFAULT_REF_FORMAT=files").Set("core.attributesFile=" + os.DevNull)
}

// Set returns g with settings, as NAME=value, that override any configuration.
func (g Git) Set(settings ...string) Git {
	for _, setting := range settings {
		g.options = slices.Concat(g.options, []string{"-c", setting})
	}
	return g
}

// With returns g with further variables, as NAME=value.
func (g Git) With(env ...string) Git {
	g.env = slices.Concat(g.env, env)
	return g
}

// Command prepares git with args.
func (g Git) Command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", slices.Concat(g.options, args)...)
	cmd.Dir = g.dir
	cmd.Env = g.env
	cmd.Err = cmp.Or(g.refused, cmd.Err)
	return cmd
}

// Run returns what git prints, without the final newline.
func (g Git) Run(ctx context.Context, args ...string) (string, error) {
	var out strings.Builder
	err := g.Pipe(ctx, nil, &out, args...)
	return strings.TrimSuffix(out.String(), "\n"), err
}

// Pipe runs git between stdin and stdout. Its error holds what Git said.
func (g Git) Pipe(ctx context.Context, stdin io.Reader, stdout io.Writer, args ...string) error {
	var stderr bytes.Buffer
	cmd := g.Command(ctx, args...)
	cmd.Stdin = stdin
	cmd.Stdout = stdout
	cmd.Stderr = &stderr
	switch err := cmd.Run(); {
	case err == nil:
		return nil
	case errors.Is(err, exec.ErrNotFound):
		return fault.Failf("%w", err).Hintf("install Git")
	case stderr.Len() > 0:
		return fmt.Errorf("git %s: %s (%w)", args[0], bytes.TrimSpace(stderr.Bytes()), err)
	default:
		return fmt.Errorf("git %s: %w", args[0], err)
	}
}
