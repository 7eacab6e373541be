package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// Limits bound a command together with all that it starts. Zero is no limit, except of memory.
type Limits struct {
	// MemoryMiB is, if zero, three quarters of the machine's.
	MemoryMiB int64 `json:"memory_mib,omitempty"`
	// DiskMiB is what the writable directories may hold.
	DiskMiB int64 `json:"disk_mib,omitempty"`
	// Processes counts threads too.
	Processes int `json:"processes,omitempty"`
}

// Here returns the limits as they are on this machine.
func (l Limits) Here() Limits {
	if l.MemoryMiB == 0 {
		total, _ := machineMemory()
		l.MemoryMiB = total / 4 * 3 / mib
	}
	return l
}

// The values of Outcome.Exceeded.
const (
	ExceededMemory = "memory"
	ExceededDisk   = "disk"
)

const mib = 1 << 20

var (
	errDisk   = errors.New("the limit on disk was passed")
	errMemory = errors.New("the limit on memory was passed")
)

// bounds enforces the limits of one run.
type bounds struct {
	// ctx ends when the command must be killed.
	ctx    context.Context
	cancel context.CancelCauseFunc
	group  *cgroup
	// watchedMemory is the limit in bytes, if no group holds the command to it.
	watchedMemory int64
	// prelude is shell commands that set the rlimits, and how is Outcome.Limits.
	prelude, how string
}

// bound prepares the limits of spec. Release the result when done.
func (b *Backend) bound(ctx context.Context, spec Spec) *bounds {
	l := spec.Limits.Here()
	s := &bounds{group: newCgroup(l), prelude: volunteer}
	s.ctx, s.cancel = context.WithCancelCause(ctx)
	switch {
	case !limitsMemory || l.MemoryMiB == 0:
		s.note("memory=none")
	case s.group != nil:
		s.note("memory=cgroup")
	case spec.Limits.MemoryMiB == 0: // no rlimit unasked, since AddressSanitizer cannot start under one
		s.note("memory=watch")
		s.watchedMemory = l.MemoryMiB * mib
	default:
		// Go, Node and the JVM reserve far more address space than they use, so RLIMIT_AS would stop them.
		s.note("memory=rlimit+watch")
		s.watchedMemory = l.MemoryMiB * mib
		s.prelude += fmt.Sprintf("ulimit -d %d && ", lowered(unix.RLIMIT_DATA, l.MemoryMiB*mib)>>10)
	}
	switch {
	case l.Processes == 0:
	case s.group != nil:
		s.note("processes=cgroup")
	case os.Getuid() == 0: // the kernel does not hold root to it
		s.note("processes=none")
	default:
		if b.ownUsers == nil || !b.ownUsers() {
			l.Processes += runningTasks()
		}
		// Bash and dash have different letters for it.
		s.note("processes=rlimit")
		s.prelude += fmt.Sprintf("{ ulimit -u %[1]d || ulimit -p %[1]d; } 2>/dev/null && ",
			lowered(unix.RLIMIT_NPROC, int64(l.Processes)))
	}
	if l.DiskMiB > 0 {
		const block = 512
		s.note("disk=rlimit+watch")
		s.prelude += fmt.Sprintf("ulimit -f %d && ", lowered(unix.RLIMIT_FSIZE, l.DiskMiB*mib)/block)
		_, mounted := spec.mounted()
		go diskGauge(outermost(resolve(slices.Concat([]string{spec.Temp}, spec.Writable, mounted)))).watch(s.ctx,
			l.DiskMiB*mib, func() { s.cancel(errDisk) })
	}
	return s
}

func (s *bounds) note(how string) { s.how = strings.TrimSpace(s.how + " " + how) }

// lowered returns limit, or the one in force if that is lower.
func lowered(resource int, limit int64) uint64 {
	current := unix.Rlimit{Max: uint64(limit)}
	_ = unix.Getrlimit(resource, &current) // the shell reports a limit that cannot be set
	return min(uint64(limit), current.Max)
}

// wrap returns a command that sets the rlimits and then runs script, with argv as its arguments.
func (s *bounds) wrap(script string, argv []string) []string {
	return slices.Concat([]string{"/bin/sh", "-c", s.prelude + script, "lonca"}, argv)
}

func (s *bounds) start(cmd *exec.Cmd) error {
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	if s.group != nil {
		s.group.admit(cmd.SysProcAttr)
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	if s.watchedMemory > 0 {
		go memoryGauge(cmd.Process.Pid).watch(s.ctx, s.watchedMemory, func() { s.cancel(errMemory) })
	}
	return nil
}

// outcome returns how cmd, which has been waited for, ended.
func (s *bounds) outcome(cmd *exec.Cmd) Outcome {
	status, _ := cmd.ProcessState.Sys().(syscall.WaitStatus)
	o := Outcome{Exit: exitStatus(status), Limits: s.how}
	switch {
	case o.Exit == 0:
	case errors.Is(context.Cause(s.ctx), errDisk) || o.Exit == 128+int(syscall.SIGXFSZ):
		o.Exceeded = ExceededDisk
	case errors.Is(context.Cause(s.ctx), errMemory) || s.group != nil && s.group.ranOutOfMemory():
		o.Exceeded = ExceededMemory
	}
	return o
}

func (s *bounds) release() {
	s.cancel(nil)
	if s.group != nil {
		s.group.remove()
	}
}
