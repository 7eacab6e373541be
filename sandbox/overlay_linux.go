package sandbox

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"

	"golang.org/x/sys/unix"

	"lonca.dev/lonca/internal/base/disk"
)

// mounterName makes this program mount overlays in namespaces of its own, and then become bubblewrap.
const mounterName = "lonca-sandbox-mounter"

// overlaysByFlag is set where only bubblewrap may make a user namespace, as under Ubuntu's AppArmor rules.
// Its own flag for an overlay is the second choice: it came in 0.10, and always waits for the disk.
var overlaysByFlag atomic.Bool

// probeOverlays writes through an overlay whose changes lie below dir.
func probeOverlays(dir string) bool {
	temp, err := os.MkdirTemp(dir, "probe-")
	if err != nil {
		return false
	}
	defer func() { _ = disk.RemoveAll(temp) }() // it holds nothing
	m := Mount{
		From:    filepath.Join(temp, "lower"),
		At:      "/tmp/probe",
		Changes: filepath.Join(temp, "changes"),
	}
	if os.MkdirAll(filepath.Join(m.From, "a"), 0o700) != nil {
		return false
	}
	// Making a directory anew needs extended attributes, which not every file system has.
	spec := Spec{Argv: []string{"/bin/sh", "-c", "rmdir a && mkdir a"}, Dir: m.At, Mounts: []Mount{m}}
	works := func() bool {
		outcome, err := (&Backend{command: bubblewrap}).Run(context.Background(), spec, io.Discard)
		return err == nil && outcome.Exit == 0
	}
	if works() {
		return true
	}
	return overlaysByFlag.CompareAndSwap(false, true) && works()
}

func (m Mount) work() string { return filepath.Join(m.Changes, "work") }

// merged is where the mounter puts the overlay. Outside its namespace the directory is empty.
func (m Mount) merged() string { return filepath.Join(m.Changes, "merged") }

// mountFlags returns bubblewrap's arguments for mounts, and the overlays that must be mounted before it starts.
func mountFlags(mounts []Mount) (args []string, before []Mount, err error) {
	for _, m := range mounts {
		if m.Changes == "" {
			flag := "--ro-bind"
			if m.Writable {
				flag = "--bind"
			} else if m.Link {
				flag = "--symlink"
			}
			args = append(args, flag, m.From, m.At)
			continue
		}
		err = errors.Join(err, disk.RemoveAll(m.work())) // the kernel refuses one that a volatile mount has used
		for _, dir := range []string{m.Upper(), m.work(), m.merged()} {
			err = errors.Join(err, os.MkdirAll(dir, 0o755))
		}
		if overlaysByFlag.Load() {
			args = append(args, "--overlay-src", m.From, "--overlay", m.Upper(), m.work(), m.At)
		} else {
			args = append(args, "--bind", m.merged(), m.At)
			before = append(before, m)
		}
	}
	return args, before, err
}

// afterMounting returns a process that mounts the overlays and then runs argv.
func afterMounting(ctx context.Context, overlays []Mount, argv []string) (*exec.Cmd, error) {
	encoded, err := json.Marshal(overlays)
	if err != nil {
		return nil, err
	}
	same := func(id int) []syscall.SysProcIDMap {
		return []syscall.SysProcIDMap{{ContainerID: id, HostID: id, Size: 1}}
	}
	cmd := exec.CommandContext(ctx, self, slices.Concat([]string{string(encoded)}, argv)...)
	cmd.Args[0] = mounterName
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Setsid: true, Cloneflags: unix.CLONE_NEWUSER | unix.CLONE_NEWNS,
		UidMappings: same(os.Geteuid()), GidMappings: same(os.Getegid()),
		// The overlay keeps these for its own work. They hold for nothing outside the namespace.
		AmbientCaps: []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_DAC_OVERRIDE, unix.CAP_FOWNER, unix.CAP_CHOWN},
	}
	return cmd, nil
}

func mountAndExec(encoded string, argv []string) error {
	var overlays []Mount
	if err := json.Unmarshal([]byte(encoded), &overlays); err != nil {
		return err
	}
	runtime.LockOSThread()
	escape := strings.NewReplacer(`\`, `\\`, `,`, `\,`, `:`, `\:`).Replace
	for _, m := range overlays {
		options := fmt.Sprintf("userxattr,volatile,lowerdir=%s,upperdir=%s,workdir=%s",
			escape(m.From), escape(m.Upper()), escape(m.work()))
		if err := unix.Mount("overlay", m.merged(), "overlay", 0, options); err != nil {
			return fmt.Errorf("mount an overlay of %s: %w", m.From, err)
		}
	}
	// Bubblewrap refuses to start with capabilities that it did not expect.
	if err := unix.Prctl(unix.PR_CAP_AMBIENT, unix.PR_CAP_AMBIENT_CLEAR_ALL, 0, 0, 0); err != nil {
		return err
	}
	return syscall.Exec(argv[0], argv, nil)
}
