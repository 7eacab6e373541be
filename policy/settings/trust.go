package settings

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"lonca.dev/lonca/internal/base/glob"
	"lonca.dev/lonca/internal/oplog"
)

// People says what counts as a person's signature.
type People struct {
	RequirePresence bool `toml:"require_presence"`
}

// FingerprintDigits is the length of a secret's fingerprint, which is hexadecimal.
const FingerprintDigits = 16

// Secrets says what the scan for credentials refuses.
type Secrets struct {
	Off      bool      `toml:"off"`
	Patterns []Pattern `toml:"patterns"`
	// Allowed are the fingerprints of findings that are not secrets.
	Allowed   []string  `toml:"allowed"`
	SkipRules []string  `toml:"skip_rules"`
	SkipPaths glob.List `toml:"skip_paths"`
}

// Pattern is a kind of secret of the repository's own.
type Pattern struct {
	Name  string         `toml:"name"`
	Regex *regexp.Regexp `toml:"regex"`
}

// Allows reports whether a finding is let through.
func (s Secrets) Allows(rule, fingerprint string) bool {
	return s.Off || slices.Contains(s.SkipRules, rule) || slices.Contains(s.Allowed, fingerprint)
}

func (s Secrets) validate() error {
	errs := []error{patterns("secrets.skip_paths", s.SkipPaths)}
	for _, p := range s.Patterns {
		if err := p.validate(); err != nil {
			errs = append(errs, fmt.Errorf("secrets.patterns: %w", err))
		}
	}
	for i, fingerprint := range s.Allowed {
		// It is not quoted, since the likely mistake is to give the secret itself.
		if len(fingerprint) != FingerprintDigits || strings.Trim(fingerprint, "0123456789abcdef") != "" {
			errs = append(errs,
				fmt.Errorf("secrets.allowed: item %d is not a fingerprint, "+
					"which is the %d digits that a refusal shows", i+1, FingerprintDigits))
		}
	}
	return errors.Join(errs...)
}

func (p Pattern) validate() error {
	if err := oplog.CheckName("pattern", p.Name); err != nil {
		return err
	}
	if p.Regex == nil || p.Regex.MatchString("") {
		return fmt.Errorf("%s needs a regex that does not match empty text", p.Name)
	}
	return nil
}
