package setup

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"

	"lonca.dev/lonca/internal/base/fault"
	"lonca.dev/lonca/internal/git/gitcmd"
)

// convert makes s a copy of itself with SHA-1 object names, the only kind that Lonca and most forges read.
func (s *source) convert(ctx context.Context) (err error) {
	if s.temp == "" {
		if s.temp, err = os.MkdirTemp("", "lonca-import-"); err != nil {
			return err
		}
	}
	dir := filepath.Join(s.temp, "sha1")
	if err := os.Mkdir(dir, 0o700); err != nil {
		return err
	}
	converted := gitcmd.Stock(dir).With("GIT_DIR=" + dir)
	if _, err := converted.Run(ctx, "init", "--quiet", "--bare", "--template="); err != nil {
		return err
	}
	revisions := []string{"--branches", "--tags"}
	if head, err := s.git.Run(ctx, "symbolic-ref", "--quiet", "HEAD"); err != nil {
		revisions = append(revisions, "HEAD") // it is detached
	} else if _, err := converted.Run(ctx, "symbolic-ref", "HEAD", head); err != nil {
		return err
	}
	if err := copyHistory(ctx, s.git, converted, revisions); err != nil {
		return fault.Refusef("its history cannot be given SHA-1 names: %w", err).
			Hintf("a submodule's commits have none; convert it with git fast-import --rewrite-submodules-from")
	}
	s.git = converted
	return nil
}

func copyHistory(ctx context.Context, from, to gitcmd.Git, revisions []string) error {
	r, w := io.Pipe()
	exported := make(chan error, 1)
	go func() {
		args := append([]string{
			"fast-export", "--signed-tags=strip", "--reencode=no", "--use-done-feature",
		}, revisions...)
		exported <- from.Pipe(ctx, nil, w, args...)
		_ = w.Close() // a pipe always closes
	}()
	err := to.Pipe(ctx, r, io.Discard, "fast-import", "--quiet")
	_ = r.Close()
	return errors.Join(err, <-exported)
}
