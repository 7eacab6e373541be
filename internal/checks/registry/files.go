package registry

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
)

// read returns a file's text without its byte-order mark, or "".
func read(path ...string) string {
	data, _ := os.ReadFile(filepath.Join(path...)) // a file that is not there sets nothing
	return strings.TrimPrefix(string(data), "\ufeff")
}

// readINI adds the keys of an INI file to values, whatever their section. An indented line continues a value.
func readINI(values map[string]string, path string) {
	last := ""
	for line := range strings.Lines(read(path)) {
		trimmed := strings.TrimSpace(line)
		key, value, assigns := strings.Cut(trimmed, "=")
		switch {
		case trimmed == "" || strings.ContainsAny(trimmed[:1], "#;["):
		case assigns:
			last = strings.TrimSpace(key)
			values[last] = strings.Trim(strings.TrimSpace(value), `"'`)
		case strings.ContainsAny(line[:1], " \t"):
			values[last] += " " + trimmed
		}
	}
}

// netrc returns the Authorization header that the user's .netrc gives for a host, or "".
func netrc(home, host string) string {
	words := strings.Fields(read(cmp.Or(os.Getenv("NETRC"), filepath.Join(home, ".netrc"))))
	var machine, login, password string
	for i := 0; i+1 < len(words); i++ {
		switch words[i] {
		case "machine", "default":
			machine = words[i+1]
			login, password = "", ""
		case "login":
			login = words[i+1]
		case "password":
			password = words[i+1]
		}
		if machine == host && login != "" && password != "" {
			return basic(login, password)
		}
	}
	return ""
}

func configHome(home string) string {
	return cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config"))
}
