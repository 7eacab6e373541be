package proposal

import (
	"bytes"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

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
			if rule.matches(rest) {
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

// gitPattern spells Git's patterns for doublestar, to which braces are special and named classes unknown.
var gitPattern = strings.NewReplacer(`\\`, `\\`, `\{`, `\{`, `\}`, `\}`, "{", `\{`, "}", `\}`,
	"[:digit:]", "0-9", "[:lower:]", "a-z", "[:upper:]", "A-Z", "[:alpha:]", "a-zA-Z", "[:alnum:]", "a-zA-Z0-9",
	"[:xdigit:]", "0-9a-fA-F", "[:space:]", " \t\n\r", "[:blank:]", " \t")

// matches takes a path from the rule's own directory. A pattern with no slash goes by the file's name alone.
func (r attributeRule) matches(file string) bool {
	pattern := gitPattern.Replace(r.pattern)
	if !strings.Contains(pattern, "/") {
		file = path.Base(file)
	}
	if strings.HasSuffix(pattern, "/**") { // it stands for what is inside, and never for a file of that name
		pattern += "/*"
	}
	matched, _ := doublestar.Match(strings.TrimPrefix(pattern, "/"), file) // a bad pattern matches nothing
	return matched
}
