package gate

import (
	"fmt"
	"strings"

	"lonca.dev/lonca/internal/base/fault"
	"lonca.dev/lonca/internal/base/text"
	"lonca.dev/lonca/internal/engine/proposal"
	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/policy"
)

// checkNoneLost refuses a push that builds on landings which the copy that the repository was restored from lacked.
func (g *Gate) checkNoneLost(p Push, h proposal.History) error {
	var restored, suspended bool
	g.Ledger.Peek(func(s *policy.State) {
		restored = s.Restored
		suspended = s.Trunk().Upstream.Suspended
	})
	if !restored {
		return nil
	}
	var lost []proposal.Pushed
	for _, c := range h.Commits {
		if c.Committer.Email != oplog.DaemonEmail {
			continue
		}
		if landed, err := g.isLanded(c.ID); err != nil {
			return err
		} else if !landed {
			lost = append(lost, c)
		}
	}
	if len(lost) == 0 {
		return nil
	}
	refusal := fault.Refusef("%s has been restored from a copy that lacks what this push builds on:%s",
		g.Name, listCommits(lost)).WithCode("lost_in_restore")
	switch {
	case suspended:
		return refusal.Hintf("the upstream has those: a person runs lonca upstream set again, and then you push again")
	case p.Caller.Person != "":
		return refusal.Hintf("to land those again with your own commits, run\n"+
			"git fetch origin %s && git rebase --force-rebase FETCH_HEAD, and push again", text.Quote(p.trunk))
	}
	return refusal.Hintf("only a person can land those again, from a checkout that has them;\n"+
		"to go on without them, keep them with git branch lost-%s %[1]s, and then\n%s",
		lost[0].ID.Short(), hintMovingOnto(p.trunk, lost[0].ID))
}

// listCommits returns a line, after a line break, for each of the first few.
func listCommits(commits []proposal.Pushed) string {
	const most = 10
	var lines strings.Builder
	for _, c := range commits[:min(len(commits), most)] {
		fmt.Fprintf(&lines, "\n- %s %.80s", c.ID.Short(), text.Line(c.Subject()))
	}
	if len(commits) > most {
		fmt.Fprintf(&lines, "\n- and %d more", len(commits)-most)
	}
	return lines.String()
}
