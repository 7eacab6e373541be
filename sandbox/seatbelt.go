package sandbox

import (
	"fmt"
	"net"
	"slices"
	"strings"
)

// Profile returns the Seatbelt profile that enforces s on macOS, where the
// last rule that matches decides and paths are matched with links resolved.
func (s Spec) Profile(mode Mode) string {
	var p strings.Builder
	rule := func(head, filter string, values []string) {
		if len(values) == 0 {
			return // a rule without a filter would cover everything
		}
		p.WriteString("(" + head)
		for _, value := range values {
			fmt.Fprintf(&p, "\n  ("+filter+")", quoteScheme(value))
		}
		p.WriteString(")\n")
	}
	p.WriteString("(version 1)\n")
	if mode == Open {
		p.WriteString("(allow default)\n")
		rule("deny file-read* file-write*", "subpath %s", resolve(s.Hidden))
		// Renaming a directory above a hidden path would take it out from under its rule.
		rule("deny file-write-unlink", "literal %s", ancestors(resolve(s.Hidden)))
		rule("allow file-read* file-write*", "subpath %s", resolve(s.Writable))
		return p.String()
	}
	p.WriteString(closedProfile)
	readable, writable := s.mounted()
	rule("allow file-read* process-exec", "subpath %s", resolve(append(s.Readable(), readable...)))
	rule("allow file-read* file-write* process-exec", "subpath %s",
		resolve(outermost(slices.Concat([]string{s.Temp}, s.Writable, writable))))
	rule("deny file-write*", "regex %s", s.Frozen)
	for _, inlet := range s.Inlets {
		rule("allow network-bind network-inbound", "local tcp %s", []string{fmt.Sprint("localhost:", inlet.Port)})
	}
	for _, o := range s.Outlets {
		if _, port, err := net.SplitHostPort(o.Address); o.Network == "tcp" && err == nil {
			rule("allow network-outbound", "remote tcp %s", []string{"localhost:" + port})
		} else {
			rule("allow network-outbound", "remote unix-socket (path-literal %s)", resolve([]string{o.Address}))
		}
	}
	return p.String()
}

// closedProfile is what any program needs in order to start.
const closedProfile = `(deny default)
(allow process-fork sysctl-read pseudo-tty ipc-posix-sem file-read-metadata)
(allow signal process-info* (target same-sandbox))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))
(allow file-read* (literal "/") (literal "/dev/random") (literal "/dev/urandom"))
(allow file-read* file-write* (subpath "/dev/fd") (literal "/dev/null") (literal "/dev/zero"))
(allow file-read* file-write* file-ioctl (literal "/dev/tty") (literal "/dev/ptmx"))
(allow file-ioctl (regex #"^/dev/ttys[0-9]+$"))
`

func quoteScheme(s string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(s) + `"`
}
