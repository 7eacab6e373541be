package setup

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"lonca.dev/lonca/internal/base/text"
	"lonca.dev/lonca/internal/client"
	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/internal/wire"
	"lonca.dev/lonca/policy/settings"
)

// warnOfIdleLimits tells whoever starts a session of the limits that have no effect, since the policy's are lower.
func warnOfIdleLimits(ctx context.Context, c *client.Client, asked oplog.Capability) error {
	if c.Progress == nil || asked.MaxFiles == 0 && asked.MaxLines == 0 && asked.MaxBytes == 0 {
		return nil
	}
	files, err := client.Call(ctx, c, wire.GetPolicy, wire.None{})
	if err != nil {
		return err
	}
	set, err := settings.Parse(files.Settings)
	if err != nil {
		return err
	}
	var raised []string
	check := func(noun string, limit, allowed int64) {
		if limit > allowed {
			c.Progress(fmt.Sprintf("--max-%ss %d has no effect: the policy allows %s in one change",
				noun, limit, text.Count(int(allowed), noun)))
			raised = append(raised, fmt.Sprintf("sessions.max_%ss=%d", noun, limit))
		}
	}
	check("file", int64(asked.MaxFiles), int64(set.Sessions.MaxFiles))
	check("line", int64(asked.MaxLines), int64(set.Sessions.MaxLines))
	check("byte", asked.MaxBytes, set.Sessions.MaxBytes)
	if len(raised) > 0 {
		c.Progress(fmt.Sprintf("a person raises that, for every session, with lonca policy set --repo %s %s",
			c.Repo, strings.Join(raised, " ")))
	}
	return nil
}

// warnOfIdleRights tells a parent of the operations that it names for a sub-session, and does not have itself.
func warnOfIdleRights(c *client.Client, asked, parent oplog.Capability) {
	idle := slices.DeleteFunc(slices.Clone(parent.Without),
		func(right oplog.Right) bool { return slices.Contains(asked.Without, right) })
	if c.Progress != nil && len(asked.Without) > 0 && len(idle) > 0 {
		c.Progress(fmt.Sprintf("--operations has no effect for %s, which you may not do yourself; "+
			"a person can start a session that may", text.List(idle)))
	}
}
