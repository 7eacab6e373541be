package toolcall

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"lonca.dev/lonca/internal/base/glob"
	"lonca.dev/lonca/internal/base/home"
	"lonca.dev/lonca/internal/daemon/hooks/shell"
	"lonca.dev/lonca/internal/harness"
	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/internal/wire"
	"lonca.dev/lonca/policy/settings"
)

// Site is where one session works, and what the policy says to look for there. It never changes.
type Site struct {
	// Root is the workspace, and Scratch the other directories that the session may write in.
	Root    string
	Scratch []string

	// Boxed sessions reach the network only by the proxy, which knows better than a command's text what taints.
	Boxed bool
	// taintWords is the profile's exception to that.
	taintWords []string

	// vars are the variables that its shell is known to have.
	vars  map[string]string
	areas []area

	rules                                  settings.ToolLists
	credentials, notCredentials, untrusted glob.DenyList
}

// area is a file or a directory, with no symbolic link in its path.
type area struct {
	path  string
	place oplog.Place
}

// NewSite makes the site of a session, following symbolic links as they are now.
func NewSite(
	probe Prober, p wire.HookParams, scratch []string, profile *harness.Profile, rules settings.ToolLists,
) (*Site, error) {
	s := &Site{
		Scratch: slices.Concat(scratch, []string{path.Join(p.Root, oplog.ScratchDir)}),
		vars: map[string]string{
			"HOME":       cmp.Or(p.Home, shell.Unknown),
			"LONCA_HOME": p.State,
			"LONCA_KEY":  cmp.Or(p.Key, p.State),
		},
		taintWords: profile.TaintWords,
		rules:      rules, credentials: glob.NewDenyList(rules.Credentials),
		notCredentials: glob.NewDenyList(rules.NotCredentials), untrusted: glob.NewDenyList(rules.Untrusted),
	}
	config := slices.Concat(profile.Own, []string{".git/config", ".git/hooks", ".git/info"})
	for _, f := range profile.Files {
		config = append(config, f.Path)
	}
	own, err := harnessScratch(probe, profile, p.Root)
	if err != nil {
		return nil, err
	}
	var queries []wire.FileQuery
	add := func(place oplog.Place, files ...string) {
		for _, file := range files {
			if abs := s.abs(p.Root, file); abs != "" {
				s.areas = append(s.areas, area{place: place})
				queries = append(queries, wire.FileQuery{Path: abs})
			}
		}
	}
	add(oplog.InWorkspace, p.Root)
	add(oplog.InScratch, slices.Concat(s.Scratch, own)...)
	add(oplog.InConfig, config...)
	add(oplog.InLonca, p.State, home.Home(p.State).Socket(), p.Key, "~/.lonca")
	result, err := probe(wire.Probe{Files: queries})
	if err != nil {
		return nil, err
	}
	for _, f := range result.Files {
		s.areas[f.Query].path = f.Path
	}
	s.Root = s.areas[0].path
	// The innermost area decides, so that a workspace may be inside a scratch directory, or the reverse.
	slices.SortStableFunc(s.areas, func(a, b area) int { return len(b.path) - len(a.path) })
	return s, nil
}

// harnessScratch returns the patterns of the directories that a harness keeps its own files in.
func harnessScratch(probe Prober, profile *harness.Profile, root string) ([]string, error) {
	var names []string
	harness.Expand(strings.Join(profile.Scratch, " "), func(name string) string {
		names = append(names, name)
		return ""
	})
	if names == nil {
		return profile.Scratch, nil
	}
	result, err := probe(wire.Probe{Variables: names})
	// Harnesses name a project by its path, with some other character for each that is no letter or digit.
	project := notAlphanumeric.ReplaceAllString(root, "?")
	var patterns []string
	for _, template := range profile.Scratch {
		patterns = append(patterns, path.Clean(harness.Expand(template, func(name string) string {
			if name == "project" {
				return project
			}
			return result.Variables[name]
		})))
	}
	return patterns, err
}

var notAlphanumeric = regexp.MustCompile(`[^a-zA-Z0-9]`)

// holds reports whether file is in the area. A scratch directory may be a pattern.
func (a area) holds(file string) bool {
	if within(a.path, file, a.guarded()) {
		return true
	}
	if a.place != oplog.InScratch || !strings.ContainsAny(a.path, "*?") {
		return false
	}
	steps := strings.Split(file, "/")
	steps = steps[:min(len(steps), strings.Count(a.path, "/")+1)]
	matched, _ := path.Match(a.path, strings.Join(steps, "/")) // a malformed pattern matches nothing
	return matched
}

// abs returns the absolute path of a file that is given from dir or from ~, and "" if that is not known.
func (s *Site) abs(dir, file string) string {
	if rest, ok := strings.CutPrefix(file+"/", "~/"); ok {
		file = strings.TrimSuffix(s.vars["HOME"]+"/"+rest, "/")
	}
	return shell.Abs(dir, file)
}

func (a area) guarded() bool { return a.place == oplog.InConfig || a.place == oplog.InLonca }

// within reports whether file is dir or lies below it. A guarded place is matched in any case, as some file systems do.
func within(dir, file string, anyCase bool) bool {
	if len(file) < len(dir) || dir == "" || len(file) > len(dir) && file[len(dir)] != '/' && dir != "/" {
		return false
	}
	return file[:len(dir)] == dir || anyCase && strings.EqualFold(file[:len(dir)], dir)
}

// placeOf returns where a resolved path is. To remove a directory is to reach all that is in it.
func (s *Site) placeOf(file string, removed bool) oplog.Place {
	if strings.Contains(strings.ToLower(file)+"/", "/.git/"+home.WorkspaceStateDir+"/") { // any session's token
		return oplog.InLonca
	}
	place := oplog.Outside
	if i := slices.IndexFunc(s.areas, func(a area) bool { return a.holds(file) }); i >= 0 {
		place = s.areas[i].place
	}
	holds := func(a area) bool { return a.guarded() && within(file, a.path, true) }
	if removed && (place == oplog.InWorkspace || place == oplog.InScratch) && slices.ContainsFunc(s.areas, holds) {
		return oplog.InConfig
	}
	return place
}

// name returns a resolved path as rules see it: from the root of its working tree if it is in one, and else whole.
func (s *Site) name(file, tree string) string {
	root := cmp.Or(tree, s.Root)
	if !within(root, file, false) {
		return file
	}
	return cmp.Or(strings.TrimPrefix(file[len(root):], "/"), ".")
}

func (s *Site) isCredential(name string) bool {
	name = strings.TrimPrefix(name, "/")
	return s.credentials.Match(name) && !s.notCredentials.Match(name)
}

// Configures reports whether a file of the repository is part of the harness's configuration.
func (s *Site) Configures(file oplog.Path) bool {
	return s.placeOf(s.Root+"/"+file.Raw(), false) == oplog.InConfig
}
