package registry

import (
	"encoding/xml"
	"os"
	"regexp"
	"slices"
	"strings"
)

const central = "https://repo.maven.apache.org/maven2/"

type mavenRepository struct {
	ID       string `xml:"id"`
	URL      string `xml:"url"`
	MirrorOf string `xml:"mirrorOf"`
}

type mavenSettings struct {
	Mirrors      []mavenRepository `xml:"mirrors>mirror"`
	Repositories []mavenRepository `xml:"profiles>profile>repositories>repository"`
	Servers      []struct {
		ID       string `xml:"id"`
		Username string `xml:"username"`
		Password string `xml:"password"`
	} `xml:"servers>server"`
}

// loadMaven serves Gradle too, whose own settings are programs.
func (c *Config) loadMaven(home string) {
	var settings mavenSettings
	_ = xml.Unmarshal([]byte(read(home, ".m2", "settings.xml")), &settings) // a broken file sets nothing
	var mirror, further []source
	for _, r := range slices.Concat(settings.Mirrors, settings.Repositories) {
		s := settings.source(home, r)
		c.allow(s)
		if r.MirrorOf == "" {
			further = append(further, s)
		} else if mirror == nil && mirrorsCentral(r.MirrorOf) {
			mirror = []source{s}
		}
	}
	if mirror == nil {
		mirror = []source{{url: central}}
	}
	c.lead(central, slices.Concat(further, mirror)...)
	c.lead("https://repo1.maven.org/maven2/", mirror...)
	for _, gradle := range []string{
		"https://plugins.gradle.org/m2/", "https://services.gradle.org/distributions/",
		"https://dl.google.com/dl/android/maven2/",
	} {
		c.allow(source{url: gradle})
	}
}

func mirrorsCentral(mirrorOf string) bool {
	names := strings.Split(strings.Join(strings.Fields(mirrorOf), ""), ",")
	covers := func(name string) bool { return name == "central" || name == "*" || name == "external:*" }
	return slices.ContainsFunc(names, covers) && !slices.Contains(names, "!central")
}

func (m mavenSettings) source(home string, r mavenRepository) source {
	reference := regexp.MustCompile(`\$\{env\.(\w+)\}`)
	expand := func(value string) string {
		return reference.ReplaceAllStringFunc(strings.TrimSpace(value), func(match string) string {
			return os.Getenv(reference.FindStringSubmatch(match)[1])
		})
	}
	s := sourceAt(home, expand(r.URL))
	for _, server := range m.Servers {
		if server.ID == r.ID && server.Username != "" {
			s.authorization = basic(expand(server.Username), expand(server.Password))
		}
	}
	return s
}
