package registry

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
)

const (
	goProxy = "https://proxy.golang.org/"
	goSums  = "https://sum.golang.org/"
)

// loadGo puts the user's own downloads before their proxies. That also serves the private modules
// that Go gets from their repositories, which a sandbox cannot reach.
func (c *Config) loadGo(home string) {
	saved := map[string]string{}
	readINI(saved, cmp.Or(os.Getenv("GOENV"), filepath.Join(configHome(home), "go", "env")))
	setting := func(name string) string { return cmp.Or(os.Getenv(name), saved[name]) }
	goPath, _, _ := strings.Cut(cmp.Or(setting("GOPATH"), filepath.Join(home, "go")), ":")
	modules := cmp.Or(setting("GOMODCACHE"), filepath.Join(goPath, "pkg", "mod"))
	sources := []source{{url: "file://" + modules + "/cache/download/"}}
	for proxy := range strings.SplitSeq(strings.ReplaceAll(cmp.Or(setting("GOPROXY"), goProxy), "|", ","), ",") {
		if s := sourceAt(home, proxy); s.url != "" { // not "direct" or "off"
			sources = append(sources, s)
		}
	}
	c.lead(goProxy, sources...)
	c.env = append(c.env, "GOPROXY="+goProxy, "GONOSUMDB="+cmp.Or(setting("GONOSUMDB"), setting("GOPRIVATE")))
	if setting("GOSUMDB") == "off" {
		c.env = append(c.env, "GOSUMDB=off")
	} else {
		c.allow(source{url: goSums})
	}
}
