package policy

import (
	"crypto/ed25519"
	"slices"

	"lonca.dev/lonca/internal/oplog"
)

// maxMirrors bounds the pushes that one landing sets off.
const maxMirrors = 16

var mirrorRules = []rule{
	ruleFor(byPerson, (*judgement).addMirror, (*State).addMirror),
	ruleFor(byPerson, (*judgement).removeMirror, (*State).removeMirror),
	ruleFor(byPerson, (*judgement).overwriteMirror, onlyLogged),
	ruleFor(byPerson, unconditional[*oplog.Backup], onlyLogged),
	ruleFor(byPerson, (*judgement).rotateDaemonKey, (*State).rotateDaemonKey),
	ruleFor(byPerson|byRecovery, (*judgement).recoverDaemonKey, (*State).recoverDaemonKey),
}

// Mirror is a Git remote that the repository is copied to.
type Mirror struct {
	Name   string
	Branch string
	Remote oplog.Private
}

// Mirrors are in the order they were added.
type Mirrors []Mirror

// Named returns the mirror of that name.
func (ms Mirrors) Named(name string) (Mirror, bool) {
	i := slices.IndexFunc(ms, func(m Mirror) bool { return m.Name == name })
	if i < 0 {
		return Mirror{}, false
	}
	return ms[i], true
}

func (j *judgement) addMirror(op *oplog.AddMirror) {
	j.checkName("mirror", op.Name)
	if _, taken := j.Mirrors.Named(op.Name); taken {
		j.deny("duplicate_mirror", op.Name).sayf("there is already a mirror %s", op.Name).
			hintf("give this one another --name, or remove that one")
	}
	j.checkValidBranch(op.Branch)
	if op.Remote.IsZero() {
		j.deny("bad_remote", "").sayf("the mirror has no URL")
	}
	if len(j.Mirrors) >= maxMirrors {
		j.deny("too_many_mirrors", "").sayf("a repository has at most %d mirrors", maxMirrors).
			hintf("remove one with lonca mirror remove")
	}
}

func (s *State) addMirror(e *oplog.Entry, op *oplog.AddMirror) {
	s.Mirrors = append(s.Mirrors, Mirror{Name: op.Name, Branch: op.Branch, Remote: e.Private(op.Remote)})
}

func (j *judgement) removeMirror(op *oplog.RemoveMirror) { j.checkMirror(op.Name) }

func (s *State) removeMirror(_ *oplog.Entry, op *oplog.RemoveMirror) {
	s.Mirrors = slices.DeleteFunc(s.Mirrors, func(m Mirror) bool { return m.Name == op.Name })
}

func (j *judgement) overwriteMirror(op *oplog.OverwriteMirror) { j.checkMirror(op.Name) }

func (j *judgement) checkMirror(name string) {
	if _, ok := j.Mirrors.Named(name); !ok {
		j.deny("unknown_mirror", "").sayf("there is no mirror %.80q", name).hintf("lonca mirror list names them")
	}
}

func (j *judgement) rotateDaemonKey(op *oplog.RotateDaemonKey) {
	j.checkNewDaemonKey(op.Key)
	if !ed25519.Verify(j.DaemonKey, op.Statement(j.Head), op.Handover) {
		j.deny("bad_handover", "").sayf("the daemon's old key has not signed the log over to the new one")
	}
}

func (s *State) rotateDaemonKey(_ *oplog.Entry, op *oplog.RotateDaemonKey) { s.DaemonKey = op.Key }

// recoverDaemonKey leaves Signed to the auditor, since the state knows nothing of blocks.
func (j *judgement) recoverDaemonKey(op *oplog.RecoverDaemonKey) { j.checkNewDaemonKey(op.Key) }

// recoverDaemonKey drops the mirrors and suspends the upstream, or trying a backup out would take them from a daemon
// that still runs. Dropping the upstream too would let changes land here that are the forge's to merge.
// It freezes the repository, since the copy knows nothing of what was revoked or rejected after it was taken.
func (s *State) recoverDaemonKey(e *oplog.Entry, op *oplog.RecoverDaemonKey) {
	s.DaemonKey = op.Key
	s.Restored = true
	s.Mirrors = nil
	s.Trunk().Upstream.Suspended = s.Trunk().Upstream.IsSet()
	if e.Format >= 2 && !s.Incidents.Frozen {
		s.freeze(e, &oplog.Freeze{})
	}
}

func (j *judgement) checkNewDaemonKey(key ed25519.PublicKey) {
	if len(key) != ed25519.PublicKeySize || key.Equal(j.DaemonKey) {
		j.deny("bad_daemon_key", "").sayf("the daemon's next key must be a new Ed25519 key")
	}
}
