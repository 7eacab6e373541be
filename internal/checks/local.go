package checks

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"lonca.dev/lonca/internal/base/disk"
	"lonca.dev/lonca/internal/base/home"
	"lonca.dev/lonca/internal/checks/toolchain"
	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/policy/settings"
	"lonca.dev/lonca/sandbox"
)

// Local is a Runner that uses this machine's sandbox.
type Local struct {
	dir     string
	trusted trustedCache

	mu      sync.Mutex
	backend *sandbox.Backend
	idle    []*lane
	lanes   int
}

// lane is where one job runs at a time. Its files stay for the next.
type lane struct {
	checkout *checkout
	cache    *cache
	scratch  string
	// jobs counts those it has been given.
	jobs int
}

// NewLocal returns a runner that keeps its files in dir.
func NewLocal(dir string) *Local {
	return &Local{dir: dir, trusted: trustedCache{files: newFolder[stamp](filepath.Join(dir, "cache"))}}
}

// Run implements Runner.
func (r *Local) Run(ctx context.Context, job Job) (Result, error) {
	backend, err := r.sandbox(ctx)
	if err != nil {
		return Result{}, err
	}
	l := r.takeLane()
	defer r.returnLane(l)
	spec, err := r.prepare(l, job)
	if err != nil {
		return Result{}, fmt.Errorf("prepare checkout: %w", err)
	}
	number := l.jobs
	result := Result{Trust: func() error {
		if !r.reclaimLane(l, number) {
			return nil
		}
		defer r.returnLane(l)
		return r.trusted.copyFrom(l.cache, job.Tree)
	}}
	for _, check := range job.Checks {
		if job.Started != nil {
			job.Started(check.Name)
		}
		for attempt := 0; attempt == 0 || attempt <= job.Settings.Retries && !result.Passed(); attempt++ {
			run, err := runCheck(ctx, backend, spec, check, job.Settings.Timeout.Duration)
			if err != nil {
				return Result{}, err
			}
			result.Runs = append(result.Runs, run)
		}
		if !result.Passed() {
			return result, r.checkDisk(l)
		}
	}
	return result, nil
}

// sandbox looks for a back end until it has found one.
func (r *Local) sandbox(ctx context.Context) (_ *sandbox.Backend, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.backend == nil {
		r.backend, err = sandbox.Detect(ctx)
	}
	return r.backend, err
}

func (r *Local) takeLane() *lane {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.idle) == 0 {
		r.lanes++
		dir := filepath.Join(r.dir, strconv.Itoa(r.lanes))
		r.idle = append(r.idle, &lane{
			checkout: newCheckout(filepath.Join(dir, "tree")),
			cache:    newFolder[stamp](filepath.Join(dir, "cache")),
			scratch:  filepath.Join(dir, "scratch"),
		})
	}
	l := r.idle[len(r.idle)-1]
	r.idle = r.idle[:len(r.idle)-1]
	l.jobs++
	return l
}

// reclaimLane takes l if it still holds what its job of the given number left.
func (r *Local) reclaimLane(l *lane, number int) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	i := slices.Index(r.idle, l)
	if i < 0 || l.jobs != number {
		return false
	}
	r.idle = slices.Delete(r.idle, i, i+1)
	return true
}

func (r *Local) returnLane(l *lane) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.idle = append(r.idle, l)
}

// prepare clears l of all that its last job did, and returns the sandbox for the next.
func (r *Local) prepare(l *lane, job Job) (sandbox.Spec, error) {
	builtFrom, err := r.trusted.copyTo(l.cache)
	if err != nil {
		return sandbox.Spec{}, err
	}
	if err := l.checkout.update(job.Objects, job.Tree, builtFrom); err != nil {
		return sandbox.Spec{}, err
	}
	written := time.Now()
	private := filepath.Join(l.scratch, "home")
	temp := filepath.Join(l.scratch, "tmp")
	if err := errors.Join(disk.Empty(private), disk.Empty(temp)); err != nil {
		return sandbox.Spec{}, err
	}
	user, _ := os.UserHomeDir() // without one there are only the system's toolchains
	machine := toolchain.Find(user)
	hidden, err := hiddenPaths(user)
	if err != nil {
		return sandbox.Spec{}, err
	}
	spec := sandbox.Spec{
		Dir: l.checkout.dir, Temp: temp, Hidden: hidden, ReadOnly: machine.ReadOnly,
		Limits:   sandbox.Limits(job.Settings.Limits),
		Writable: []string{l.checkout.dir, l.cache.dir, private},
		Env: slices.Concat(machine.Env, toolchain.Offline(l.cache.dir), []string{"HOME=" + private},
			job.Settings.Env),
	}
	for _, dir := range job.Settings.ReadOnly {
		spec.ReadOnly = append(spec.ReadOnly, home.Expand(dir, user))
	}
	for _, link := range job.Settings.Links {
		name, dir, _ := strings.Cut(link, "=")
		dir = home.Expand(dir, user)
		spec.ReadOnly = append(append(spec.ReadOnly, dir), toolchain.Behind(dir, user)...)
		if err := l.checkout.link(name, dir); err != nil {
			return sandbox.Spec{}, err
		}
	}
	// File times move in ticks of the kernel's clock. A write in the same tick as ours would go unseen.
	const clockTick = 10 * time.Millisecond
	time.Sleep(clockTick - time.Since(written))
	return spec, nil
}

// hiddenPaths returns what no check may read: the user's keys and protected
// paths, Lonca's home, and the workspaces, which hold other sessions' tokens.
func hiddenPaths(user string) ([]string, error) {
	var hidden []string
	if user != "" {
		hidden = append(hidden, filepath.Join(user, ".ssh"))
	}
	h, _ := home.Find() // an auditor need not have one
	if h == "" {
		return hidden, nil
	}
	protected, err := home.ProtectedPaths(h)
	return slices.Concat(hidden, protected, []string{string(h), h.Workspaces()}), err
}

func runCheck(
	ctx context.Context, backend *sandbox.Backend, spec sandbox.Spec, check settings.Check, limit time.Duration,
) (Run, error) {
	errTime := fmt.Errorf("it ran longer than %s (verification.timeout)", limit)
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	defer time.AfterFunc(limit, func() { stop(errTime) }).Stop()

	out := &output{stop: stop}
	start := time.Now()
	spec.Argv = []string{"/bin/sh", "-c", check.Run}
	outcome, err := backend.Run(ctx, spec, out)
	run := Run{Text: out.bytes(), Run: oplog.Run{
		Name: check.Name, Command: check.Run, Sandbox: backend.Name, Limits: outcome.Limits,
		Exit: outcome.Exit, Millis: time.Since(start).Milliseconds(),
	}}
	if errors.Is(err, errTime) || errors.Is(err, errOutput) {
		const killed = 137
		run.Exit = killed
		run.TimedOut = errors.Is(err, errTime)
		run.Text = fmt.Appendf(run.Text, "\n[stopped: %v]\n", err)
		return run, nil
	}
	if outcome.Exceeded != "" {
		run.Text = fmt.Appendf(run.Text, "\n[stopped: it used more %[1]s than verification.%[1]s_mib allows]\n",
			outcome.Exceeded)
	}
	return run, err
}

// checkDisk blames a failure on the machine if the disk is full even without what the check wrote.
func (r *Local) checkDisk(l *lane) error {
	const enough = 32 << 20
	full := func() bool {
		var fs unix.Statfs_t
		return unix.Statfs(r.dir, &fs) == nil && fs.Bavail*uint64(fs.Bsize) < enough
	}
	if !full() {
		return nil
	}
	if err := errors.Join(disk.Empty(l.scratch), disk.Empty(l.cache.dir), disk.Empty(l.checkout.dir)); err != nil ||
		!full() {
		return err
	}
	return fmt.Errorf("the disk that holds %s is full", r.dir)
}
