// Package harness knows agent harnesses by their profiles, which are data: it
// sets a harness up, reads its hook events and words the answers. No harness
// is named in code.
package harness

import (
	"bytes"
	"cmp"
	"embed"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"lonca.dev/lonca/internal/base/fault"
	"lonca.dev/lonca/policy/settings"
)

//go:embed profiles
var shipped embed.FS

// Profile is a harness's description, complete and under its name.
type Profile struct {
	Name string `json:"name"`
	settings.Harness
}

// Shipped returns a profile that comes with Lonca.
func Shipped(name string) (*Profile, error) {
	data, err := shipped.ReadFile("profiles/" + name + ".toml")
	if err != nil {
		return nil, fault.Refusef("there is no harness %.40q", name).Hintf("lonca harness list shows those there are")
	}
	p := &Profile{Name: name}
	if err := cmp.Or(toml.NewDecoder(bytes.NewReader(data)).DisallowUnknownFields().Decode(&p.Harness),
		p.Validate()); err != nil {
		return nil, fmt.Errorf("profile %s: %w", name, err)
	}
	return p, nil
}

// Lookup returns the profile that a policy gives a name. Its own come before the shipped ones.
func Lookup(t settings.Tools, name string) (*Profile, error) {
	own, ok := t.Harnesses[name]
	switch {
	case !ok:
		return Shipped(name)
	case own.Extends == "" && (own.Input.Tool == "" || own.Input.Args == "" ||
		!slices.Contains(slices.Collect(maps.Values(own.Events)), settings.BeforeTool)):
		return nil, fault.Refusef("harnesses.%s is incomplete", name).
			Hintf("give it extends, or else input.tool, input.args and an event that means %q", settings.BeforeTool)
	case own.Extends == "":
		return &Profile{Name: name, Harness: own}, nil
	}
	base, err := Shipped(own.Extends)
	if err != nil {
		return nil, fmt.Errorf("harnesses.%s.extends: %w", name, err)
	}
	return &Profile{Name: name, Harness: extend(base.Harness, own)}, nil
}

// All returns the profiles that a policy lets sessions use.
func All(t settings.Tools) ([]*Profile, error) {
	var profiles []*Profile
	var errs []error
	for _, name := range t.HarnessNames() {
		if p, err := Lookup(t, name); err != nil {
			errs = append(errs, err)
		} else {
			profiles = append(profiles, p)
		}
	}
	return profiles, errors.Join(errs...)
}

// extend lays own over base. Lists of names add up, own tools match first, and all else is replaced if given.
func extend(base, own settings.Harness) settings.Harness {
	own.Program = cmp.Or(own.Program, base.Program)
	own.Advice = cmp.Or(own.Advice, base.Advice)
	own.ProjectVar = cmp.Or(own.ProjectVar, base.ProjectVar)
	own.EnvFileVar = cmp.Or(own.EnvFileVar, base.EnvFileVar)
	own.Input = cmp.Or(own.Input, base.Input)
	own.Answers = cmp.Or(own.Answers, base.Answers)
	own.Env = slices.Concat(base.Env, own.Env)
	own.HomeFiles = slices.Concat(base.HomeFiles, own.HomeFiles)
	own.Hosts = slices.Concat(base.Hosts, own.Hosts)
	own.HomeKeys = union(base.HomeKeys, own.HomeKeys)
	own.HomeSettings = union(base.HomeSettings, own.HomeSettings)
	own.Logins = slices.Concat(base.Logins, own.Logins)
	own.Args = slices.Concat(base.Args, own.Args)
	own.TaintArgs = slices.Concat(base.TaintArgs, own.TaintArgs)
	own.TaintWords = slices.Concat(base.TaintWords, own.TaintWords)
	own.Own = slices.Concat(base.Own, own.Own)
	own.Scratch = slices.Concat(base.Scratch, own.Scratch)
	own.Tools = slices.Concat(own.Tools, base.Tools)
	if own.Files == nil {
		own.Files = base.Files
		own.Flags = slices.Concat(base.Flags, own.Flags)
	}
	own.Events = union(base.Events, own.Events)
	return own
}

func union[V any](base, own map[string]V) map[string]V {
	all := make(map[string]V)
	maps.Copy(all, base)
	maps.Copy(all, own)
	return all
}

// Named reports whether name is in a list whose items may end in a *.
func Named(list []string, name string) bool {
	return slices.ContainsFunc(list, func(item string) bool {
		prefix, open := strings.CutSuffix(item, "*")
		return item == name || open && strings.HasPrefix(name, prefix)
	})
}

// AllShipped returns the profiles that come with Lonca.
func AllShipped() []*Profile {
	var t settings.Tools
	entries, _ := shipped.ReadDir("profiles") // it is embedded
	for _, e := range entries {
		t.Lists.Shipped = append(t.Lists.Shipped, strings.TrimSuffix(e.Name(), ".toml"))
	}
	profiles, _ := All(t) // the tests read each one
	return profiles
}
