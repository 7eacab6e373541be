package daemon

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"lonca.dev/lonca/internal/base/fault"
	"lonca.dev/lonca/internal/base/home"
	"lonca.dev/lonca/internal/wire"
)

// lockHome makes h and takes its lock, which lasts until the file is closed.
func lockHome(h home.Home) (*os.File, error) {
	if h.DaemonUID() != os.Getuid() {
		return nil, fault.Failf("the daemon for %s runs as a user of its own", h).Hintf("%s", home.ServiceHint("start"))
	}
	if err := ownDir(string(h), 0o700); err != nil {
		return nil, err
	}
	lock, err := os.OpenFile(h.Lock(), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	// This kind of lock ends with the process. With flock, a child that was
	// being started when the daemon was killed would keep it.
	if err := syscall.FcntlFlock(lock.Fd(), syscall.F_SETLK, &syscall.Flock_t{Type: syscall.F_WRLCK}); err != nil {
		return nil, errors.Join(fault.Refusef("a daemon is already running for %s", h).
			Hintf("see it with lonca daemon status"), lock.Close())
	}
	return lock, nil
}

// ownDir makes dir if need be, and gives it mode.
func ownDir(dir string, mode fs.FileMode) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	info, err := os.Stat(dir)
	if err != nil {
		return err
	}
	if stat, ok := info.Sys().(*syscall.Stat_t); !ok || int(stat.Uid) != os.Getuid() {
		return fault.Failf("%s belongs to another user", dir).Hintf("set LONCA_HOME to a directory of your own")
	}
	return os.Chmod(dir, mode)
}

// listen opens the socket. The caller holds the lock, so one that is there is stale.
func listen(h home.Home) (net.Listener, error) {
	path := h.Socket()
	dirMode := fs.FileMode(0o700)
	mode := fs.FileMode(0o600)
	if h.Install() != nil { // admitPeer decides who comes in
		dirMode, mode = 0o755, 0o666
	}
	if err := ownDir(filepath.Dir(path), dirMode); err != nil {
		return nil, err
	}
	if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	listener, err := net.Listen("unix", path)
	if err != nil {
		return nil, err
	}
	return listener, os.Chmod(path, mode)
}

// admitPeer returns an error unless the process at the other end of conn may
// talk to the daemon, and reports whether it may also manage it.
func (s *server) admitPeer(conn net.Conn) (owner bool, err error) {
	unix, ok := conn.(*net.UnixConn)
	if !ok {
		return false, errors.New("not a Unix socket")
	}
	uid, err := wire.PeerUID(unix)
	if install := s.home.Install(); err == nil && uid != os.Getuid() &&
		(install == nil || !slices.Contains(install.Users, uid)) {
		err = fmt.Errorf("the peer is user %d", uid)
	}
	return err == nil, err
}
