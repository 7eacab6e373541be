package toolchain

import (
	"encoding/json"
	"path"
	"slices"
	"strings"

	"lonca.dev/lonca/internal/checks/report"
)

type packageJSON struct {
	Scripts         struct{ Build, Test string }
	PackageManager  string
	DevDependencies map[string]string
	Workspaces      any
}

func readPackage(t tree, dir string) (manifest packageJSON) {
	_ = json.Unmarshal([]byte(t.text(path.Join(dir, "package.json"))), &manifest) // a broken one has no scripts
	if strings.Contains(manifest.Scripts.Test, "no test specified") {
		manifest.Scripts.Test = ""
	}
	return manifest
}

// packageManager is one for Node: its commands to install, and to run a script in each package that has it.
type packageManager struct{ name, install, everywhere string }

func managerOf(t tree, manifest packageJSON) packageManager {
	npm := packageManager{"npm", "npm install", "npm run --workspaces --if-present "}
	named := func(start string) bool { return strings.HasPrefix(manifest.PackageManager, start) }
	switch {
	case slices.Contains(t.linked, path.Join(t.dir, "node_modules")):
		npm.install = ""
	case named("pnpm@") || !named("npm@") && !named("yarn@") && t.has("pnpm-lock.yaml", "pnpm-workspace.yaml"):
		return packageManager{"pnpm", "pnpm install", "pnpm --recursive --if-present run "}
	case !named("npm@") && strings.Contains(t.text("yarn.lock"), "\n__metadata:"):
		return packageManager{"yarn", "yarn install", "yarn workspaces foreach --all --topological-dev run "}
	case named("yarn@") || !named("npm@") && t.has("yarn.lock") && !t.has("package-lock.json"):
		return packageManager{"yarn", "yarn install", npm.everywhere}
	case t.has("package-lock.json", "npm-shrinkwrap.json"):
		npm.install = "npm ci"
	}
	return npm
}

func hasWorkspaces(t tree) bool {
	return readPackage(t, ".").Workspaces != nil || t.has("pnpm-workspace.yaml")
}

func nodeApart(outer, inner tree) bool {
	return !hasWorkspaces(outer) || inner.has("package-lock.json", "pnpm-lock.yaml", "yarn.lock")
}

func node(t tree) Suite {
	if !t.has("package.json") {
		return Suite{}
	}
	manifest := readPackage(t, ".")
	manager := managerOf(t, manifest)
	s := Suite{Kind: manager.name, Sources: []string{"**/*.{js,mjs,cjs,jsx,ts,mts,cts,tsx,vue,svelte}"}}
	if manager.install != "" {
		s.Setup = []string{manager.install, manager.install + " --ignore-scripts"}
	}
	if hasWorkspaces(t) {
		const depth = 3
		t.walk(".", depth, func(dir string, _ []string) {
			scripts := readPackage(t, dir).Scripts
			if scripts.Build != "" {
				s.Build = manager.everywhere + "build"
			}
			if scripts.Test != "" {
				s.Test = manager.everywhere + "test"
			}
		})
	}
	if manifest.Scripts.Build != "" {
		s.Build = manager.name + " run build"
	} else if s.Build == "" && manifest.DevDependencies["typescript"] != "" && t.has("tsconfig.json") {
		s.Build = "node_modules/.bin/tsc --noEmit"
	}
	if manifest.Scripts.Test != "" {
		s.Test = manager.name + " test"
		// Only after run does every manager pass flags on to the script.
		if run := manager.name + " run test"; report.Enable(run, manifest.Scripts.Test) != run {
			s.Test = report.Enable(run, manifest.Scripts.Test)
		}
	}
	return s
}
