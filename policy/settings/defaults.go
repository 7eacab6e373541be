package settings

import (
	"embed"
	"fmt"
	"io/fs"
	"strings"

	"lonca.dev/lonca/internal/oplog"
)

// Edition numbers the shipped defaults. A release that changes any goes up by one, and
// leaves the last release's in editions/, so that an upgrade can tell what a person chose.
const Edition = 2

// Defaults says which of them a policy has been brought up to.
type Defaults struct {
	// Edition is absent from a policy of the first.
	Edition int `toml:"edition"`
}

//go:embed defaults editions
var defaults embed.FS

// Shipped returns the policy that a new repository got under an edition.
func Shipped(edition int) oplog.PolicyFiles {
	if edition >= Edition {
		return oplog.PolicyFiles{Settings: Default(), Rules: DefaultRules()}
	}
	name := fmt.Sprintf("editions/%d", max(edition, 1))
	return oplog.PolicyFiles{Settings: joinDefaults(name + ".toml"), Rules: joinDefaults(name + ".cedar")}
}

// Default returns the lonca.toml of a new repository.
func Default() string { return joinDefaults("defaults/*.toml") }

// DefaultRules returns the policy.cedar of a new repository.
func DefaultRules() string { return joinDefaults("defaults/*.cedar") }

// Schema returns the Cedar schema of the requests that this release makes.
func Schema() string { return joinDefaults("defaults/*.cedarschema") }

func joinDefaults(pattern string) string {
	names, _ := fs.Glob(defaults, pattern) // the pattern is well formed
	parts := make([]string, len(names))
	for i, name := range names {
		part, _ := defaults.ReadFile(name) // it was just listed
		parts[i] = string(part)
	}
	return strings.Join(parts, "\n")
}

// The profiles. A profile is a set of values, and no more: the file still holds every setting in effect.
const (
	// Cooperative guards against agents' mistakes. It is the default.
	Cooperative = "cooperative"
	// Hardened also guards against an agent that has been turned.
	Hardened = "hardened"
)

// WithProfile returns text with a profile's values for the settings in which the profiles differ.
func WithProfile(text, profile string) (string, error) {
	if profile != Cooperative && profile != Hardened {
		return "", fmt.Errorf("there is no profile %q, only %s and %s", profile, Cooperative, Hardened)
	}
	defaults := assignments(Default())
	for _, a := range assignments(joinDefaults("defaults/*.hardened")) {
		for _, usual := range defaults {
			if profile == Cooperative && usual.key == a.key {
				a = usual
			}
		}
		text = assign(text, a)
	}
	_, err := Parse(text)
	return text, err
}
