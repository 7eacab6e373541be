package disk

import (
	"errors"
	"os"
	"path/filepath"
)

// WriteScript makes path a shell script of commands, unless it is that
// already. Git skips a hook that is not executable and passes one that is
// empty, so the file appears whole and executable in one step.
func WriteScript(path, commands string) error {
	script := "#!/bin/sh\n" + commands + "\n"
	found, _ := os.ReadFile(path) // what cannot be read is replaced
	if info, err := os.Stat(path); err == nil && info.Mode()&0o100 != 0 && string(found) == script {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	f, err := os.CreateTemp(filepath.Dir(path), ".lonca-*~")
	if err != nil {
		return err
	}
	err = errors.Join(Disk{}.Append(f, []byte(script)), f.Chmod(0o755), f.Close())
	if err == nil {
		err = os.Rename(f.Name(), path)
	}
	if err != nil {
		_ = os.Remove(f.Name()) // the first error is the one to report
	}
	return err
}
