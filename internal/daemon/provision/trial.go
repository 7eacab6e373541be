package provision

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"

	"lonca.dev/lonca/internal/base/fault"
	"lonca.dev/lonca/internal/checks"
	"lonca.dev/lonca/internal/checks/toolchain"
	"lonca.dev/lonca/internal/daemon/secrets"
	"lonca.dev/lonca/internal/git/object"
	"lonca.dev/lonca/internal/wire"
	"lonca.dev/lonca/policy/settings"
)

// treeFiles is a toolchain.Files.
type treeFiles struct {
	objects object.Reader
	root    object.ID
}

func (t treeFiles) Read(name string) (string, bool) {
	node, err := object.NewIndex(t.objects, t.root).File(name)
	if err != nil || !node.IsRegular() {
		return "", false
	}
	data, err := object.Read(t.objects, object.TypeBlob, node.ID)
	return string(data), err == nil
}

func (t treeFiles) List(dir string) []string {
	entries, _ := object.ReadTree(t.objects, t.root) // the trial reports a tree that cannot be read
	for name := range strings.SplitSeq(dir, "/") {
		if i := slices.IndexFunc(entries, func(e object.Entry) bool { return e.Name == name && e.IsDir() }); i >= 0 {
			entries, _ = object.ReadTree(t.objects, entries[i].ID)
		} else if name != "." {
			return nil
		}
	}
	names := make([]string, len(entries))
	for i, e := range entries {
		names[i] = e.Name
	}
	slices.Sort(names)
	return names
}

// tryChecks runs the usual build and tests of an imported project in the sandbox.
func tryChecks(
	ctx context.Context, runner checks.Runner, objects object.Reader, p wire.StageParams, progress func(string),
) (wire.Staged, error) {
	tree, err := object.TreeOf(objects, p.Import)
	if err != nil {
		return wire.Staged{}, err
	}
	defaults, err := settings.Parse(settings.Default())
	if err != nil {
		return wire.Staged{}, err
	}
	project := toolchain.Recognise(treeFiles{objects, tree}, toolchain.Linked(p.Links))
	v := defaults.Verification
	v.Build = project.Build
	v.Test = project.Test
	v.Links = p.Links
	staged := wire.Staged{Toolchain: project.Name, Fetch: project.Fetch}
	job := checks.Job{
		Objects:  objects,
		Tree:     tree,
		Settings: v,
		Checks:   v.For([]string{"."}),
		Started: func(name string) {
			progress(fmt.Sprintf("trying the %s project's %s in the sandbox", project.Name, name))
		},
	}
	// A job ends at its first failure, and tests are worth having even without a build.
	for len(job.Checks) > 0 {
		trials, err := try(ctx, runner, job)
		if err != nil {
			return wire.Staged{}, err
		}
		staged.Trials = append(staged.Trials, trials...)
		job.Checks = job.Checks[len(trials):]
	}
	return staged, nil
}

// try returns the trials of at least the first of job's checks.
func try(ctx context.Context, runner checks.Runner, job checks.Job) ([]wire.Trial, error) {
	result, err := runner.Run(ctx, job)
	if err != nil { // the repository is made without the check, and the trial says why
		why := strings.TrimSpace(err.Error() + "\n" + fault.From(err).Hint)
		return []wire.Trial{{Name: job.Checks[0].Name, Command: job.Checks[0].Run, Output: why}}, ctx.Err()
	}
	trials := make([]wire.Trial, len(result.Runs))
	for i, run := range result.Runs {
		trials[i] = (wire.Trial{Name: run.Name, Command: run.Command, Passed: run.Passed()})
		if !run.Passed() {
			trials[i].Output = checks.Excerpt(fmt.Sprintf("%s\n[exit %d]",
				bytes.TrimSpace(secrets.MaskOutput(run.Text)), run.Exit))
		}
	}
	return trials, result.Trust()
}
