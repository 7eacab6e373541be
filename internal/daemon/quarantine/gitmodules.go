package quarantine

import (
	"bytes"
	"fmt"
	"net/url"
	"slices"
	"strings"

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
				decoded, _ := url.PathUnescape(option.Value) // what does not decode hides no newline
				unsafe = unsafe || strings.HasPrefix(option.Value, "-") || strings.Contains(option.Value+decoded, "\n")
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
