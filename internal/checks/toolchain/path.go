package toolchain

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Tools is all the programs on PATH, as an agent's box should see them.
type Tools struct {
	// Path is the directories that hold them, in the person's order.
	Path     []string
	ReadOnly []string
	// LeftOut are the directories that do not come in, each with the reason.
	LeftOut []string

	home      string
	untrusted []string
}

// maxSingle is how many programs of one directory are given one by one. Each takes a mount.
const maxSingle = 100

// FindTools locates the programs on PATH, and what they need to read. A directory comes whole only
// if it holds nothing but programs. Those in the system's directories, which a sandbox has, cost nothing.
func FindTools(home string, untrusted ...string) Tools {
	t := Tools{home: home, untrusted: untrusted}
	searched := SearchPath(untrusted)
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		if dir != "" && !slices.Contains(searched, filepath.Clean(dir)) {
			t.LeftOut = append(t.LeftOut, dir+" (an agent could write there)")
		}
	}
	for _, dir := range searched {
		if reason := t.addDirectory(dir); reason != "" {
			t.LeftOut = append(t.LeftOut, dir+" ("+reason+")")
		} else if exists(dir) {
			t.Path = append(t.Path, dir)
		}
	}
	slices.Sort(t.ReadOnly)
	t.ReadOnly = slices.Compact(t.ReadOnly)
	return t
}

// addDirectory returns why dir is left out, if it is.
func (t *Tools) addDirectory(dir string) (reason string) {
	if slices.Contains([]string{"/bin", "/sbin", "/usr/bin", "/usr/sbin"}, dir) {
		return ""
	}
	entries, _ := os.ReadDir(dir) // one that is not there has no programs
	// A toolchain's directory comes whole, so only its links need a look.
	around := surroundings(filepath.Join(dir, "program"), t.home)
	whole := isSystem(dir) || slices.Contains(around, dir) || slices.Contains(around, filepath.Dir(dir))
	var found, behind []string
	for _, e := range entries {
		path := filepath.Join(dir, e.Name())
		switch ext := filepath.Ext(path); {
		case ext == ".exe" || ext == ".dll":
			return "it holds programs for Windows"
		case whole && e.Type()&fs.ModeSymlink == 0 || !isProgram(path):
			continue
		case e.Type()&fs.ModeSymlink != 0:
			behind = append(behind, t.behindLink(path, behind)...)
		}
		found = append(found, path)
	}
	switch {
	case isSystem(dir) || len(entries) == 0:
		found = nil
	case whole:
		found = around
	case found == nil:
	case len(found) == len(entries):
		found = append(surroundings(found[0], t.home), dir)
	case len(found) > maxSingle:
		return "it holds many programs among other files; give it with --read-only"
	default:
		found = append(found, surroundings(found[0], t.home)...)
	}
	t.ReadOnly = slices.Concat(t.ReadOnly, found, behind)
	return ""
}

func isSystem(path string) bool {
	return strings.HasPrefix(path, "/usr/") || strings.HasPrefix(path, "/nix/store/")
}

// behindLink returns what the program that a link leads to needs, unless that is among known.
func (t *Tools) behindLink(link string, known []string) (reads []string) {
	const maxLinks = 8
	for range maxLinks {
		target, err := os.Readlink(link)
		if err != nil {
			break
		}
		if !filepath.IsAbs(target) {
			target = filepath.Join(filepath.Dir(link), target)
		}
		link = target
		covers := func(dir string) bool { return strings.HasPrefix(link+"/", dir+"/") }
		if slices.ContainsFunc(t.untrusted, covers) { // it could lead anywhere
			break
		}
		if !isSystem(link) && !strings.HasPrefix(link, "/etc/") && !slices.ContainsFunc(known, covers) {
			reads = append(append(reads, link), surroundings(link, t.home)...)
		}
	}
	return reads
}

// surroundings returns what a program needs to read besides its own file.
func surroundings(program, home string) []string {
	dir := filepath.Dir(program)
	if before, _, found := strings.Cut(program, "/node_modules/"); found {
		return []string{before + "/node_modules"}
	}
	if prefix := filepath.Dir(dir); exists(filepath.Join(prefix, "pyvenv.cfg")) {
		return append(installation(program, home), Behind(prefix, home)...)
	}
	// A launcher that comes with a Node.js of its own.
	if exists(filepath.Join(dir, "index.js")) && isProgram(filepath.Join(dir, "node")) {
		return []string{dir}
	}
	return installation(program, home)
}
