package sandbox

import "path/filepath"

// Mount gives the command a directory, even one within a hidden path. Where the back end
// has mounts it is seen at At, and elsewhere where it is. Mounts are made in order, after all else.
type Mount struct {
	From, At string
	Writable bool
	// Changes, if set, is a directory that takes all that the command writes, while From stays as it is.
	// It needs a back end that has overlays.
	Changes string
	// Brief says that the changes need not outlast a crash of the machine, which saves waiting for the disk.
	Brief bool
}

// Upper returns the directory whose files, if put there before the mount is made, take the place of From's.
func (m Mount) Upper() string { return filepath.Join(m.Changes, "upper") }

// HasMounts reports whether a directory can be seen in another place.
func (b *Backend) HasMounts() bool { return b.overlays != nil }

// HasOverlays reports whether a Mount can have its Changes below dir, which must exist.
func (b *Backend) HasOverlays(dir string) bool { return b.HasMounts() && b.overlays(dir) }

// ForAgents returns the back end that Attach uses in mode.
func ForAgents(mode Mode) *Backend { return agentBackend(mode) }

// mounted returns the directories that the mounts let the command read, and those that they let it write in.
func (s Spec) mounted() (readable, writable []string) {
	for _, m := range s.Mounts {
		switch {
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
