//go:build !linux

package sshdoor

import "net"

// ackAtOnce returns conn as it is: only Linux has the option.
func ackAtOnce(conn net.Conn) net.Conn { return conn }
