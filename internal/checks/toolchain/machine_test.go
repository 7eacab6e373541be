package toolchain

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestOnlyToolchainsAreShared(t *testing.T) {
	shared := map[string]bool{
		"bin/git": true, "bin/deploy": false, "notes": false,
		".local/bin/uv": true, ".local/share/keyrings/login": false,
		"app/bin/bundle": true, "app/.git/config": false, "app/lib/a.rb": false, "app/config/master.key": false,
		"work/bin/make": true, "work/client/.env": false,
		"node/bin/node": true, "node/lib/node_modules/npm/index.js": true, "node/etc/npmrc": false,
		"rust/bin/cargo": true, "rust/registry/index": true, "rust/credentials.toml": false,
		"maven/bin/mvn": true, "maven/boot/a.jar": true, "maven/conf/settings.xml": false,
		"venv/bin/pytest": true, "venv/pyvenv.cfg": true, "venv/pip.conf": false,
		"sdk/bin/go": true, "sdk/pkg/tool/compile": true, "sdk/src/fmt/print.go": true,
		".rbenv/shims/ruby": true, ".rbenv/.git/config": true, ".rbenv/versions/3/bin/ruby": true,
	}
	home := t.TempDir()
	var path []string
	for name := range shared {
		file := filepath.Join(home, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, nil, 0o755)); err != nil {
			t.Fatal(err)
		}
		path = append(path, filepath.Dir(file))
	}
	slices.Sort(path)
	t.Setenv("PATH", strings.Join(path, ":"))
	t.Setenv("CARGO_HOME", home+"/rust")
	readable := Find(home).ReadOnly
	for name, want := range shared {
		if got := slices.ContainsFunc(readable, func(dir string) bool {
			return strings.HasPrefix(home+"/"+name+"/", dir+"/")
		}); got != want {
			t.Errorf("%s: readable is %v", name, got)
		}
	}
}
