package toolchain

import (
	"slices"
	"strings"
)

// Project is how a repository is usually built and tested.
type Project struct {
	Name        string
	Build, Test string
	// Fetch is the command with which a person puts its dependencies where a sandbox finds them.
	Fetch string
	// Download, if set, is a shell command that does the same without running
	// the project's or its dependencies' install scripts.
	Download string
	// Into is the directory of the tree that Download fills, unless it fills a cache of the user's.
	Into string
}

// Files is the tree of a repository.
type Files interface {
	// Read returns a file's content, and false if there is no such file.
	Read(name string) (string, bool)
	// List returns the names in a directory, in order. The root is ".".
	List(dir string) []string
}

// tree is a repository whose checks will have the dependency directories in linked.
type tree struct {
	Files
	linked []string
}

func (t tree) has(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		_, ok := t.Read(name)
		return ok
	})
}

// text returns a file without its byte-order mark, or "".
func (t tree) text(name string) string {
	content, _ := t.Read(name)
	return strings.TrimPrefix(content, "\ufeff")
}

// Linked returns the directories of the tree that links, as in verification.links, fill.
func Linked(links []string) []string {
	linked := make([]string, len(links))
	for i, link := range links {
		linked[i], _, _ = strings.Cut(link, "=")
	}
	return linked
}

// Recognise returns the project that files make up, or the zero Project. Of
// several kinds it prefers one with tests. Linked are the dependency
// directories that checks will have.
func Recognise(files Files, linked []string) Project {
	var found Project
	for _, recognise := range []func(tree) Project{goProject, cargo, maven, gradle, python, npm, makeProject} {
		if p := recognise(tree{files, linked}); p.Test != "" {
			return p
		} else if found.Name == "" {
			found = p
		}
	}
	return found
}

func goProject(t tree) Project {
	packages := "./..."
	if t.has("go.work") {
		packages = "$(go list -m -f '{{.Path}}/...')"
	} else if !t.has("go.mod") {
		return Project{}
	}
	p := Project{Name: "Go", Build: "go build " + packages, Test: "go test " + packages, Fetch: "go mod download"}
	if t.has("go.sum", "go.work") && !t.has("vendor/modules.txt") {
		p.Download = p.Fetch
	}
	return p
}

func cargo(t tree) Project {
	if !t.has("Cargo.toml") {
		return Project{}
	}
	return Project{
		Name:     "Cargo",
		Build:    "cargo build --workspace",
		Test:     "cargo test --workspace",
		Fetch:    "cargo fetch",
		Download: "cargo fetch",
	}
}

// Maven and Gradle find their dependencies by running the build, so neither has a Download.
func maven(t tree) Project {
	if !t.has("pom.xml") {
		return Project{}
	}
	return Project{Name: "Maven", Build: "mvn -B -o -q compile", Test: "mvn -B -o -q test", Fetch: "mvn test"}
}

func gradle(t tree) Project {
	if !t.has("build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts") {
		return Project{}
	}
	return Project{
		Name:  "Gradle",
		Build: "gradle --offline --no-daemon assemble",
		Test:  "gradle --offline --no-daemon test",
		Fetch: "gradle test",
	}
}

func makeProject(t tree) Project {
	names := []string{"GNUmakefile", "makefile", "Makefile"}
	i := slices.IndexFunc(names, func(name string) bool { return t.has(name) })
	if i < 0 {
		return Project{}
	}
	p := Project{Name: "Make", Build: "make"}
	for line := range strings.Lines(t.text(names[i])) {
		targets, rest, ok := strings.Cut(line, ":")
		if !ok || strings.ContainsAny(targets, "\t#=") || strings.HasPrefix(strings.TrimLeft(rest, ":"), "=") {
			continue
		}
		for target := range strings.FieldsSeq(targets) {
			if target == "test" || target == "check" && p.Test == "" {
				p.Test = "make " + target
			}
		}
	}
	return p
}
