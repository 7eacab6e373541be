package sandbox

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// limitsMemory is whether a command can be held to a limit on memory.
const limitsMemory = true

// volunteer makes the command the kernel's first choice when the machine runs out of memory.
const volunteer = "{ echo 800 >/proc/self/oom_score_adj; } 2>/dev/null; "

const cgroupPrefix = "lonca-"

// cgroup is the control group of one run.
type cgroup struct{ dir *os.File }

// newCgroup returns a group with limits, or nil if the system delegates none to this user.
func newCgroup(limits Limits) *cgroup {
	if limits.MemoryMiB == 0 && limits.Processes == 0 {
		return nil
	}
	membership, _ := os.ReadFile("/proc/self/cgroup") // without it nothing is delegated
	parent := delegated("/sys/fs/cgroup", string(membership))
	if parent == "" {
		return nil
	}
	group, _ := makeCgroup(parent, limits) // rlimits take its place, and the outcome says so
	return group
}

// delegated returns the group above our own if it is this user's, as systemd
// leaves it for a login's applications and for a service with Delegate=yes.
// Root owns every group, so none has been handed to it.
func delegated(mount, membership string) string {
	own, unified := strings.CutPrefix(strings.TrimSpace(membership), "0::/")
	if !unified || own == "" || strings.Contains(own, "..") {
		return ""
	}
	parent := filepath.Join(mount, filepath.Dir(own))
	var stat syscall.Stat_t
	if syscall.Stat(parent, &stat) != nil || stat.Uid == 0 || int(stat.Uid) != os.Getuid() {
		return ""
	}
	return parent
}

func makeCgroup(parent string, limits Limits) (*cgroup, error) {
	set := func(dir, file, value string) error {
		return os.WriteFile(filepath.Join(dir, file), []byte(value), 0o644)
	}
	enabled, err := os.ReadFile(filepath.Join(parent, "cgroup.subtree_control"))
	if controllers := strings.Fields(string(enabled)); err == nil &&
		(!slices.Contains(controllers, "memory") || !slices.Contains(controllers, "pids")) {
		err = set(parent, "cgroup.subtree_control", "+memory +pids")
	}
	if err != nil {
		return nil, err
	}
	sweepCgroups(parent)
	dir, err := os.MkdirTemp(parent, fmt.Sprintf("%s%d-", cgroupPrefix, os.Getpid()))
	if err != nil {
		return nil, err
	}
	if limits.MemoryMiB > 0 {
		err = set(dir, "memory.max", strconv.FormatInt(limits.MemoryMiB*mib, 10))
		_ = set(dir, "memory.swap.max", "0") // a kernel without swap has no such file
	}
	if limits.Processes > 0 {
		err = errors.Join(err, set(dir, "pids.max", strconv.Itoa(limits.Processes)))
	}
	if err != nil {
		return nil, errors.Join(err, os.Remove(dir))
	}
	file, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	return &cgroup{file}, nil
}

// sweepCgroups removes the groups of processes that were killed before they could.
func sweepCgroups(parent string) {
	entries, _ := os.ReadDir(parent) // what is missed now goes at the next run
	for _, e := range entries {
		var pid int
		if _, err := fmt.Sscanf(e.Name(), cgroupPrefix+"%d-", &pid); err == nil &&
			errors.Is(syscall.Kill(pid, 0), syscall.ESRCH) {
			_ = os.Remove(filepath.Join(parent, e.Name()))
		}
	}
}

// admit has a process start in the group, so that it never runs outside.
func (g *cgroup) admit(attr *syscall.SysProcAttr) {
	attr.UseCgroupFD = true
	attr.CgroupFD = int(g.dir.Fd())
}

func (g *cgroup) ranOutOfMemory() bool {
	events, _ := os.ReadFile(filepath.Join(g.dir.Name(), "memory.events")) // without it the cause is not known
	return bytes.Contains(events, []byte("oom_kill ")) && !bytes.Contains(events, []byte("oom_kill 0\n"))
}

func (g *cgroup) remove() {
	const attempts, pause = 50, time.Millisecond
	defer g.dir.Close()
	// The last processes may still be on their way out.
	for i := 0; i < attempts && errors.Is(syscall.Rmdir(g.dir.Name()), syscall.EBUSY); i++ {
		time.Sleep(pause)
	}
}

// runningTasks returns how many threads the machine has, which is at least the user's.
func runningTasks() int {
	load, _ := os.ReadFile("/proc/loadavg") // without it none are counted
	_, total, _ := strings.Cut(string(load), "/")
	var tasks int
	_, _ = fmt.Sscan(total, &tasks)
	return tasks
}
