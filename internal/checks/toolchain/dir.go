package toolchain

import "io/fs"

// Dir is the Files of a file system.
type Dir struct{ fs.FS }

// Read implements Files.
func (d Dir) Read(name string) (string, bool) {
	data, err := fs.ReadFile(d.FS, name)
	return string(data), err == nil
}

// List implements Files.
func (d Dir) List(dir string) []string {
	entries, _ := fs.ReadDir(d.FS, dir) // what is no directory has no names
	names := make([]string, len(entries))
	for i, e := range entries {
		names[i] = e.Name()
	}
	return names
}
