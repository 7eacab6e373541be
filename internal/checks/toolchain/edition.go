package toolchain

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Stamp tells the file that a path leads to from one that takes its place. It is "" if there is none.
func Stamp(path string) string {
	resolved, _ := filepath.EvalSymlinks(path) // what is missing has no stamp
	info, err := os.Stat(resolved)
	if err != nil {
		return ""
	}
	return fmt.Sprintf("%q %d %d\n", resolved, info.Size(), info.ModTime().UnixNano())
}

// marks are what changes in a directory when packages are installed there, or a version manager switches.
var marks = []string{
	".", ".package-lock.json", ".modules.yaml", ".yarn-integrity", ".yarn-state.yml", "lib/*/site-packages", "bin",
	"settings.toml", "toolchains/*/bin/rustc", "version",
}

// Edition changes when a toolchain on PATH does, or what is installed in one of dirs.
func Edition(home string, dirs []string) string {
	m := Find(home)
	var stamps strings.Builder
	for _, program := range m.found {
		stamps.WriteString(Stamp(program))
	}
	for _, variable := range m.Env {
		name, dir, _ := strings.Cut(variable, "=")
		if name == "RUSTUP_HOME" || name == "PYENV_ROOT" || name == "JAVA_HOME" {
			stamps.WriteString(stampsIn(dir))
		}
	}
	for _, dir := range dirs {
		stamps.WriteString(stampsIn(dir))
	}
	return stamps.String()
}

func stampsIn(dir string) (stamps string) {
	for _, mark := range marks {
		names, _ := fs.Glob(os.DirFS(dir), mark) // the patterns are ours
		for _, name := range names {
			stamps += Stamp(filepath.Join(dir, name))
		}
	}
	return stamps
}
