package registry

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

const (
	cratesIndex = "https://index.crates.io/"
	cratesFiles = "https://static.crates.io/crates/"
)

type cargoConfig struct {
	Source map[string]struct {
		ReplaceWith string `toml:"replace-with"`
		Registry    string
	}
	Registries map[string]struct{ Index, Token string }
}

// loadCargo has a mirror stand in for crates.io, so that Cargo keeps its crates under one name everywhere.
func (c *Config) loadCargo(home string) {
	dir := cmp.Or(os.Getenv("CARGO_HOME"), filepath.Join(home, ".cargo"))
	var config, credentials cargoConfig
	// A broken file sets nothing.
	_ = toml.Unmarshal([]byte(cmp.Or(read(dir, "config.toml"), read(dir, "config"))), &config)
	_ = toml.Unmarshal([]byte(read(dir, "credentials.toml")), &credentials)
	index := func(name string) source {
		address := cmp.Or(config.Source[name].Registry, config.Registries[name].Index)
		s := sourceAt(home, strings.TrimPrefix(address, "sparse+"))
		s.authorization = cmp.Or(os.Getenv(cargoVariable(name, "TOKEN")), credentials.Registries[name].Token,
			config.Registries[name].Token, s.authorization)
		return s
	}
	if mirror := index(config.Source["crates-io"].ReplaceWith); mirror.url != "" {
		c.leadCargo(cratesIndex, cratesFiles, mirror)
	} else {
		c.allow(source{url: cratesIndex})
		c.allow(source{url: cratesFiles})
	}
	for name := range config.Registries {
		s := index(name)
		c.leadCargo(s.url, s.url+"lonca-crates/", s)
		c.env = append(c.env, cargoVariable(name, "INDEX")+"=sparse+"+s.url)
	}
}

func cargoVariable(registry, key string) string {
	return "CARGO_REGISTRIES_" + strings.ToUpper(strings.ReplaceAll(registry, "-", "_")) + "_" + key
}

// leadCargo serves a registry's index under one prefix, and its crates under another.
func (c *Config) leadCargo(index, files string, s source) {
	c.lead(index, s)
	locate := func(ctx context.Context, g *Gateway, rest string) (string, error) {
		const maxConfig = 1 << 16
		response, err := g.get(ctx, s.url+"config.json", s.authorization, http.Header{})
		if err != nil {
			return "", err
		}
		defer response.Body.Close()
		var config struct{ DL string }
		if err := json.NewDecoder(io.LimitReader(response.Body, maxConfig)).Decode(&config); err != nil {
			return "", fmt.Errorf("read %sconfig.json: %w", s.url, err)
		}
		return crateURL(config.DL, rest), nil
	}
	c.routes = append(c.routes,
		route{prefix: index + "config.json", answer: fmt.Sprintf(`{"dl": %q}`, files+"{crate}/{version}/{prefix}")},
		route{prefix: files, sources: []source{s}, locate: locate})
}

// crateURL fills in a registry's template from "CRATE/VERSION/PREFIX".
func crateURL(template, asked string) string {
	crate, rest, _ := strings.Cut(asked, "/")
	version, prefix, _ := strings.Cut(rest, "/")
	if !strings.Contains(template, "{") {
		template = strings.TrimSuffix(template, "/") + "/{crate}/{version}/download"
	}
	return strings.NewReplacer("{crate}", crate, "{version}", version, "{prefix}", prefix,
		"{lowerprefix}", strings.ToLower(prefix)).Replace(template)
}
