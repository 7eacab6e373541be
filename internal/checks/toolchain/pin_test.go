package toolchain

import (
	"testing"
	"testing/fstest"
)

func TestPinned(t *testing.T) {
	for _, c := range []struct{ kind, file, content, printed, want string }{
		{"pnpm", ".nvmrc", "20.18.1\n", "v20.20.2\n", "20.20.2"},
		{"npm", "web/.node-version", "\ufeffv20.2\r\n", "v20.20.2\n", "20.20.2"},
		{"npm", ".nvmrc", "20\n", "v20.20.2\n", ""},
		{"npm", ".nvmrc", "lts/iron\n", "v20.20.2\n", ""},
		{"yarn", ".tool-versions", "python 3.9\nnodejs 22.1.0\n", "v22.1.0\n", ""},
		{"Python", ".tool-versions", "nodejs 22.1.0\npython 3.9\n", "Python 3.11.2\n", "3.11.2"},
		{"Go", ".nvmrc", "18\n", "v20.20.2\n", ""},
	} {
		pin, ok := Suite{Kind: c.kind, Dir: "web"}.Pinned(mapFiles{fstest.MapFS{c.file: {Data: []byte(c.content)}}})
		got := ""
		if ok {
			got = pin.Other(c.printed)
		}
		if got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}
