package settings

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"lonca.dev/lonca/internal/base/glob"
)

// Tools is the tables about harnesses and their tool calls.
type Tools struct {
	Lists     ToolLists          `toml:"tools"`
	Harnesses map[string]Harness `toml:"harnesses"`
}

// ToolLists is what the tool-call guard looks for.
type ToolLists struct {
	// Shipped are the profiles that come with Lonca which sessions may use.
	Shipped []string `toml:"harnesses"`
	// Credentials are files that hold secrets, unless they match NotCredentials.
	Credentials    glob.List `toml:"credentials"`
	NotCredentials glob.List `toml:"not_credentials"`
	// Untrusted are files that taint whoever reads them.
	Untrusted glob.List `toml:"untrusted"`
	// Network are the commands that taint: a program, then any subcommands, then * if it needs an operand.
	Network []string `toml:"network"`
	// Trusted are web, MCP or unknown tools that do not taint. A name may end in a *.
	Trusted []string `toml:"trusted"`
}

// HarnessNames returns the profiles that sessions may use, in order.
func (t Tools) HarnessNames() []string {
	return slices.Compact(
		slices.Sorted(slices.Values(slices.AppendSeq(slices.Clone(t.Lists.Shipped), maps.Keys(t.Harnesses)))))
}

func (t Tools) validateTools() error {
	errs := []error{
		patterns("tools.credentials", t.Lists.Credentials), patterns("tools.not_credentials", t.Lists.NotCredentials),
		patterns("tools.untrusted", t.Lists.Untrusted),
	}
	for _, name := range slices.Sorted(maps.Keys(t.Harnesses)) {
		profile := t.Harnesses[name]
		if err := profile.Validate(); err != nil {
			errs = append(errs, fmt.Errorf("harnesses.%s: %w", name, err))
		}
	}
	return errors.Join(errs...)
}
