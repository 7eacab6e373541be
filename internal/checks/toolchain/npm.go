package toolchain

import (
	"encoding/json"
	"slices"
	"strings"

	"lonca.dev/lonca/internal/base/text"
)

type packageJSON struct {
	Scripts                       struct{ Build, Test string }
	PackageManager                string
	Dependencies, DevDependencies map[string]string
}

// npm is any project with a package.json. Its scripts are run with npm whichever
// tool installs its packages, since the others go to the network to pick their version.
func npm(t tree) Project {
	if !t.has("package.json") {
		return Project{}
	}
	var manifest packageJSON
	_ = json.Unmarshal([]byte(t.text("package.json")), &manifest) // a broken manifest has no scripts
	p := Project{Name: "npm"}
	if manifest.Scripts.Build != "" {
		p.Build = "npm run build"
	} else if manifest.DevDependencies["typescript"] != "" && t.has("tsconfig.json") {
		p.Build = "node_modules/.bin/tsc --noEmit"
	}
	if manifest.Scripts.Test != "" && !strings.Contains(manifest.Scripts.Test, "no test specified") {
		p.Test = "npm test"
	}
	var download string
	p.Fetch, download = installCommands(t, manifest)
	if len(manifest.Dependencies)+len(manifest.DevDependencies) > 0 && !slices.Contains(t.linked, "node_modules") {
		p.Download = download
		p.Into = "node_modules"
	}
	return p
}

// installCommands returns the usual command, and one that needs only npm and runs no script.
func installCommands(t tree, manifest packageJSON) (usual, download string) {
	const quietly = " --ignore-scripts --no-audit --no-fund --loglevel=error"
	switch {
	case t.has("pnpm-lock.yaml"):
		pnpm, _, _ := strings.Cut(manifest.PackageManager, "+")
		if !strings.HasPrefix(pnpm, "pnpm@") {
			pnpm = "pnpm@10"
		}
		// The project's scripts may call pnpm, so a copy stays with its packages.
		return "pnpm install", "npm install --prefix node_modules/.pnpm-tool" + quietly + " " + text.Quote(pnpm) +
			" && node_modules/.pnpm-tool/node_modules/.bin/pnpm install --frozen-lockfile --ignore-scripts " +
			"--ignore-pnpmfile --reporter=silent" +
			" && ln -sf ../.pnpm-tool/node_modules/.bin/pnpm node_modules/.bin/pnpm"
	case t.has("package-lock.json", "npm-shrinkwrap.json"):
		return "npm ci", "npm ci" + quietly
	case t.has("yarn.lock"): // npm keeps to the versions in it
		return "yarn install", "npm install --legacy-peer-deps" + quietly
	default:
		return "npm install", "npm install" + quietly
	}
}
