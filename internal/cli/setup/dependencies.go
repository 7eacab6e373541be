package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"lonca.dev/lonca/internal/base/disk"
	"lonca.dev/lonca/internal/base/home"
	"lonca.dev/lonca/internal/checks/toolchain"
	"lonca.dev/lonca/internal/git/gitcmd"
)

// Dependencies is what was done to give checks the project's dependencies.
type Dependencies struct {
	// Downloaded means that they were, into Dir unless they went to a cache of the user's.
	Downloaded bool   `json:"downloaded,omitempty"`
	Dir        string `json:"dir,omitempty"`
	// Link is the element of verification.links for those that a person installs in
	// the checkout instead, and Test the command that then runs the tests.
	Link string `json:"link,omitempty"`
	Test string `json:"test,omitempty"`
}

// dependenciesOf is where a repository's downloads are kept. Checks may read neither the home nor the workspaces.
func dependenciesOf(h home.Home, repo string) string {
	return filepath.Join(string(h.Own())+"-dependencies", repo)
}

// provide gets the project's dependencies, which checks have no network to
// fetch. It works on a copy of trunk in a new directory within parent, and keeps
// only what checks will link to. A download that fails is reported and left to the trial.
func (s *source) provide(ctx context.Context, parent string, download bool, progress func(string)) error {
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return err
	}
	dir, err := os.MkdirTemp(parent, "")
	if err != nil {
		return err
	}
	defer func() {
		_ = disk.Empty(dir, s.dependencies.Dir) // it is only a copy
		for _, made := range []string{dir, parent, filepath.Dir(parent)} {
			_ = os.Remove(made) // if it is empty
		}
	}()
	if err := s.checkOut(ctx, dir); err != nil {
		return fmt.Errorf("copy trunk: %w", err)
	}
	files := toolchain.Dir{FS: os.DirFS(dir)}
	linked := toolchain.Linked(s.stage.Links)
	project := toolchain.Recognise(files, linked)
	s.dependencies.Downloaded = download && project.Download != "" && runDownload(ctx, dir, project, progress)
	switch _, err := os.Stat(filepath.Join(dir, project.Into)); {
	case project.Into == "":
	case s.dependencies.Downloaded && err == nil:
		s.dependencies.Dir = filepath.Join(dir, project.Into)
		s.downloaded = dir
		s.stage.Links = append(s.stage.Links, link(dir, project.Into))
	default:
		s.dependencies.Link = link(cmp.Or(s.root, "/PATH/TO/CHECKOUT"), project.Into)
		s.dependencies.Test = toolchain.Recognise(files, append(linked, project.Into)).Test
	}
	return nil
}

func runDownload(ctx context.Context, dir string, project toolchain.Project, progress func(string)) bool {
	const shownLines = 8
	progress(fmt.Sprintf("downloading the %s project's dependencies, since checks have no network", project.Name))
	cmd := exec.CommandContext(ctx, "/bin/sh", "-c", project.Download)
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), "CI=true")
	out, err := cmd.CombinedOutput()
	if err != nil {
		progress(fmt.Sprintf("that failed (%v), so the checks are tried with what is installed: %s",
			err, project.Download))
		lines := strings.Split(strings.TrimSpace(string(out)), "\n")
		for _, line := range lines[max(0, len(lines)-shownLines):] {
			progress("  | " + line)
		}
	}
	return err == nil
}

// checkOut writes trunk's files into dir, as they are in the repository and under no configuration of the source's.
func (s *source) checkOut(ctx context.Context, dir string) error {
	objects, err := s.git.Run(ctx, "rev-parse", "--path-format=absolute", "--git-path", "objects")
	if err != nil {
		return err
	}
	git := gitcmd.Stock(dir).With("GIT_ALTERNATE_OBJECT_DIRECTORIES=" + objects)
	_, err = git.Run(ctx, "init", "--quiet")
	if err == nil {
		_, err = git.Run(ctx, "read-tree", "--reset", "-u", s.stage.Import.String())
	}
	return errors.Join(err, os.RemoveAll(filepath.Join(dir, ".git")))
}
