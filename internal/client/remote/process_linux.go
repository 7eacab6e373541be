package remote

import (
	"bytes"
	"fmt"
	"os"
	"strings"
)

// process returns the arguments and the parent of a process, as far as they can be read.
func process(pid int) (args []string, parent int) {
	line, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	var state string
	_, _ = fmt.Sscan(string(stat[bytes.LastIndexByte(stat, ')')+1:]), &state, &parent)
	return strings.Split(string(line), "\x00"), parent
}
