//go:build live

package integration

import (
	"encoding/json"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// TestLiveMCPInspector lists and calls every tool with a client that shares no code with the server.
func TestLiveMCPInspector(t *testing.T) {
	const inspector = "@modelcontextprotocol/inspector-cli@1.0.5"
	if _, err := exec.LookPath("npm"); err != nil {
		t.Skip("the live tests need npm")
	}
	dir := t.TempDir()
	if out, err := exec.Command("npm", "install", "--prefix", dir, "--ignore-scripts",
		"--no-audit", "--no-fund", inspector).CombinedOutput(); err != nil {
		t.Fatalf("npm install: %v\n%s", err, out)
	}
	// Each call starts a server of its own, so heartbeats come and go.
	w := newMCPWorld(t, "leases.heartbeat_timeout=1h")
	inspect := func(agent string, args ...string) []byte {
		server := []string{"node", "index.js", filepath.Join(bin, "lonca"), "mcp", "--workspace", w.path(agent)}
		cmd := w.command("", append(server, args...)...)
		// It finds its own package.json from the current directory.
		cmd.Dir = filepath.Join(dir, "node_modules", "@modelcontextprotocol", "inspector-cli", "build")
		var stderr strings.Builder
		cmd.Stderr = &stderr
		out, err := cmd.Output()
		if err != nil {
			t.Fatalf("%s: %v\n%s%s", args, err, out, &stderr)
		}
		return out
	}
	var list mcp.ListToolsResult
	w.check(json.Unmarshal(inspect("ada", "--method", "tools/list"), &list))
	checkToolList(w, &list)

	called := make(map[string]bool)
	useEveryTool(w, func(agent, tool, arguments string) *mcp.CallToolResult {
		var values map[string]json.RawMessage
		w.check(json.Unmarshal([]byte(arguments), &values))
		args := []string{"--method", "tools/call", "--tool-name", tool}
		for name, value := range values {
			args = append(args, "--tool-arg", name+"="+string(value))
		}
		var result mcp.CallToolResult
		w.check(json.Unmarshal(inspect(agent, args...), &result))
		called[tool] = true
		return &result
	})
	if len(called) != len(list.Tools) {
		t.Errorf("only %v were called", called)
	}
}
