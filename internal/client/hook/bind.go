package hook

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"lonca.dev/lonca/internal/base/fault"
)

// Bind is for hooks that allow everything outside a session's workspace. It
// remembers, beyond the sandbox's reach, that the calling harness has been in
// one at dir, and returns an error if it has and now is not: an agent must not
// lose its hooks by hiding its token.
func Bind(dir string, inSession bool) error {
	cache, err := os.UserCacheDir()
	if err != nil {
		if !inSession {
			return nil
		}
		return err
	}
	marks := filepath.Join(cache, "lonca", "hooked")
	mark := filepath.Join(marks, fmt.Sprintf("%d-%x", os.Getppid(), sha256.Sum256([]byte(dir))))
	switch _, err := os.Lstat(mark); {
	case err == nil && !inSession:
		return fault.Failf("%s was a session's workspace, and no longer is", dir).
			Hintf("a person can start another session")
	case err == nil || !inSession:
		return nil
	}
	old, _ := os.ReadDir(marks) // the first time, there is none
	for _, entry := range old {
		name, _, _ := strings.Cut(entry.Name(), "-")
		if pid, err := strconv.Atoi(name); err == nil && pid > 0 && errors.Is(syscall.Kill(pid, 0), syscall.ESRCH) {
			_ = os.Remove(filepath.Join(marks, entry.Name())) // another hook may have got there first
		}
	}
	if err := os.MkdirAll(marks, 0o700); err != nil {
		return err
	}
	return os.WriteFile(mark, nil, 0o600)
}
