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
	// Draft shares and tests the change without landing it.
	Draft bool
}

// Parse reads options of the form name=value, and the option draft.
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
		case "draft":
			if option != name {
				return Options{}, fault.Refusef("the push option draft takes no value").
					Hintf("give -o draft, or leave it out to land the change")
			}
			o.Draft = true
		case "intent":
			o.Intent = value
		default:
			return Options{}, fault.Refusef("there is no push option %.80q", name).
				Hintf("claim=, signature=, lease= and release= take symbols separated by commas, " +
					"intent= takes text, and draft takes nothing")
		}
	}
	return o, nil
}
