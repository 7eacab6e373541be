package workspace

import (
	"bytes"
	"os"
	"strconv"
	"strings"
)

// callersDirectories returns the working directory of each process above this one. It stops at the shell
// of a terminal: where an editor or a terminal was once started says nothing of who types in it.
func callersDirectories() []string {
	var dirs []string
	for pid := strconv.Itoa(os.Getppid()); ; {
		dir, err := os.Readlink("/proc/" + pid + "/cwd")
		if err != nil { // it is another user's, or there is none
			return dirs
		}
		dirs = append(dirs, dir)
		stat, _ := os.ReadFile("/proc/" + pid + "/stat") // a process that has ended has no fields
		// After the command's name come the state, the parent, the group, the session and the terminal.
		fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
		if len(fields) < 5 || fields[3] == pid && fields[4] != "0" {
			return dirs
		}
		pid = fields[1]
	}
}
