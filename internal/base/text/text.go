// Package text keeps what users and agents wrote from acting as anything but
// text: in a terminal, in a commit trailer, or in a command we suggest.
package text

import (
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// Line returns s as one line, with control and direction characters and
// invalid bytes spelled out.
func Line(s string) string { return escape(s, "") }

// Block is like Line but keeps line breaks and tabs.
func Block(s string) string { return escape(strings.ReplaceAll(s, "\r\n", "\n"), "\n\t") }

func escape(s, keep string) string {
	if !strings.ContainsFunc(s, func(r rune) bool { return r < ' ' || r > '~' }) {
		return s
	}
	var b strings.Builder
	b.Grow(len(s))
	for len(s) > 0 {
		r, size := utf8.DecodeRuneInString(s)
		if r == utf8.RuneError && size == 1 || steers(r) && !strings.ContainsRune(keep, r) {
			quoted := strconv.QuoteToASCII(s[:size])
			b.WriteString(quoted[1 : len(quoted)-1])
		} else {
			b.WriteString(s[:size])
		}
		s = s[size:]
	}
	return b.String()
}

// steers reports whether r moves the cursor or reorders what is around it.
func steers(r rune) bool {
	return unicode.IsControl(r) || r >= utf8.RuneSelf && unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// Quote returns s as one word of a POSIX shell command.
func Quote(s string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,/:@"
	if s != "" && strings.Trim(s, plain) == "" {
		return s
	}
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}

// Words returns words as a POSIX shell would have to be given them.
func Words(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = Quote(word)
	}
	return strings.Join(quoted, " ")
}

// Pull returns the command that brings in a branch. A bare git pull fails where HEAD tracks none, or tracks another.
func Pull(branch string) string { return "git pull origin " + Quote(branch) }

// originInCommand finds where a Git command names the remote, or one of its tracking branches.
var originInCommand = Pattern(`\b(git (?:push|pull|fetch|rebase|reset)(?: --?[\w-]+)* '?)origin([ /,;]|$)`)

// ForRemote returns advice for a checkout in which the repository is not origin, but has the given name or URL.
// There origin is likely to be a forge, which a command must not reach by mistake.
func ForRemote(advice, remote string) string {
	if remote == "" || remote == "origin" || !strings.Contains(advice, "origin") {
		return advice
	}
	return originInCommand().ReplaceAllString(advice, "${1}"+strings.ReplaceAll(Quote(remote), "$", "$$")+"${2}")
}

// Pathspec returns a repository's files as words of a Git command, which hold in any of its directories.
func Pathspec(paths []string) string {
	words := make([]string, len(paths))
	for i, path := range paths {
		words[i] = Quote(":(top,literal)" + path)
	}
	return strings.Join(words, " ")
}

// Duration returns d exactly, as an option would take it: "7d", "2h" or "1h30m".
func Duration(d time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case d == 0 || d%time.Minute != 0:
		return d.String()
	case d%day == 0:
		return fmt.Sprintf("%dd", d/day)
	case d%time.Hour == 0:
		return fmt.Sprintf("%dh", d/time.Hour)
	default:
		return strings.TrimSuffix(d.String(), "0s")
	}
}

// Count returns n with its noun, as in "1 change" and "2 changes".
func Count(n int, noun string) string {
	switch {
	case n == 1:
		return "1 " + noun
	case strings.HasSuffix(noun, "ry"):
		return fmt.Sprintf("%d %sies", n, strings.TrimSuffix(noun, "y"))
	default:
		return fmt.Sprintf("%d %ss", n, noun)
	}
}

// MostListed is how many items a list shows.
const MostListed = 10

// List joins items with commas, and counts those past MostListed.
func List[S ~string](items []S) string { return ListAnd(items, 0) }

// ListAnd is List for items that are followed by so many more.
func ListAnd[S ~string](items []S, more int) string {
	shown := make([]string, 0, MostListed+1)
	for _, item := range items[:min(len(items), MostListed)] {
		shown = append(shown, string(item))
	}
	if rest := len(items) - len(shown) + more; rest > 0 {
		shown = append(shown, fmt.Sprintf("and %d more", rest))
	}
	return strings.Join(shown, ", ")
}

// SplitList returns the items of a list, which are separated by commas outside brackets.
func SplitList(list string) []string {
	var items []string
	depth, start := 0, 0
	for i, r := range list + "," {
		switch {
		case strings.ContainsRune("([{", r):
			depth++
		case strings.ContainsRune(")]}", r):
			depth--
		case r == ',' && (depth <= 0 || i == len(list)):
			if item := strings.TrimSpace(list[start:i]); item != "" {
				items = append(items, item)
			}
			start = i + 1
		}
	}
	return items
}
