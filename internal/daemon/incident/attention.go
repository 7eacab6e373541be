package incident

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"lonca.dev/lonca/internal/base/home"
	"lonca.dev/lonca/internal/base/text"
)

// need is something that only a person can deal with. It is an element of the command's input.
type need struct {
	// Kind and ID together name it, so that it is announced once.
	Kind string `json:"kind"`
	ID   string `json:"id,omitempty"`
	// Message holds no text of an agent's but a name. Details may.
	Message string   `json:"message"`
	Details []string `json:"details,omitempty"`
}

// announce runs the command in a directory of the daemon's, which is also its
// home, so that no file or variable that an agent can set configures it.
func announce(ctx context.Context, h home.Home, repo, command string, needs []need) error {
	const limit = 30 * time.Second
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	input, _ := json.Marshal(needs) // strings always encode
	dir := h.Path("attention")
	cmd := exec.CommandContext(ctx, "/bin/sh", "-c", command)
	cmd.Dir = dir
	cmd.Stdin = bytes.NewReader(append(input, '\n'))
	cmd.Stderr = os.Stderr
	cmd.WaitDelay = time.Second
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.Env = append(desktop(), "HOME="+dir, "PATH=/usr/local/bin:/usr/bin:/bin:/opt/homebrew/bin:"+home.BinDir(),
		"LONCA_HOME="+string(h), "LONCA_REPO="+repo, "LONCA_MESSAGE="+repo+": "+headline(needs))
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return cmd.Run()
}

func headline(needs []need) string {
	if len(needs) == 1 {
		return needs[0].Message
	}
	return fmt.Sprintf("%s, and %s", needs[0].Message, text.Count(len(needs)-1, "other matter"))
}

// desktop returns the daemon's variables by which a command reaches its user's screen.
func desktop() []string {
	return slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return !slices.Contains([]string{
			"DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "DBUS_SESSION_BUS_ADDRESS", "XDG_RUNTIME_DIR", "LANG",
		}, name)
	})
}
