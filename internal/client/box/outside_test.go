package box

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

func TestWrittenOutside(t *testing.T) {
	for script, want := range map[string]string{
		":":                         "[]",
		"echo >>src/a":              "[src/a]",
		"touch -t 200001010000 top": "[top]",
		"echo >.git/index; rm top":  "[]",
		"ln -s top link":            "[link]",
		"mv ../elsewhere src/in":    "[src/in]",
		"mkdir -p deps/x; touch deps/x/1 deps/x/2 deps/3": "[deps]",
		"cd src; touch $(seq 300)":                        "[src]",
		"touch $(seq 300)":                                "[.]",
	} {
		t.Run(script, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			cmd := exec.Command("sh", "-ec",
				"mkdir -p w/.git w/src elsewhere; touch w/top w/src/a w/src/b elsewhere/c; sleep 0.02; "+
					"touch stamp; sleep 0.02; cd w; "+script)
			cmd.Dir = dir
			cmd.Stderr = os.Stderr
			if err := cmd.Run(); err != nil {
				t.Fatal(err)
			}
			if got := fmt.Sprint(writtenOutside(filepath.Join(dir, "w"), filepath.Join(dir, "stamp"))); got != want {
				t.Errorf("got %s, want %s", got, want)
			}
		})
	}
}
