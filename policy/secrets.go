package policy

import (
	"fmt"

	"lonca.dev/lonca/internal/oplog"
)

// checkSecrets denies what the scan found, unless a person has allowed it.
func (j *judgement) checkSecrets(found []oplog.Secret) {
	for _, s := range found {
		if j.Policy.Settings.Secrets.Allows(s.Rule, s.Fingerprint) {
			continue
		}
		remedy := "leave it out and try again"
		if !s.Commit.IsZero() {
			remedy = "take it out of every commit that has it (git commit --amend, or git rebase -i): " +
				"a later commit that removes it is not enough"
		}
		j.deny("secret", s.Fingerprint).
			sayf("a secret (rule %s, fingerprint %s) is in %s", s.Rule, s.Fingerprint, placeOf(s)).
			hintf("%s\nif it is no secret, a person runs: lonca secrets allow FINGERPRINT", remedy)
	}
}

func placeOf(s oplog.Secret) string {
	switch {
	case s.Commit.IsZero() && s.Path == "":
		return fmt.Sprintf("line %d of the text", s.Line)
	case s.Commit.IsZero():
		return fmt.Sprintf("%s line %d", s.Path, s.Line)
	case s.Path == "" && s.Line == 0:
		return "a header of commit " + s.Commit.Short()
	case s.Path == "":
		return fmt.Sprintf("line %d of the message of commit %s", s.Line, s.Commit.Short())
	case s.Line == 0:
		return fmt.Sprintf("the name of %s, in commit %s", s.Path, s.Commit.Short())
	default:
		return fmt.Sprintf("%s line %d, in commit %s", s.Path, s.Line, s.Commit.Short())
	}
}

func (j *judgement) refuseSecret(op *oplog.RefuseSecret) {
	j.checkSecrets(op.Secrets)
	if !j.denied() {
		j.deny("policy_moved", "").sayf("the policy on secrets changed meanwhile").hintf("run the command again")
	}
}
