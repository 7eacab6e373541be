package registry

import (
	"cmp"
	"encoding/base64"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"
)

// Lockfiles name these, and mean whichever registry is the person's.
const (
	npmjs   = "https://registry.npmjs.org/"
	yarnpkg = "https://registry.yarnpkg.com/"
)

// npmrc is the settings of npm and pnpm, and those of Yarn in their terms.
type npmrc map[string]string

func (c *Config) loadNPM(home string) {
	rc := readNPMRC(home)
	main := rc.source(home, cmp.Or(rc["registry"], npmjs))
	prefixes := []string{main.url, npmjs, yarnpkg}
	for _, prefix := range prefixes {
		c.lead(prefix, main)
	}
	for _, key := range slices.Sorted(maps.Keys(rc)) {
		if scope, ok := strings.CutSuffix(key, ":registry"); ok {
			s := rc.source(home, rc[key])
			c.allow(s)
			// So no client in a sandbox has to be told of scopes.
			for _, prefix := range prefixes {
				for _, slash := range []string{"/", "%2f", "%2F"} {
					c.lead(prefix+scope+slash, source{s.url + scope + slash, s.authorization})
				}
			}
		} else if place, ok := strings.CutSuffix(key, ":_authToken"); ok {
			// A project's own .npmrc may name it. A token for more than a registry that is set opens no more.
			s := rc.source(home, "https:"+place)
			within := func(value string) bool { return strings.HasPrefix(value+"/", s.url) }
			if !slices.ContainsFunc(slices.Collect(maps.Values(rc)), within) {
				c.allow(s)
			}
		}
	}
	if u, err := url.Parse(main.url); err == nil && main.url != npmjs {
		c.env = append(c.env, "npm_config_registry="+main.url, "pnpm_config_registry="+main.url,
			"YARN_NPM_REGISTRY_SERVER="+main.url, "YARN_UNSAFE_HTTP_WHITELIST="+u.Hostname())
	}
	const omit = "omit-lockfile-registry-resolved" // it shapes the lockfiles that an agent writes
	if rc[omit] == "true" {
		c.env = append(c.env, "npm_config_"+strings.ReplaceAll(omit, "-", "_")+"=true")
	}
	c.authorities = append(c.authorities, rc["cafile"])
}

func readNPMRC(home string) npmrc {
	variables := npmrc{}
	for _, variable := range os.Environ() {
		name, value, _ := strings.Cut(variable, "=")
		if key, ok := strings.CutPrefix(strings.ToLower(name), "npm_config_"); ok && value != "" {
			variables[strings.Replace(key, "_authtoken", "_authToken", 1)] = value
		}
	}
	rc := npmrc{}
	rc.readYarn(home)
	for _, file := range []string{
		"/usr/etc/npmrc", "/usr/local/etc/npmrc", "/opt/homebrew/etc/npmrc", variables["globalconfig"],
		filepath.Join(configHome(home), "pnpm", "rc"), cmp.Or(variables["userconfig"], filepath.Join(home, ".npmrc")),
	} {
		readINI(rc, file)
	}
	reference := regexp.MustCompile(`\$\{\w+\}`)
	for key, value := range rc {
		rc[key] = reference.ReplaceAllStringFunc(value, os.ExpandEnv)
	}
	maps.Copy(rc, variables)
	return rc
}

func (rc npmrc) readYarn(home string) {
	if m := regexp.MustCompile(`(?m)^registry\s+"?([^"\s]+)`).FindStringSubmatch(read(home, ".yarnrc")); m != nil {
		rc["registry"] = m[1]
	}
	type server struct {
		URL   string `yaml:"npmRegistryServer"`
		Token string `yaml:"npmAuthToken"`
	}
	var berry struct {
		Main   server            `yaml:",inline"`
		Scopes map[string]server `yaml:"npmScopes"`
	}
	_ = yaml.Unmarshal([]byte(read(home, ".yarnrc.yml")), &berry) // a broken file sets nothing
	add := func(key string, s server) {
		if s.URL != "" {
			rc[key] = s.URL
		}
		if _, place, _ := strings.Cut(cmp.Or(s.URL, npmjs), ":"); s.Token != "" {
			rc[strings.TrimSuffix(place, "/")+"/:_authToken"] = s.Token
		}
	}
	berry.Main.URL = cmp.Or(os.Getenv("YARN_NPM_REGISTRY_SERVER"), os.Getenv("YARN_REGISTRY"), berry.Main.URL)
	add("registry", berry.Main)
	for scope, s := range berry.Scopes {
		add("@"+scope+":registry", s)
	}
}

// source returns the registry at address, with the credentials of the longest path above it that has any.
func (rc npmrc) source(home, address string) source {
	s := sourceAt(home, address)
	_, place, _ := strings.Cut(s.url, ":")
	for ; len(place) > len("//"); place = place[:len(place)-1] {
		if !strings.HasSuffix(place, "/") {
			continue
		}
		get := func(key string) string { return cmp.Or(rc[place+":"+key], rc[place[:len(place)-1]+":"+key]) }
		switch password, _ := base64.StdEncoding.DecodeString(get("_password")); {
		case get("_authToken") != "":
			return source{s.url, "Bearer " + get("_authToken")}
		case get("_auth") != "":
			return source{s.url, "Basic " + get("_auth")}
		case get("username") != "":
			return source{s.url, basic(get("username"), string(password))}
		}
	}
	return s
}
