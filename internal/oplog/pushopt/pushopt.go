// Package pushopt reads the options of git push -o.
package pushopt

import (
	"strings"

	"lonca.dev/lonca/internal/base/fault"
	"lonca.dev/lonca/internal/oplog"
)

// Options is what a push asks for besides its commit.
type Options struct {
	Stated oplog.Statement
	// Lease and Release are symbols to take and to give up, and Intent is why they are taken.
	Lease, Release []oplog.Symbol
	Intent         string
}

// Parse reads options of the form name=value.
func Parse(options []string) (Options, error) {
	var o Options
	for _, option := range options {
		switch name, value, _ := strings.Cut(option, "="); name {
		case "claim":
			o.Stated.Claim = append(o.Stated.Claim, oplog.ParseSymbols(value)...)
		case "signature":
			o.Stated.Signatures = append(o.Stated.Signatures, oplog.ParseSymbols(value)...)
		case "lease":
			o.Lease = append(o.Lease, oplog.ParseSymbols(value)...)
		case "release":
			o.Release = append(o.Release, oplog.ParseSymbols(value)...)
		case "intent":
			o.Intent = value
		default:
			return Options{}, fault.Refusef("there is no push option %.80q", name).
				Hintf("claim=, signature=, lease= and release= take symbols separated by commas, " +
					"and intent= takes text")
		}
	}
	return o, nil
}
