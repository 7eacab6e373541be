package oplog

import (
	"crypto/sha256"
	"encoding/hex"
)

// AmendmentID names an operation on the policy or the people while it waits for more signatures.
type AmendmentID string

// AskedFor returns the encoding of op without its evidence. People who sign for one amendment all sign this.
func AskedFor(op Op) []byte {
	if witnessed, ok := op.(Witnessed); ok {
		op = witnessed.Asked()
	}
	return appendJSON(nil, op)
}

// AmendmentOf returns the name that op has while it waits.
func AmendmentOf(op Op) AmendmentID {
	sum := sha256.Sum256(append([]byte(op.Kind()), AskedFor(op)...))
	return AmendmentID(hex.EncodeToString(sum[:6]))
}

// DropAmendment ends an amendment, with the signatures that it has so far.
type DropAmendment struct {
	ID AmendmentID `json:"id"`
}

// Kind implements Op.
func (*DropAmendment) Kind() Kind { return "amendment.drop" }

// Contest is a revoked person's objection, signed with the key that they had.
type Contest struct{}

// Kind implements Op.
func (*Contest) Kind() Kind { return "person.contest" }
