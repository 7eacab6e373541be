package registry

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const (
	pypi      = "https://pypi.org/simple/"
	pypiFiles = "https://files.pythonhosted.org/"
)

func (c *Config) loadPython(home string) {
	pip := map[string]string{}
	for _, file := range []string{
		"/etc/xdg/pip/pip.conf", "/etc/pip.conf", filepath.Join(home, ".pip", "pip.conf"),
		filepath.Join(configHome(home), "pip", "pip.conf"), os.Getenv("PIP_CONFIG_FILE"),
	} {
		readINI(pip, file)
	}
	setting := func(key string) string {
		name := strings.ReplaceAll(key, "-", "_")
		variable := strings.ToUpper(name)
		return cmp.Or(os.Getenv("UV_"+variable), os.Getenv("PIP_"+variable), pip[key], pip[name])
	}
	c.uv = readUV(home)
	uvMain, extra := c.uv.indexes()
	main := c.allowIndex(home, cmp.Or(uvMain, setting("index-url"), pypi))
	if uvMain != "" {
		c.uvForSetup = append(c.uvForSetup, "UV_DEFAULT_INDEX="+asSpelt(main, uvMain))
	}
	switch {
	case main.url == pypi:
		c.allow(source{url: "https://pypi.org/pypi/"})
		c.allow(source{url: pypiFiles})
	case strings.HasPrefix(main.url, "file:"):
		c.env = append(c.env, "PIP_INDEX_URL="+main.url)
		c.uvForSetup = append(c.uvForSetup, "UV_DEFAULT_INDEX="+main.url)
	default:
		c.routes = append(c.routes, route{prefix: pypi, sources: []source{main}, redirect: true})
		c.env = append(c.env, "PIP_INDEX_URL="+main.url)
	}
	c.setForPython("EXTRA_INDEX_URL", " ", home, append(extra, strings.Fields(setting("extra-index-url"))...))
	links := strings.Fields(strings.ReplaceAll(setting("find-links"), ",", " "))
	c.setForPython("FIND_LINKS", ",", home, append(links, c.uv.FindLinks...))
	if slices.Contains([]string{"1", "true", "yes"}, strings.ToLower(setting("no-index"))) {
		c.env = append(c.env, "PIP_NO_INDEX=1")
	}
	c.authorities = append(c.authorities, pip["cert"])
}

// allowIndex opens an index, and the files that it keeps beside its pages.
func (c *Config) allowIndex(home, address string) source {
	if filepath.IsAbs(address) {
		address = "file://" + address
	}
	s := sourceAt(home, address)
	parent := strings.TrimSuffix(strings.TrimSuffix(s.url, "+simple/"), "simple/")
	if dir, local := strings.CutPrefix(parent, "file://"); local {
		c.Dirs = append(c.Dirs, filepath.Clean(dir))
	} else if s.url == pypi {
		c.allow(s)
	} else {
		c.allow(source{parent, s.authorization})
	}
	return s
}

// asSpelt returns a source's URL with a last slash only if address has one. uv writes it so in lockfiles.
func asSpelt(s source, address string) string {
	if strings.HasSuffix(address, "/") {
		return s.url
	}
	return strings.TrimSuffix(s.url, "/")
}

// setForPython opens the places, and lists those that exist for pip and uv.
func (c *Config) setForPython(variable, uvSeparator, home string, places []string) {
	var urls []string
	for _, place := range places {
		if _, err := os.Stat(place); err == nil || !filepath.IsAbs(place) {
			urls = append(urls, asSpelt(c.allowIndex(home, place), place))
		}
	}
	if len(urls) > 0 {
		c.env = append(c.env, "PIP_"+variable+"="+strings.Join(urls, " "))
		c.uvForSetup = append(c.uvForSetup, "UV_"+variable+"="+strings.Join(urls, uvSeparator))
	}
}
