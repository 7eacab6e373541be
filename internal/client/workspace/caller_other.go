//go:build !linux

package workspace

// callersDirectories finds none where there is no /proc. The hooks still refuse a push from another clone.
func callersDirectories() []string { return nil }
