package glob_test

import (
	"strings"
	"testing"

	"lonca.dev/lonca/internal/base/glob"
)

func TestMatch(t *testing.T) {
	scope := glob.List{"src", "docs/*.md", "**/testdata/**", "app/[id]"}
	for file, want := range map[string]bool{
		"src/a/b.go": true, "srcs/a.go": false, "SRC/a.go": false, "x/src/a.go": false,
		"docs/a.md": true, "docs/old/a.md": false, "a/testdata/b/c": true, "app/[id]/page.tsx": true,
	} {
		if got := scope.Match(file); got != want {
			t.Errorf("Match(%q) = %v", file, got)
		}
	}
	if (glob.List{}).Match("a") {
		t.Error("an empty list granted something")
	}
}

func TestDenyListMatchesAnyCaseAtAnyDepth(t *testing.T) {
	deny := glob.NewDenyList(glob.List{"build.rs", ".claude", "Dockerfile*", ".github/workflows", "yapılandırma"})
	for file, want := range map[string]bool{
		"Build.rs": true, "sub/.claude/x": true, "a/Dockerfile.prod": true, "build.r\u017f": true,
		"x/.GitHub/workflows/ci.yml": true, "rebuild.rs": false, ".github/logo.png": false,
		"yapılandırma/a.yml": true, "YAPILANDIRMA/a.yml": true,
	} {
		if got := deny.Match(file); got != want {
			t.Errorf("Match(%q) = %v", file, got)
		}
	}
}

func TestValidate(t *testing.T) {
	for _, bad := range []string{
		"[", "/etc/**", "../x", "./a", "", "*a*a*a*a*a*a*a*a*b", glob.Clean(" "), "!src/keys",
		"[}]" + strings.Repeat("{a,a,a}", 4),
	} {
		if (glob.List{bad}).Validate() == nil {
			t.Errorf("%q was accepted", bad)
		}
	}
}
