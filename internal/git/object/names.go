package object

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// IsGitmodules reports whether some file system would open name as .gitmodules.
func IsGitmodules(name string) bool {
	return opensAs(name, ".gitmodules", func(part string) bool { return isShortName(part, "gitmod", "gi7eba") })
}

// IsGitattributes reports whether some file system would open name as .gitattributes.
func IsGitattributes(name string) bool {
	return opensAs(name, ".gitattributes", func(part string) bool { return isShortName(part, "gitatt", "gi7d29") })
}

func isDotGit(name string) bool {
	return opensAs(name, ".git", func(part string) bool { return part == "git~1" })
}

// opensAs reports whether NTFS or HFS+ would take name for long, or for a short name of it.
func opensAs(name, long string, isShort func(string) bool) bool {
	for part := range strings.SplitSeq(visible(name), `\`) {
		// Git reads a name for HFS+ only as far as it is well-formed.
		if end := strings.IndexAny(part, ":\ufffd\ufffe\uffff"); end >= 0 {
			part = part[:end]
		}
		part = strings.ToLower(strings.TrimRight(part, ". "))
		if part == long || isShort(part) {
			return true
		}
	}
	return false
}

// visible drops the characters that HFS+ ignores, and puts [utf8.RuneError] for each byte that is not UTF-8.
func visible(name string) string {
	return strings.Map(func(r rune) rune {
		if r >= 0x200c && r <= 0x200f || r >= 0x202a && r <= 0x202e || r >= 0x206a && r <= 0x206f || r == 0xfeff {
			return -1
		}
		return r
	}, strings.ToValidUTF8(name, string(utf8.RuneError)))
}

// isShortName reports whether name is one that NTFS makes from one of stems: eight characters, of which
// a tilde and a number take the place of the stem's last.
func isShortName(name string, stems ...string) bool {
	start, number, _ := strings.Cut(name, "~")
	return len(name) == 8 && number != "" && number[0] != '0' && strings.Trim(number, "0123456789") == "" &&
		slices.ContainsFunc(stems, func(stem string) bool { return strings.HasPrefix(stem, start) })
}
