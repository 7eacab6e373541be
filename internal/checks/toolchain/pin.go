package toolchain

import (
	"path"
	"regexp"
	"strings"
)

// Pin is a version of a program that a project asks for.
type Pin struct{ Program, Version, File string }

var pinFiles = []struct{ kinds, program, file, before string }{
	{"npm pnpm yarn", "node", ".nvmrc", ""},
	{"npm pnpm yarn", "node", ".node-version", ""},
	{"npm pnpm yarn", "node", ".tool-versions", `node(?:js)?\s+`},
	{"python", "python3", ".python-version", ""},
	{"python", "python3", ".tool-versions", `python\s+`},
}

// Pinned returns the version that a version manager would run the suite with, if the project names one by number.
func (s Suite) Pinned(files Files) (Pin, bool) {
	for _, dir := range []string{s.Dir, "."} {
		for _, p := range pinFiles {
			if !strings.Contains(p.kinds, strings.ToLower(s.Kind)) {
				continue
			}
			name := path.Join(dir, p.file)
			content, _ := files.Read(name)
			pattern := regexp.MustCompile(`(?m)^[\x{feff}\s]*` + p.before + `v?(\d+(?:\.\d+)*)`)
			if m := pattern.FindStringSubmatch(content); m != nil {
				return Pin{Program: p.program, Version: m[1], File: name}, true
			}
		}
	}
	return Pin{}, false
}

// Other returns the version in what the program printed for --version, if that is not the one asked for.
func (p Pin) Other(printed string) string {
	found := regexp.MustCompile(`\d+(\.\d+)+`).FindString(printed)
	if strings.HasPrefix(found+".", p.Version+".") {
		return ""
	}
	return found
}
