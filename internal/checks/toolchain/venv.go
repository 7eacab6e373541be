package toolchain

import (
	"os"
	"path/filepath"
	"strings"
)

// Behind returns what else a sandbox must read to use the dependency directory
// dir. A Python virtual environment runs on the installation that made it,
// which need not be on the daemon's PATH.
func Behind(dir, home string) []string {
	config, _ := os.ReadFile(filepath.Join(dir, "pyvenv.cfg")) // without one it is no virtual environment
	for line := range strings.Lines(string(config)) {
		if key, bin, _ := strings.Cut(line, "="); strings.TrimSpace(key) == "home" {
			if python := filepath.Join(strings.TrimSpace(bin), "python3"); filepath.IsAbs(python) && exists(python) {
				return installation(python, home)
			}
		}
	}
	return nil
}

// NodeHeaders returns the variable that has native modules built with the headers that came
// with Node, which they would otherwise download.
func NodeHeaders() []string {
	node, _ := Program("node", nil)
	resolved, _ := filepath.EvalSymlinks(node) // without Node there are none
	if prefix := filepath.Dir(filepath.Dir(resolved)); exists(filepath.Join(prefix, "include", "node")) {
		return []string{"npm_config_nodedir=" + prefix}
	}
	return nil
}
