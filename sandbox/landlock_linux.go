package sandbox

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"syscall"

	"github.com/landlock-lsm/go-landlock/landlock"
	landlocksys "github.com/landlock-lsm/go-landlock/landlock/syscall"
)

// The Landlock back end runs this program twice more, under these names: a
// supervisor that outlives the command to kill what it left, and a shim that
// confines itself and becomes the command.
const (
	supervisorName = "lonca-sandbox-supervisor"
	shimName       = "lonca-sandbox-shim"
	self           = "/proc/self/exe"
)

// minLandlockABI is the first that keeps files outside from being truncated.
const minLandlockABI = 3

// minNetworkABI is the first that can hold TCP to a port.
const minNetworkABI = 4

func checkLandlock() error {
	if abi, err := landlocksys.LandlockGetABIVersion(); err != nil || abi < minLandlockABI {
		return errors.New("the kernel has no Landlock, or too old a one")
	}
	return nil
}

func landlocked(ctx context.Context, spec Spec) (*exec.Cmd, error) {
	if err := checkLandlock(); err != nil {
		return nil, err
	}
	encoded, err := json.Marshal(spec)
	if err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, self, string(encoded))
	cmd.Args[0] = supervisorName
	cmd.Env = []string{}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGTERM}
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	return cmd, nil
}

// platformHelper is Helper for the processes that only Linux has.
func platformHelper() (exit int, handled bool, err error) {
	switch os.Args[0] {
	case supervisorName:
		exit, err = supervise(os.Args[1:])
		return exit, true, err
	case mounterName:
		return 0, true, mountAndExec(os.Args[1], os.Args[2:])
	case shimName:
		return 0, true, confineAndExec(os.Args[1])
	}
	return 0, false, nil
}

func confineAndExec(encoded string) error {
	var spec Spec
	if err := json.Unmarshal([]byte(encoded), &spec); err != nil {
		return err
	}
	runtime.LockOSThread()
	if err := os.Chdir(spec.Dir); err != nil {
		return err
	}
	readable, writable := spec.mounted()
	rules := []landlock.Rule{
		landlock.RWDirs(slices.Concat(spec.Writable, writable, []string{spec.Temp})...).WithRefer(),
		landlock.RWFiles("/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom").IgnoreIfMissing(),
		landlock.RODirs("/proc", "/sys/devices/system/cpu", "/sys/fs/cgroup").IgnoreIfMissing(),
	}
	for _, path := range append(spec.Readable(), readable...) {
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			rules = append(rules, landlock.RODirs(path))
		} else {
			rules = append(rules, landlock.ROFiles(path).IgnoreIfMissing())
		}
	}
	// Landlock knows ports and not hosts. An outlet's is picked by chance, so that no tree can name it.
	for _, o := range spec.Outlets {
		address, err := netip.ParseAddrPort(o.Address)
		if abi, _ := landlocksys.LandlockGetABIVersion(); err != nil || abi < minNetworkABI {
			return errors.New("it takes Linux 6.7 or bubblewrap to let a sandbox download packages and nothing else")
		}
		rules = append(rules, landlock.ConnectTCP(address.Port()))
	}
	// The oldest kernel was checked before; later ones add scoping of signals and sockets.
	if err := landlock.V6.BestEffort().Restrict(rules...); err != nil {
		return fmt.Errorf("apply Landlock: %w", err)
	}
	if err := dropCapabilities(); err != nil {
		return err
	}
	if err := filterSystemCalls(len(spec.Outlets) > 0); err != nil {
		return err
	}
	return syscall.Exec(spec.Argv[0], spec.Argv, slices.Concat([]string{"TMPDIR=" + spec.Temp}, spec.Env))
}
