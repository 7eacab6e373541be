package sandbox

import (
	"os"
	"path/filepath"
	"strings"
)

// Mount gives the command a directory, even one within a hidden path. Where the back end
// has mounts it is seen at At, and elsewhere where it is. Mounts are made in order, after all else.
type Mount struct {
	From, At string
	Writable bool
	// Changes, if set, is a directory that takes all that the command writes, while From stays as it is.
	// It needs a back end that has overlays, and one command at a time. Nothing waits for it to reach the disk.
	Changes string
	// Link shows, at At, a link to From, which the command must have by other means.
	Link bool
}

// Upper returns the directory whose files, if put there before the mount is made, take the place of From's.
func (m Mount) Upper() string { return filepath.Join(m.Changes, "upper") }

// HasMounts reports whether a directory can be seen in another place.
func (b *Backend) HasMounts() bool { return b.overlays != nil }

// HasOverlays reports whether a Mount can have its Changes below dir, which must exist.
func (b *Backend) HasOverlays(dir string) bool { return b.HasMounts() && b.overlays(dir) }

// Boot changes when the machine starts. Changes that were written under another may not be whole.
func Boot() string {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id") // a system without it has no overlays
	return strings.TrimSpace(string(id))
}

// ForAgents returns the back end that Attach uses in mode.
func ForAgents(mode Mode) *Backend { return agentBackend(mode) }

// mounted returns the directories that the mounts let the command read, and those that they let it write in.
func (s Spec) mounted() (readable, writable []string) {
	for _, m := range s.Mounts {
		switch {
		case m.Link:
		case m.Changes != "":
			writable = append(writable, m.Changes)
		case m.Writable:
			writable = append(writable, m.From)
		default:
			readable = append(readable, m.From)
		}
	}
	return readable, writable
}
