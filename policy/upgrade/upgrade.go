// Package upgrade brings a policy up to the shipped defaults. It is a three-way merge: what has
// changed between the edition that the policy came from and today's is adopted, unless a person chose otherwise.
package upgrade

import (
	"slices"

	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/policy/settings"
)

// Difference is a default that has changed, and what an upgrade makes of it.
type Difference struct {
	// Name is a setting's key, or a rule's ID if Rule is set.
	Name string `json:"name"`
	Rule bool   `json:"rule,omitempty"`
	// About says what a setting means.
	About string `json:"about,omitempty"`
	// From is what the policy has and To the default, as their files write them. Either may be empty for none.
	From string `json:"from,omitempty"`
	To   string `json:"to,omitempty"`
	// Added and Removed stand in their place for a list that the policy has.
	Added   []string `json:"added,omitempty"`
	Removed []string `json:"removed,omitempty"`
	// Kept means that the policy stays as it is, since a person chose that.
	Kept bool `json:"kept,omitempty"`
}

// Plan is an upgrade.
type Plan struct {
	Differences []Difference
	// Files are the policy afterwards.
	Files oplog.PolicyFiles
}

// Pending returns the names of the differences that the upgrade adopts.
func (p Plan) Pending() (names []string) {
	for _, d := range p.Differences {
		if !d.Kept {
			names = append(names, d.Name)
		}
	}
	return names
}

// Of returns the upgrade of a policy, which leaves alone the settings and rules named in keep.
func Of(files oplog.PolicyFiles, keep ...string) (Plan, error) {
	current, err := settings.Parse(files.Settings)
	if err != nil || current.Defaults.Edition >= settings.Edition {
		return Plan{Files: files}, err
	}
	return Between(settings.Shipped(current.Defaults.Edition), settings.Shipped(settings.Edition), files, keep)
}

// Between is Of, from the defaults was to the defaults now.
func Between(was, now, files oplog.PolicyFiles, keep []string) (Plan, error) {
	m := merger{Plan: Plan{Files: files}, keep: keep}
	if err := m.mergeSettings(was.Settings, now.Settings); err != nil {
		return Plan{}, err
	}
	if err := m.mergeRules(was.Rules, now.Rules); err != nil {
		return Plan{}, err
	}
	return m.Plan, nil
}

type merger struct {
	Plan
	keep []string
}

// adopts records d, and reports whether the policy is to take it.
func (m *merger) adopts(d Difference) bool {
	d.Kept = d.Kept || slices.Contains(m.keep, d.Name)
	m.Differences = append(m.Differences, d)
	return !d.Kept
}
