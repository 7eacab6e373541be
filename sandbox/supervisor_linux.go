package sandbox

import (
	"errors"
	"os"
	"os/signal"
	"syscall"

	"golang.org/x/sys/unix"
)

// supervise runs the shim and then kills every process that descends from it.
// As their subreaper it inherits them, however they detach.
func supervise(args []string) (int, error) {
	if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil {
		return 0, err
	}
	stop := make(chan os.Signal, 1)
	signal.Notify(stop, syscall.SIGTERM)
	started := os.NewFile(3, "started")
	shim, err := os.StartProcess(self, append([]string{shimName}, args...), &os.ProcAttr{
		Files: []*os.File{os.Stdin, os.Stdout, os.Stderr, started},
		Sys:   &syscall.SysProcAttr{Setpgid: true},
	})
	if err := errors.Join(err, started.Close()); err != nil {
		return 0, err
	}
	go func() {
		<-stop
		_ = shim.Kill() // it may have ended
	}()
	var status syscall.WaitStatus
	pid := 0
	for pid != shim.Pid {
		if pid, err = syscall.Wait4(-1, &status, 0, nil); err != nil && !errors.Is(err, syscall.EINTR) {
			return 0, err
		}
	}
	for {
		if _, err := syscall.Wait4(-1, nil, syscall.WNOHANG, nil); errors.Is(err, syscall.ECHILD) {
			return exitStatus(status), nil
		}
		for _, pid := range processTree()[os.Getpid()] {
			_ = syscall.Kill(pid, syscall.SIGKILL) // it may have ended
		}
	}
}
