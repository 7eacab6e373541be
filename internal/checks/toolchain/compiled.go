package toolchain

import (
	"regexp"
	"slices"
	"strings"
)

func goSuite(t tree) Suite {
	packages := "./..."
	if t.has("go.work") {
		packages = "$(go list -m -f '{{.Path}}/...')"
	} else if !t.has("go.mod") {
		return Suite{}
	}
	s := Suite{Kind: "Go", Build: "go build " + packages, Test: "go test " + packages, Sources: []string{"**/*.go"}}
	if !t.has("vendor/modules.txt") {
		s.Setup = []string{"go mod download", ""}
	}
	return s
}

func cargo(t tree) Suite {
	if !t.has("Cargo.toml") {
		return Suite{}
	}
	s := Suite{
		Kind: "Cargo", Build: "cargo build --workspace", Test: "cargo test --workspace", Sources: []string{"**/*.rs"},
	}
	if !strings.Contains(t.text(".cargo/config.toml"), "vendored-sources") {
		s.Setup = []string{"cargo fetch", ""}
	}
	return s
}

var jvmSources = []string{"**/*.{java,kt,scala,groovy}"}

// maven prefers the machine's own to the wrapper, which is code of the project's.
func maven(t tree) Suite {
	if !t.has("pom.xml") {
		return Suite{}
	}
	mvn := "mvn"
	if found, _ := Program(mvn, nil); found == "" && t.has("mvnw") {
		mvn = "./mvnw"
	}
	return Suite{
		Kind: "Maven", Setup: []string{mvn + " dependency:go-offline", ""},
		Build: mvn + " -B -o -q compile", Test: mvn + " -B -o -q test", Sources: jvmSources,
	}
}

// gradle prefers the wrapper, since a build works only with the versions that it was written for.
func gradle(t tree) Suite {
	if !t.has("build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts") {
		return Suite{}
	}
	program := "gradle"
	if t.has("gradlew") && t.has("gradle/wrapper/gradle-wrapper.jar") {
		program = "./gradlew"
	}
	return Suite{
		Kind: "Gradle", Setup: []string{program + " dependencies", ""}, Sources: jvmSources,
		Build: program + " --offline --no-daemon assemble", Test: program + " --offline --no-daemon test",
	}
}

var cSources = []string{"**/*.{c,h,cc,cpp,cxx,hh,hpp}"}

// cmake builds afresh each time, since a build directory remembers options that the tree has dropped.
func cmake(t tree) Suite {
	if !regexp.MustCompile(`(?im)^\s*project\s*\(`).MatchString(t.text("CMakeLists.txt")) {
		return Suite{}
	}
	if found, _ := Program("cmake", nil); found == "" && makeSuite(t).Test != "" {
		return Suite{}
	}
	const dir = `"$TMPDIR/build/$PWD"`
	s := Suite{
		Kind: "CMake", Sources: cSources,
		Build: "cmake -S . -B " + dir + " && cmake --build " + dir + " --parallel $(getconf _NPROCESSORS_ONLN)",
	}
	if regexp.MustCompile(`(?i)enable_testing\s*\(|include\s*\(\s*CTest`).MatchString(t.text("CMakeLists.txt")) {
		s.Test = "ctest --test-dir " + dir + " --output-on-failure --no-tests=error"
	}
	return s
}

func makeSuite(t tree) Suite {
	names := []string{"GNUmakefile", "makefile", "Makefile"}
	i := slices.IndexFunc(names, func(name string) bool { return t.has(name) })
	if i < 0 {
		return Suite{}
	}
	s := Suite{Kind: "Make", Build: "make", Sources: cSources}
	for line := range strings.Lines(t.text(names[i])) {
		targets, rest, ok := strings.Cut(line, ":")
		if !ok || strings.ContainsAny(targets, "\t#=") || strings.HasPrefix(strings.TrimLeft(rest, ":"), "=") {
			continue
		}
		for target := range strings.FieldsSeq(targets) {
			if target == "test" || target == "check" && s.Test == "" {
				s.Test = "make " + target
			}
		}
	}
	return s
}
