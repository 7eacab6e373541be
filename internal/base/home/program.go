package home

import (
	"os"
	"os/exec"
	"path/filepath"

	"lonca.dev/lonca/internal/base/fault"
)

// BinDir returns the directory of the running binary.
func BinDir() string {
	self, _ := os.Executable() // without it, PATH alone decides
	return filepath.Dir(self)
}

// FindProgram returns the binary name from beside this one, or else from PATH.
func FindProgram(name string) (string, error) {
	if path, err := exec.LookPath(filepath.Join(BinDir(), name)); err == nil {
		return path, nil
	}
	path, err := exec.LookPath(name)
	if err != nil {
		return "", fault.Failf("%w", err).
			Hintf("install all of Lonca's binaries in one directory, as make install does")
	}
	return path, nil
}

// SearchPath returns a value for PATH under which Git finds the remote helper.
func SearchPath() string { return BinDir() + string(os.PathListSeparator) + os.Getenv("PATH") }
