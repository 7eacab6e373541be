package remote

import (
	"encoding/binary"
	"strings"

	"golang.org/x/sys/unix"
)

// process returns the arguments and the parent of a process, as far as they can be read.
func process(pid int) (args []string, parent int) {
	if info, err := unix.SysctlKinfoProc("kern.proc.pid", pid); err == nil {
		parent = int(info.Eproc.Ppid)
	}
	// The number of arguments is followed by the program's path, padding, the arguments and the environment.
	raw, err := unix.SysctlRaw("kern.procargs2", pid)
	if err != nil || len(raw) < 4 {
		return nil, parent
	}
	_, rest, _ := strings.Cut(string(raw[4:]), "\x00")
	args = strings.Split(strings.TrimLeft(rest, "\x00"), "\x00")
	return args[:min(len(args), int(binary.NativeEndian.Uint32(raw)))], parent
}
