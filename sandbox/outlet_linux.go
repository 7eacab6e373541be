package sandbox

import (
	"fmt"
	"net"
	"os"
	"strconv"
	"strings"
)

// fromThisUser reports whether the far end of a connection on loopback belongs to the user that this process does.
func fromThisUser(conn net.Conn) bool {
	const ownAddress, farAddress, user = 1, 2, 7 // columns of the kernel's table
	port := func(address net.Addr) string {
		tcp, _ := address.(*net.TCPAddr) // outlets on the machine's addresses are all of this kind
		return fmt.Sprintf(":%04X", tcp.Port)
	}
	for _, name := range []string{"/proc/net/tcp", "/proc/net/tcp6"} {
		table, _ := os.ReadFile(name) // what cannot be read vouches for no one
		for line := range strings.Lines(string(table)) {
			row := strings.Fields(line)
			if len(row) > user && strings.HasSuffix(row[ownAddress], port(conn.RemoteAddr())) &&
				strings.HasSuffix(row[farAddress], port(conn.LocalAddr())) {
				return row[user] == strconv.Itoa(os.Geteuid())
			}
		}
	}
	return false
}
