package oplog

import (
	"fmt"

	"lonca.dev/lonca/internal/git/object"
)

var peopleOps = []func() Op{
	opOf[Enrol], opOf[RotateKey], opOf[RevokePerson], opOf[SetRecovery], opOf[DropAmendment], opOf[Contest],
	opOf[Freeze], opOf[Unfreeze], opOf[Redact], opOf[Redacted], opOf[Stray], opOf[RefuseSecret],
}

// Recovery is the name that the recovery key signs under. No person can have it.
const Recovery = "recovery"

// Credential is a person's key.
type Credential struct {
	// Key is the public key, as in authorized_keys.
	Key string `json:"key"`
	// Vouched is the signer's word that the key cannot be used without its
	// holder present, for a key whose signatures do not show it.
	Vouched bool `json:"vouched,omitempty"`
}

// Enrol adds a person. Signed with the recovery key, it may also replace the key of one.
type Enrol struct {
	Name string `json:"name"`
	Credential
}

// Kind implements Op.
func (*Enrol) Kind() Kind { return "person.enrol" }

// RotateKey replaces the signer's own key.
type RotateKey struct {
	Credential
	// Possession is the new key's SSHSIG blob over Statement, which shows that it works.
	Possession []byte `json:"possession"`
}

// Kind implements Op.
func (*RotateKey) Kind() Kind { return "person.rotate" }

// Statement returns the text that the new key signs.
func (r *RotateKey) Statement(genesis Digest, person string) []byte {
	return fmt.Appendf(nil, "lonca key 1\ngenesis %s\nperson %s\nkey %s\n", genesis, person, r.Key)
}

// RevokePerson removes a person, with their approvals, open changes and sessions.
type RevokePerson struct {
	Name string `json:"name"`
}

// Kind implements Op.
func (*RevokePerson) Kind() Kind { return "person.revoke" }

// SetRecovery names the key that is kept offline for when people's keys are lost.
type SetRecovery struct {
	Key string `json:"key"`
}

// Kind implements Op.
func (*SetRecovery) Kind() Kind { return "recovery.set" }

// Freeze stops landings, sessions' pushes and new sessions.
type Freeze struct {
	// Reason is the digest of what those who are refused are told.
	Reason Digest `json:"reason,omitzero"`
}

// Kind implements Op.
func (*Freeze) Kind() Kind { return "freeze" }

// Unfreeze ends a freeze.
type Unfreeze struct{}

// Kind implements Op.
func (*Unfreeze) Kind() Kind { return "unfreeze" }

// Redact asks for private data to be deleted: all that belongs to some
// changes, to some sessions so far, and to some entries.
type Redact struct {
	Changes  []ChangeID  `json:"changes,omitempty"`
	Sessions []SessionID `json:"sessions,omitempty"`
	Entries  []Seq       `json:"entries,omitempty"`
}

// Kind implements Op.
func (*Redact) Kind() Kind { return "redact" }

// Redacted records that what a Redact asked for is off the disk.
type Redacted struct {
	Entry Seq `json:"entry"`
}

// Kind implements Op.
func (*Redacted) Kind() Kind { return "redact.done" }

// Stray records that a ref was moved behind the daemon's back, and has been put back.
type Stray struct {
	Ref string `json:"ref"`
	// Found is where it was, and zero if it had been deleted.
	Found object.ID `json:"found,omitzero"`
}

// Kind implements Op.
func (*Stray) Kind() Kind { return "ref.stray" }
