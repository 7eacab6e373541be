package wire

import (
	"cmp"
	"net"
)

// PeerUID returns the user that the kernel says made the other end of conn.
func PeerUID(conn *net.UnixConn) (int, error) {
	raw, err := conn.SyscallConn()
	if err != nil {
		return 0, err
	}
	var uid int
	var askErr error
	err = raw.Control(func(fd uintptr) { uid, askErr = peerUID(int(fd)) })
	return uid, cmp.Or(err, askErr)
}
