// Package version names the release.
package version

// Version is set by the Makefile.
var Version = "dev"
