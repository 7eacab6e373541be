package policy

import (
	"cmp"
	"crypto/ed25519"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"lonca.dev/lonca/internal/engine/critical"
	"lonca.dev/lonca/internal/git/object"
	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/policy/rules"
	"lonca.dev/lonca/policy/settings"
)

var repoRules = []rule{
	ruleFor(byPerson, (*judgement).genesis, (*State).genesis),
	ruleFor(byPerson, (*judgement).setPolicy, (*State).setPolicy).cosigned(),
	ruleFor(byPerson, (*judgement).login, (*State).login),
	ruleFor(byDaemon, (*judgement).expire, (*State).expire),
}

const reasonBadPolicy = "bad_policy"

// Policy is the policy in effect.
type Policy struct {
	Files oplog.PolicyFiles
	// Commit is the tip of the policy ref.
	Commit object.ID

	Settings *settings.Settings `json:"-"`
	rules    *rules.Set
	answers  *answerCache
	// Critical knows which files are critical.
	Critical *critical.Finder `json:"-"`
}

// Compile parses and validates a policy.
func Compile(files oplog.PolicyFiles) (*Policy, error) {
	p := &Policy{Files: files, answers: newAnswerCache()}
	var err error
	if p.Settings, err = settings.Parse(files.Settings); err != nil {
		return nil, err
	}
	p.Critical = critical.NewFinder(p.Settings.Paths.Critical, commandsOf(p.Settings.Verification))
	p.rules, err = rules.Parse(files.Rules)
	return p, err
}

// UnmarshalJSON implements json.Unmarshaler.
func (p *Policy) UnmarshalJSON(data []byte) error {
	type stored Policy
	var saved stored
	if err := json.Unmarshal(data, &saved); err != nil {
		return err
	}
	compiled, err := Compile(saved.Files)
	if err != nil {
		return err
	}
	*p = *compiled
	p.Commit = saved.Commit
	return nil
}

// ObjectsOf returns the Git objects that an allowed entry stands for, with the
// commit of the policy ref last. Most entries stand for none.
func ObjectsOf(e *oplog.Entry) []object.Object {
	if e.Decision.Verdict == oplog.Escalate {
		return nil
	}
	switch op := e.Op.(type) {
	case *oplog.Genesis:
		return policyObjects(e, op.Policy, nil)
	case *oplog.SetPolicy:
		return policyObjects(e, op.Policy, []object.ID{op.Replaces})
	default:
		return nil
	}
}

func policyObjects(e *oplog.Entry, files oplog.PolicyFiles, parents []object.ID) []object.Object {
	toml := object.New(object.TypeBlob, []byte(files.Settings))
	cedar := object.New(object.TypeBlob, []byte(files.Rules))
	tree := object.Tree{
		{Name: "lonca.toml", Node: object.Node{Mode: object.ModeFile, ID: toml.ID}},
		{Name: "policy.cedar", Node: object.Node{Mode: object.ModeFile, ID: cedar.ID}},
	}.Object()
	commit := object.Commit{
		Tree: tree.ID, Parents: parents, Author: oplog.Daemon(e.Time), Committer: oplog.Daemon(e.Time),
		Message: fmt.Appendf(nil, "Set policy\n\nLonca-Entry: %d\nLonca-Person: %s\n", e.Seq, e.By.Person),
	}
	return []object.Object{toml, cedar, tree, commit.Object()}
}

func (j *judgement) genesis(op *oplog.Genesis) {
	j.checkName("repository", op.Name)
	j.checkPersonName(j.entry.By.Person)
	j.checkNewKey(op.Key)
	j.checkValidBranch(op.Branch)
	if len(op.DaemonKey) != ed25519.PublicKeySize {
		j.deny("bad_daemon_key", "").sayf("the daemon's key is not an Ed25519 key")
	}
	j.checkPolicy(op.Policy)
}

func (s *State) genesis(e *oplog.Entry, op *oplog.Genesis) {
	s.Genesis = s.Head.Hash
	s.Name = op.Name
	s.Trunk().Name = op.Branch
	s.Import = op.Import
	s.Trunk().Tip = op.Import
	s.DaemonKey = op.DaemonKey
	s.People[e.By.Person] = founder(e, op)
	s.adopt(e, op.Policy)
}

func (j *judgement) setPolicy(op *oplog.SetPolicy) {
	if op.Replaces != j.Policy.Commit {
		j.deny("policy_moved", "").sayf("the policy changed while you were editing it").hintf("run the command again")
	}
	j.checkPolicy(op.Policy)
	if op.Invalid != "" && !j.denied() {
		j.deny("invalid_rules", "").sayf("%s", cmp.Or(string(j.payload(op.Detail)), "the rules do not fit the schema")).
			hintf("the policy in effect is unchanged; lonca policy schema prints what rules can use")
	}
}

func (s *State) setPolicy(e *oplog.Entry, op *oplog.SetPolicy) { s.adopt(e, op.Policy) }

func (j *judgement) checkPolicy(files oplog.PolicyFiles) {
	p, err := Compile(files)
	if err == nil && slices.Contains(j.entry.Decision.Reasons, reasonBadPolicy) {
		// This is a replay, by a release that knows a setting or a value which the daemon did not.
		err = errors.New("the release that decided on it could not read it")
	}
	if err != nil {
		j.deny(reasonBadPolicy, "").sayf("%v", err).
			hintf("the policy in effect is unchanged; see it with lonca policy show")
	} else if p.Settings.People.RequirePresence && !ProvesPresence(j.person.Credential) {
		j.deny("lockout", "").sayf("people.require_presence would lock you out, since your key signs without a touch").
			hintf("use a key that needs one (--security-key or --secure-enclave, " +
				"on lonca people rotate or lonca init),\nor add people.require_presence=false")
	}
}

func (s *State) adopt(e *oplog.Entry, files oplog.PolicyFiles) {
	s.Policy, _ = Compile(files) // Decide has compiled it
	objects := ObjectsOf(e)
	s.Policy.Commit = objects[len(objects)-1].ID
}

func (j *judgement) checkName(of, name string) {
	if err := oplog.CheckName(of, name); err != nil {
		j.deny("bad_name", of).sayf("%v", err)
	}
}
