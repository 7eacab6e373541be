package sandbox

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// machineMemory returns how many bytes the machine has, and how many of them are in use or swapped out.
func machineMemory() (total, used int64) {
	kib := readSizes("/proc/meminfo")
	return kib["MemTotal"] << 10, (kib["MemTotal"] - kib["MemAvailable"] + kib["SwapTotal"] - kib["SwapFree"]) << 10
}

// heldMemory returns the bytes, other than of files, that a process and its
// descendants hold. A shared page counts once.
func heldMemory(root int) int64 {
	var held int64
	for children, pids := processTree(), []int{root}; len(pids) > 0; pids = pids[1:] {
		kib := readSizes(fmt.Sprintf("/proc/%d/smaps_rollup", pids[0]))
		if _, shown := kib["Pss_Anon"]; shown {
			held += kib["Pss_Anon"] + kib["Pss_Shmem"] + kib["SwapPss"]
		} else { // a process can hide its maps, and an old kernel does not add them up
			kib = readSizes(fmt.Sprintf("/proc/%d/status", pids[0]))
			held += kib["RssAnon"] + kib["RssShmem"] + kib["VmSwap"]
		}
		pids = append(pids, children[pids[0]]...)
		delete(children, pids[0]) // numbers that were reused during the listing could make a circle
	}
	return held << 10
}

// readSizes returns the numbers in a file of lines such as "MemTotal: 1024 kB".
func readSizes(file string) map[string]int64 {
	data, _ := os.ReadFile(file) // a process that has gone holds nothing
	sizes := make(map[string]int64)
	for line := range strings.Lines(string(data)) {
		name, value, _ := strings.Cut(line, ":")
		if size, err := strconv.ParseInt(strings.Trim(value, " \t\nkB"), 10, 64); err == nil {
			sizes[name] = size
		}
	}
	return sizes
}

// processTree returns the children of each process.
func processTree() map[int][]int {
	children := make(map[int][]int)
	stats, _ := filepath.Glob("/proc/[0-9]*/stat") // the pattern is well formed
	for _, path := range stats {
		stat, _ := os.ReadFile(path) // a process that has gone has no fields
		if fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:]); len(fields) > 1 {
			pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(path)))
			parent, _ := strconv.Atoi(string(fields[1]))
			children[parent] = append(children[parent], pid)
		}
	}
	return children
}
