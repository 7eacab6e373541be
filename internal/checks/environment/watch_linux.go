package environment

import (
	"bytes"
	"encoding/binary"
	"errors"
	"os"
	"path"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"
)

// watch calls work, and marks in opened each file of the given directories of root that
// anything opens meanwhile. It reports whether it is sure to have seen them all.
func watch(root string, dirs []string, opened map[string]bool, work func()) (complete bool) {
	fd, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	if err != nil {
		work()
		return false
	}
	events := os.NewFile(uintptr(fd), "inotify")
	defer events.Close()
	complete = true
	watched := make(map[uint32]string)
	for _, dir := range dirs {
		// A file that is moved or linked can be read where no one watches, so that counts as reading it.
		const mask = unix.IN_OPEN | unix.IN_MOVED_FROM | unix.IN_ATTRIB | unix.IN_MOVE_SELF | unix.IN_DONT_FOLLOW
		id, err := unix.InotifyAddWatch(fd, filepath.Join(root, dir), mask)
		complete = complete && (err == nil || errors.Is(err, unix.ENOENT))
		watched[uint32(id)] = dir
	}
	buffer := make([]byte, 1<<16)
	note := func(raw []byte) {
		for len(raw) >= unix.SizeofInotifyEvent {
			id, mask := binary.NativeEndian.Uint32(raw), binary.NativeEndian.Uint32(raw[4:])
			end := unix.SizeofInotifyEvent + int(binary.NativeEndian.Uint32(raw[12:]))
			opened[path.Join(watched[id], string(bytes.TrimRight(raw[unix.SizeofInotifyEvent:end], "\x00")))] = true
			complete = complete && mask&unix.IN_Q_OVERFLOW == 0
			raw = raw[end:]
		}
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		for n, err := events.Read(buffer); err == nil; n, err = events.Read(buffer) {
			note(buffer[:n])
		}
	}()
	work()
	_ = events.SetReadDeadline(time.Now()) // the descriptor does not block, so it takes one
	<-done
	for n, err := unix.Read(fd, buffer); err == nil; n, err = unix.Read(fd, buffer) {
		note(buffer[:n])
	}
	return complete
}
