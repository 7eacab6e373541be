package agent

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"strings"

	"lonca.dev/lonca/internal/base/fault"
	"lonca.dev/lonca/internal/wire"
)

// push runs git push, and returns the remote helper's answer.
func (w worktree) push(ctx context.Context, args ...string) (string, error) {
	cmd := w.With(wire.FramesVariable+"=1").Command(ctx, append([]string{"push", "--porcelain"}, args...)...)
	stderr, err := cmd.StderrPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return "", fault.Failf("git push: %w", err)
	}
	said := w.listen(stderr)
	switch err := cmd.Wait(); {
	case err == nil:
		return said.pushed.Message, nil
	case said.failure != nil:
		return "", said.failure
	default:
		return "", fault.Failf("git push: %s (%w)", strings.TrimSpace(said.others), err)
	}
}

// pushOutput is what a push printed.
type pushOutput struct {
	// pushed or failure is the helper's answer.
	pushed  wire.Pushed
	failure *fault.Error
	// others is what Git and its hooks said.
	others string
}

// listen reads what a push prints, and passes the progress on.
func (w worktree) listen(stderr io.Reader) (said pushOutput) {
	lines := bufio.NewReader(stderr)
	for {
		line, err := lines.ReadBytes('\n')
		var frame wire.Frame
		_ = json.Unmarshal(line, &frame) // what is no frame leaves it empty
		switch {
		case frame.Error != nil:
			said.failure = frame.Error
		case frame.Result != nil:
			_ = json.Unmarshal(frame.Result, &said.pushed) // a hook's own JSON is no answer
		case frame.Event == nil:
			said.others += string(line)
		case w.progress != nil:
			w.progress(frame.Event.Progress)
		}
		if err != nil {
			return said
		}
	}
}
