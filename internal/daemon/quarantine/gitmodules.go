package quarantine

import (
	"bytes"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"lonca.dev/lonca/internal/base/text"

	"github.com/go-git/go-git/v5/plumbing/format/config"
)

// checkGitmodules refuses the submodule settings that git fsck does: those
// that would make a recursive clone run a command or write outside itself.
func checkGitmodules(data []byte) error {
	var file config.Config
	if err := config.NewDecoder(bytes.NewReader(bytes.TrimPrefix(data, []byte("\ufeff")))).Decode(&file); err != nil {
		return fmt.Errorf(".gitmodules: %w", err)
	}
	isSeparator := func(r rune) bool { return r == '/' || r == '\\' }
	for _, module := range file.Section("submodule").Subsections {
		unsafe := slices.Contains(strings.FieldsFunc(module.Name, isSeparator), "..")
		for _, option := range module.Options {
			switch strings.ToLower(option.Key) {
			case "url":
				unsafe = unsafe || !isSafeURL(option.Value)
			case "path":
				unsafe = unsafe || strings.HasPrefix(option.Value, "-")
			case "update":
				unsafe = unsafe || strings.HasPrefix(option.Value, "!")
			}
		}
		if unsafe {
			return fmt.Errorf(".gitmodules: submodule %q has an unsafe name, url, path or update", module.Name)
		}
	}
	return nil
}

var (
	// climbsIntoHost matches a relative URL that would replace the host of the one that it is resolved against.
	climbsIntoHost = text.Pattern(`^(?:\.[/\\])*\.\.[/\\](?:\.\.?[/\\])*[:/]`)
	forCurl        = text.Pattern(`^(?:ht|f)tps?:(?::|//)`)
	// curlURL matches a well-formed URL, and gives its port and its path.
	curlURL = text.Pattern(`^(?:(?:ht|f)tps?::)?[a-zA-Z][a-zA-Z0-9+.-]*://(?:[^@/?#]*@)?` +
		`(?:[\w.-]+|\[[\w.:-]+\])(?::(\d*))?(/[^?#]*)?(?:[?#].*)?$`)
)

func isSafeURL(address string) bool {
	switch {
	case strings.HasPrefix(address, "-"), strings.Contains(address, "\n"),
		strings.Contains(strings.ToLower(address), "%0a"), climbsIntoHost().MatchString(address):
		return false
	case !forCurl().MatchString(address):
		return true
	}
	parts := curlURL().FindStringSubmatch(address)
	if _, err := url.PathUnescape(address); err != nil || parts == nil {
		return false
	}
	port, err := strconv.ParseUint(parts[1], 10, 16)
	return (parts[1] == "" || err == nil && port > 0) && !leavesRoot(parts[2])
}

// leavesRoot reports whether the path of a URL climbs above its start.
func leavesRoot(path string) bool {
	depth := 0
	for segment := range strings.SplitSeq(strings.TrimPrefix(path, "/"), "/") {
		switch strings.ReplaceAll(strings.ToLower(segment), "%2e", ".") {
		case ".":
		case "..":
			depth--
		default:
			depth++
		}
		if depth < 0 {
			return true
		}
	}
	return false
}
