package gatetest

import (
	"os"
	"testing"

	"lonca.dev/lonca/sandbox"
)

// Main is the TestMain of a package that uses a Gate.
func Main(m *testing.M) {
	ServeHelpers()
	os.Exit(m.Run())
}

// ServeHelpers does not return if a Gate has run the test binary again as one of its helpers.
func ServeHelpers() {
	if exit, handled := sandbox.Helper(); handled {
		os.Exit(exit)
	}
}
