// Package splice joins two connections.
package splice

import (
	"io"
	"net"
)

// Join copies between a client and a server until the server has no more to
// say. What each has sent is read from the reader beside it, which may hold some already.
func Join(client net.Conn, fromClient io.Reader, server net.Conn, fromServer io.Reader) {
	// An error on either side is an end like any other.
	go func() {
		_, err := io.Copy(server, fromClient)
		if half, ok := server.(interface{ CloseWrite() error }); err != nil || !ok || half.CloseWrite() != nil {
			_ = server.Close()
		}
	}()
	_, _ = io.Copy(client, fromServer)
}
