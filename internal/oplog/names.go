package oplog

import (
	"fmt"
	"strings"
	"unicode"
)

// CheckName returns an error unless name is fit for a repository, an agent or
// a person: safe as a file's name, in an address and on a command line.
func CheckName(of, name string) error {
	const (
		first  = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
		others = first + "._-"
	)
	if name == "" || len(name) > 64 || !strings.Contains(first, name[:1]) || strings.Trim(name, others) != "" {
		return fmt.Errorf("%.80q cannot name the %s: use up to 64 letters, digits, dots, dashes and underscores, "+
			"starting with a letter or digit", name, of)
	}
	return nil
}

// ValidBranch reports whether Git accepts name for a branch or a tag.
func ValidBranch(name string) bool {
	for part := range strings.SplitSeq(name, "/") {
		if part == "" || part[0] == '.' || strings.HasSuffix(part, ".lock") {
			return false
		}
	}
	return len(name) <= 200 && name[0] != '-' && name != "@" && name != "HEAD" && !strings.HasSuffix(name, ".") &&
		!strings.Contains(name, "..") && !strings.Contains(name, "@{") &&
		!strings.ContainsAny(name, ` ~^:?*[\`) && !strings.ContainsFunc(name, unicode.IsControl)
}
