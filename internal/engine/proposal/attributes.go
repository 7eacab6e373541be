package proposal

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"lonca.dev/lonca/internal/base/glob"
	"lonca.dev/lonca/internal/git/object"
)

// driver is how the attribute "merge" says that a file is to be merged.
type driver string

// The drivers that Git has built in. Any other is a program of someone's own, and counts as none.
const (
	driverText   driver = "text"
	driverBinary driver = "binary"
	driverUnion  driver = "union"
)

// attributes reads the .gitattributes files of one tree, as gitattributes(5) describes them.
type attributes struct {
	objects object.Reader
	tree    *object.Index
	// rules holds those of each directory that has been read.
	rules map[string][]attributeRule
	// macros holds what each name stands for. Only the top directory defines any.
	macros map[string][]string
}

// attributeRule is one line. Its settings are spelled "name", "-name", "!name" or "name=value".
type attributeRule struct {
	pattern  string
	settings []string
}

func newAttributes(r object.Reader, tree object.ID) *attributes {
	return &attributes{
		objects: r,
		tree:    object.NewIndex(r, tree),
		rules:   make(map[string][]attributeRule),
		macros:  map[string][]string{"binary": {"-diff", "-merge", "-text"}},
	}
}

// driver returns the file's. A nearer directory overrides a farther one, and a later line an earlier.
func (a *attributes) driver(file string) (driver, error) {
	var settings []string
	for end := 0; ; {
		dir, rest := file[:end], file[end:]
		rules, err := a.read(dir)
		if err != nil {
			return "", err
		}
		for _, rule := range rules {
			if glob.MatchAttribute(rule.pattern, rest) {
				settings = append(settings, rule.settings...)
			}
		}
		slash := strings.IndexByte(rest, '/')
		if slash < 0 {
			break
		}
		end += slash + 1
	}
	decided := make(map[string]string)
	a.decide(settings, decided)
	switch setting := decided["merge"]; setting {
	case "merge":
		return driverText, nil
	case "!merge":
		return "", nil
	case "-merge":
		return driverBinary, nil
	default:
		return driver(strings.TrimPrefix(setting, "merge=")), nil
	}
}

// decide notes the last setting of each attribute, and follows the macros that are set.
func (a *attributes) decide(settings []string, decided map[string]string) {
	for _, setting := range slices.Backward(settings) {
		name, _, _ := strings.Cut(strings.TrimLeft(setting, "-!"), "=")
		if decided[name] != "" {
			continue
		}
		decided[name] = setting
		if setting == name {
			a.decide(a.macros[name], decided)
		}
	}
}

// read returns the rules of a directory, whose name is empty or ends in a slash.
func (a *attributes) read(dir string) ([]attributeRule, error) {
	if rules, known := a.rules[dir]; known {
		return rules, nil
	}
	node, err := a.tree.File(dir + ".gitattributes")
	if err != nil || !node.IsRegular() {
		return nil, err
	}
	data, err := object.Read(a.objects, object.TypeBlob, node.ID)
	if err != nil {
		return nil, err
	}
	var rules []attributeRule
	for line := range bytes.Lines(bytes.TrimPrefix(data, []byte("\ufeff"))) {
		rule, ok := parseAttributeRule(string(line))
		name, isMacro := strings.CutPrefix(rule.pattern, "[attr]")
		switch {
		case ok && !isMacro:
			rules = append(rules, rule)
		case ok && dir == "":
			a.macros[name] = rule.settings
		}
	}
	a.rules[dir] = rules
	return rules, nil
}

// parseAttributeRule reports false for a line that Git passes over.
func parseAttributeRule(line string) (attributeRule, bool) {
	const longest = 2048
	line = strings.TrimSpace(line)
	if line == "" || line[0] == '#' || len(line) >= longest {
		return attributeRule{}, false
	}
	fields := strings.Fields(line)
	rule := attributeRule{fields[0], fields[1:]}
	if quoted, err := strconv.QuotedPrefix(line); err == nil && line[0] == '"' {
		rule.pattern, _ = strconv.Unquote(quoted) // QuotedPrefix has checked it
		rule.settings = strings.Fields(line[len(quoted):])
	}
	return rule, !strings.HasPrefix(rule.pattern, "!")
}
