package oplog

import (
	"crypto/sha256"
	"fmt"
	"strings"
)

// Veiled returns what stands in the log for a path that may never be pushed, and so must not be read there:
// "/SALT/DIGEST", which no real path looks like. The digest is so short that it confirms a guess at a name
// but cannot be searched for one.
func (p Path) Veiled(salt SessionID) Path {
	const digestBytes = 4
	sum := sha256.Sum256([]byte(string(salt) + "/" + string(p)))
	return Path(fmt.Sprintf("/%s/%x", salt, sum[:digestBytes]))
}

// Salt returns the salt of a veiled path, and false for any other.
func (p Path) Salt() (SessionID, bool) {
	rest, veiled := strings.CutPrefix(string(p), "/")
	salt, _, _ := strings.Cut(rest, "/")
	return SessionID(salt), veiled
}
