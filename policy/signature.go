package policy

import (
	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/internal/oplog/sshsig"
)

// ProvesPresence reports whether a signature by c means that its holder was there.
func ProvesPresence(c oplog.Credential) bool { return c.Vouched || sshsig.NeedsTouch(c.Key) }

// checkPerson holds an operation to the signature that came with it.
func (j *judgement) checkPerson(name string, proof *oplog.Proof, allowed actors) {
	if proof.Certificate != "" {
		j.deny("bad_signature", "").sayf("a push certificate counts only at the SSH door")
	}
	genesis, first := j.entry.Op.(*oplog.Genesis)
	seat := j.seatOf(name, j.entry.Time)
	switch recovery := j.RecoveryAt(j.entry.Time); {
	case first:
		j.person = founder(j.entry, genesis)
	case name == oplog.Recovery && recovery != nil && allowed&byRecovery != 0:
		j.person = recovery
	case seat != nil && allowed&byRevoked != 0:
		j.person = &Person{Name: name, Credential: seat.Credential}
	case seat != nil:
		j.deny("unknown_person", "").sayf("none of your keys is enrolled in %s: %s revoked %s", j.Name, seat.By, name).
			hintf("to keep the others from signing without you, run lonca people contest before %s", seat.Until)
	default:
		j.person = j.signer(name)
	}
	if !first {
		j.checkFresh(proof)
	}
	if j.person != nil {
		j.checkSignature(oplog.Namespace, proof.Statement(j.Genesis, j.entry.Op), proof.Signature)
	}
}

// signer returns the enrolled person of that name, and otherwise denies.
func (j *judgement) signer(name string) *Person {
	switch p := j.People[name]; {
	case p == nil:
		j.deny("unknown_person", "").sayf("%q is not enrolled in %s", name, j.Name)
	case p.IsRecovery():
		j.deny("recovery_only", "").sayf("the recovery key cannot sign %s", j.entry.Op.Kind()).
			hintf("use it to give a person a new key: lonca people recover NAME --recovery FILE")
	default:
		return p
	}
	return nil
}

// checkFresh denies a proof that was made for another log, long ago, or has been used.
func (j *judgement) checkFresh(proof *oplog.Proof) {
	if anchor := j.Anchors.find(proof.Head); anchor == nil {
		j.deny("stale_signature", "").sayf("the signature names a head that is not among this log's latest").
			hintf("run the command again")
	} else if anchor.hasSpent(proof.Nonce) {
		j.deny("replayed_signature", "").sayf("the signature has been used before").hintf("run the command again")
	}
}

// checkSignature denies unless signature is j.person's on message, by a key that the policy accepts.
func (j *judgement) checkSignature(namespace string, message, signature []byte) {
	p := j.person
	if err := sshsig.Verify(p.Key, namespace, message, signature); err != nil {
		j.deny("bad_signature", "").sayf("the signature is not %s's on this operation: %v", p.Name, err)
		return
	}
	// A token for reading gives no more than the files of the person's account do.
	if _, login := j.entry.Op.(*oplog.Login); !login && !p.IsRecovery() && j.lacksPresence(p.Credential) {
		j.deny("needs_presence", "").
			sayf("the key of %s signs without a touch, and people.require_presence is on", p.Name).
			hintf("ask a person who has such a key to revoke you, and to enrol one of yours")
	}
}

func (s *State) lacksPresence(c oplog.Credential) bool {
	return s.Policy != nil && s.Policy.Settings.People.RequirePresence && !ProvesPresence(c)
}
