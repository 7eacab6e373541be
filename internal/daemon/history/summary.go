package history

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"lonca.dev/lonca/internal/base/text"
	"lonca.dev/lonca/internal/oplog"
)

// reader returns a private payload of an entry, or "" if whoever is asking may not see it.
type reader = func(oplog.Digest) string

// Summary says in a line what the operation asked for.
func (r Record) Summary(read reader) string {
	const maxSummary = 400
	for _, summarise := range []func(reader) string{
		r.changeSummary, r.toolSummary, r.leaseSummary, r.sessionSummary, r.repoSummary,
		r.upstreamSummary, r.testSummary,
	} {
		if summary := summarise(read); summary != "" {
			return text.Line(fmt.Sprintf("%.*s", maxSummary, summary))
		}
	}
	return text.Line(fmt.Sprintf("%.*s", maxSummary, plainSummary(r.Op)))
}

func (r Record) changeSummary(read reader) string {
	names := make([]string, len(r.Pushes))
	for i, p := range r.Pushes {
		names[i] = fmt.Sprintf("%s (%s)", p.ID, p.Author)
	}
	changes := cmp.Or(text.List(names), "no known change")
	switch op := r.Op.(type) {
	case *oplog.Propose:
		touched := text.ListAnd(op.Facts.FirstNeeds(text.MostListed))
		if touched == "" {
			touched = cmp.Or(text.List(op.Facts.Paths()), "nothing")
		}
		return fmt.Sprintf("push %s: %s (%s)%s%s%s", r.Pushes[0].ID, touched, text.Count(op.Facts.Lines(), "line"),
			after(" to ", op.Topic)+after(" for ", op.Target),
			after(", on ", string(op.Parent.ID)), after(", replacing ",
				text.List(op.Replaces)))
	case *oplog.CreateTopic:
		return "create the topic " + op.Topic
	case *oplog.DeleteTopic:
		return "delete the topic " + op.Topic + after(", and withdraw ", string(op.Change))
	case *oplog.FetchTopic:
		return "fetch " + changes + ", which taints"
	case *oplog.Approve:
		return "approve " + changes
	case *oplog.Reject:
		return "reject " + changes + after(": ", read(op.Reason))
	case *oplog.Withdraw:
		return "withdraw " + changes
	case *oplog.Review:
		return "decide " + changes + " again"
	case *oplog.Check:
		runs := make([]string, len(op.Runs))
		for i, run := range op.Runs {
			runs[i] = describeRun(run)
		}
		if len(op.Changes) == 0 {
			changes = "trunk"
		}
		return text.List(runs) + " for " + changes + after(", on ", op.Executor)
	case *oplog.PutFirst:
		return "put " + changes + " first"
	case *oplog.Land:
		if len(op.Changes) == 1 {
			return fmt.Sprintf("land %s%s as %s", changes, after(" on ", op.Target), op.Changes[0].Commit.Short())
		}
		return "land " + changes + after(" on ", op.Target)
	case *oplog.Fail:
		return fmt.Sprintf("%s %s%s", changes, op.Status(), after(" in ", text.List(op.Symbols)))
	}
	return ""
}

func (r Record) repoSummary(read reader) string {
	switch op := r.Op.(type) {
	case *oplog.Genesis:
		return fmt.Sprintf("create %s, with trunk %s", op.Name, op.Branch)
	case *oplog.SetPolicy:
		return "change the policy"
	case *oplog.Login:
		return "log in"
	case *oplog.Expire:
		return "end what has run out"
	case *oplog.Enrol:
		return "enrol " + op.Name
	case *oplog.RotateKey:
		return "replace their own key"
	case *oplog.RevokePerson:
		return "remove " + op.Name
	case *oplog.Ban:
		return fmt.Sprintf("keep the content of %s from coming back", op.ID)
	case *oplog.Contest:
		return "contest being revoked"
	case *oplog.DropAmendment:
		return fmt.Sprintf("reject %s, which waited for signatures", op.ID)
	case *oplog.SetRecovery:
		return "set the recovery key"
	case *oplog.RotateDaemonKey:
		return "replace the daemon's key"
	case *oplog.RecoverDaemonKey:
		return "replace the daemon's lost key"
	case *oplog.Freeze:
		return "freeze" + after(": ", read(op.Reason))
	case *oplog.Stray:
		return fmt.Sprintf("put back %s, which was moved behind the daemon's back", op.Ref)
	case *oplog.AddMirror:
		return fmt.Sprintf("add the mirror %s, where trunk is %s", op.Name, op.Branch)
	case *oplog.RemoveMirror:
		return "remove the mirror " + op.Name
	case *oplog.OverwriteMirror:
		return "overwrite the mirror " + op.Name
	case *oplog.AddBranch:
		return fmt.Sprintf("gate the branch %s, from %s", op.Name, op.From.Short())
	case *oplog.CloseBranch:
		return "close the branch " + op.Name
	case *oplog.Tag:
		return fmt.Sprintf("tag %s as %s", op.Commit.Short(), strings.TrimPrefix(op.Ref, oplog.TagPrefix))
	}
	return ""
}

func (r Record) testSummary(read reader) string {
	switch op := r.Op.(type) {
	case *oplog.Flake:
		return cmp.Or(read(op.Name), string(op.Test), op.Check) + " failed and also passed on one tree"
	case *oplog.Quarantine:
		return fmt.Sprintf("quarantine the test %s for %s",
			cmp.Or(read(op.Name), string(op.Test)), text.Duration(op.TTL.Duration()))
	case *oplog.ReleaseTest:
		return fmt.Sprintf("end the quarantine of the test %s", cmp.Or(read(op.Name), string(op.Test)))
	case *oplog.SetExecutor:
		return fmt.Sprintf("run checks on the executor %s, in %s", op.Name, text.Count(op.Lanes, "lane"))
	case *oplog.RemoveExecutor:
		return "run checks on the daemon's machine"
	}
	return ""
}

// plainSummary is an operation's kind and its fields, less the digests, which mean nothing to a reader.
func plainSummary(op oplog.Op) string {
	words := []string{string(op.Kind())}
	encoded, _ := json.Marshal(op) // it was read from JSON
	dec := json.NewDecoder(bytes.NewReader(encoded))
	_, _ = dec.Token()
	for dec.More() {
		name, _ := dec.Token()
		var value json.RawMessage
		if dec.Decode(&value) != nil {
			break
		}
		if json.Unmarshal(value, new(oplog.Digest)) != nil {
			words = append(words, fmt.Sprintf("%s=%s", name, strings.ReplaceAll(string(value), `"`, "")))
		}
	}
	return strings.Join(words, " ")
}

// describeRun says how a check ended, as in "test passed in 1.2s".
func describeRun(run oplog.Run) string {
	outcome := "passed"
	switch {
	case run.TimedOut:
		outcome = "timed out"
	case !run.Passed():
		outcome = "failed"
	case run.Quarantined:
		outcome = "passed but for tests in quarantine"
	}
	if run.Partial {
		outcome = "(in part) " + outcome
	}
	return fmt.Sprintf("%s %s in %.1fs", run.Name, outcome, (time.Duration(run.Millis) * time.Millisecond).Seconds())
}

// after returns s behind prefix, or nothing if s is empty.
func after(prefix, s string) string {
	if s == "" {
		return ""
	}
	return prefix + s
}
