package gate

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"lonca.dev/lonca/internal/base/fault"
	"lonca.dev/lonca/internal/base/text"
	"lonca.dev/lonca/internal/checks"
	"lonca.dev/lonca/internal/checks/report"
	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/internal/wire"
)

// heldUp tells its author that a change waits for trunk to be mended.
func heldUp(c wire.Change) error {
	message := fmt.Sprintf("change %s has NOT landed, and stays queued: %s fails this too: %s\n%s",
		c.ID, cmp.Or(c.Target, "trunk"), text.Line(text.List(c.TrunkFails)), whatFailed(c))
	return fault.Failf("%s", strings.TrimSpace(message)).WithCode("trunk_fails").
		Hintf("it lands by itself once %s passes again, and a change that mends %[1]s can land;\n"+
			"push this commit again to have %[1]s tried again now;\n"+
			"if the test is flaky, a person can run lonca test quarantine", cmp.Or(c.Target, "trunk"))
}

// whatFailed returns the tests that a change failed, with the gist of what the first few said, or else its output.
func whatFailed(c wire.Change) string {
	const named, quoted = 10, 3
	var names, said []string
	for i, t := range c.FailedTests {
		if i == named {
			names = append(names, fmt.Sprintf("and %d more", len(c.FailedTests)-named))
			break
		}
		names = append(names, "failed: "+text.Line(t.Name))
		if gist := report.Gist(t.Output); len(said) < quoted && gist != "" && !slices.Contains(said, gist) {
			said = append(said, gist)
		}
	}
	return strings.Join(append(names, checks.Excerpt(cmp.Or(strings.Join(said, "\n"), c.Detail))), "\n")
}

// byHand returns the command that fails in a workspace as the change's check did.
func byHand(c wire.Change) string {
	if c.Build == "" {
		return report.ByHand(c.Tested.Command)
	}
	return report.ByHand(c.Build + " && " + c.Tested.Command)
}

// Outcome says where a change stands, for its author: as a message if it has
// landed or still may, and otherwise as an error.
func Outcome(c wire.Change) (string, error) {
	refuse := func(format string, args ...any) *fault.Error {
		return fault.Refusef("change %s %s", c.ID, fmt.Sprintf(format, args...)).WithCode(string(c.Status))
	}
	pull := text.Pull(c.Branch)
	switch c.Status {
	case oplog.Landed:
		tested := "no checks are configured for it"
		if c.Tested != nil {
			tested = "its checks passed"
		}
		if c.Tested != nil && c.Tested.Quarantined {
			tested += ", but for " + text.Count(len(c.Tested.Failed), "test") + " in quarantine"
		}
		if c.Remade {
			tested = "the forge merged its pull request"
		}
		return fmt.Sprintf("change %s landed%s as %s; %s", c.ID, strings.TrimSuffix(" on "+c.Target, " on "),
			c.Landed.Short(), tested), nil
	case oplog.Queued:
		if c.Request != nil {
			return wordRequest(c), nil
		}
		return fmt.Sprintf("change %s is queued and has not landed yet; follow it with lonca status", c.ID), nil
	case oplog.Waiting:
		return fmt.Sprintf("change %s has NOT landed: it is waiting for a person's approval%s\n"+
			"a person runs: lonca approve %s",
			c.ID, listNotes(c.Notes), c.ID), nil
	case oplog.Draft:
		return fmt.Sprintf("change %s has NOT landed: it is a draft, and lonca change %[1]s shows its checks",
			c.ID), nil
	case oplog.Stacked:
		return fmt.Sprintf("change %s has NOT landed: it lands by itself after change %s, which it builds on",
			c.ID, c.Parent), nil
	case oplog.Conflicted:
		return "", refuse("conflicts: %s", text.Line(c.Detail)).Hintf("%s", hintResolving(c.Branch))
	case oplog.Failed:
		if c.Tested == nil || c.Tested.Passed() {
			return "", refuse("failed: %s", c.Detail).Hintf("run %s, put right what is left, and push again", pull)
		}
		var ifFlaky string
		if len(c.FailedTests) > 0 {
			ifFlaky = ";\nif a test also fails by chance without your change, a person can run lonca test quarantine"
		}
		return "", refuse("failed %s once merged onto %s (exit %d):\n%s",
			c.Tested.Name, cmp.Or(c.Target, "trunk"), c.Tested.Exit, whatFailed(c)).
			Hintf("run %s and then: %s\nfix what fails, commit, and push again; "+
				"lonca change %s has the whole output%s", pull, text.Line(byHand(c)), c.ID, ifFlaky)
	case oplog.Rejected:
		return "", refuse("was rejected by %s%s", c.EndedBy, strings.TrimSuffix(": "+c.Detail, ": "))
	case oplog.Replaced:
		if c.Followed {
			return wordFollowed(c), nil
		}
		return "", refuse("was replaced by a later push of its session").Hintf("follow that one with lonca status")
	default:
		if c.ParentEnded != "" {
			return "", refuse("has ended with change %s, which it builds on and which is %s%s",
				c.Parent, c.ParentEnded, strings.TrimSuffix(": "+c.Detail, ": ")).
				Hintf("to go on without it, %s", hintMovingOnto(c.Branch, c.BuiltOn))
		}
		return "", refuse("was %s%s", c.Status, listNotes(c.Notes)).Hintf("see where you stand with lonca status")
	}
}

// hintResolving says how to get over a conflict with a gated branch.
func hintResolving(branch string) string {
	return fmt.Sprintf("run %s, resolve the conflict, commit, and push again", text.Pull(branch))
}

// trunkInConflict finds where a merge, to which any branch is trunk, says what that has done.
var trunkInConflict = regexp.MustCompile(`(^| )trunk( has | adds | re(moves|names) |, )`)

// wordConflict words what a merge has said for the branch that the log calls target.
func wordConflict(said, target string) string {
	return trunkInConflict.ReplaceAllStringFunc(said, func(words string) string {
		return strings.Replace(words, "trunk", cmp.Or(target, "trunk"), 1)
	})
}

func listNotes(notes []wire.Note) string {
	var list strings.Builder
	for _, n := range notes {
		list.WriteString("\n- " + n.Message)
	}
	return list.String()
}

// wordFollowed tells the author of a change that the daemon has proposed it again.
func wordFollowed(c wire.Change) string {
	said := fmt.Sprintf("change %s has followed the new version of change %s, and is now change %s",
		c.ID, c.Parent, cmp.Or(c.ReplacedBy, "of another ID"))
	if c.Topic != "" {
		said += "; before you add to it, run git pull --rebase origin " + text.Quote(c.Topic)
	}
	return said
}
