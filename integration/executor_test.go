package integration

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestExecutor needs a real service, which .ci/justbuild starts. Its scripts have these further commands:
//
//	executor  have checks run there
//	cobra     fill $WORK/src with that project and its dependencies
func TestExecutor(t *testing.T) {
	address := os.Getenv("LONCA_TEST_EXECUTOR")
	if address == "" {
		t.Skip("there is no executor; run this under .ci/justbuild")
	}
	runScripts(t, "testdata/executor", map[string]command{
		"registry": cmdRegistry,
		"executor": func(ts *testscript.TestScript, _ bool, _ []string) {
			ts.Check(execIn(ts, "", "lonca", "executor", "set", "grpc://"+address, "--lanes", "2"))
		},
		"cobra": func(ts *testscript.TestScript, _ bool, _ []string) {
			found, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/spf13/cobra").Output()
			ts.Check(err)
			ts.Check(os.CopyFS(ts.MkAbs("src"), os.DirFS(strings.TrimSpace(string(found)))))
			vendor := exec.Command("go", "mod", "vendor")
			vendor.Dir = ts.MkAbs("src")
			ts.Check(vendor.Run())
		},
	})
}
