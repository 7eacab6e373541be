package policy

import (
	"cmp"
	"crypto/sha256"
	"slices"
	"time"

	"lonca.dev/lonca/internal/oplog"
)

// maxAnchors is how many anchors may follow the head that a signer saw before the signature is stale.
const maxAnchors = 2048

// Anchor is a head that a signature may name.
type Anchor struct {
	Head oplog.Head
	Time oplog.Time
	// Spent are the hashes of the nonces that have been used with it.
	Spent []oplog.Digest `json:",omitempty"`
}

func (a *Anchor) hasSpent(nonce string) bool {
	return slices.Contains(a.Spent, sha256.Sum256([]byte(nonce)))
}

// Anchors are the latest heads, oldest first.
type Anchors []Anchor

// Latest returns the head that a signer should name.
func (a *Anchors) Latest() oplog.Head { return (*a)[len(*a)-1].Head }

// add makes the head after e an anchor. Sessions add one a second besides those of
// their changes, so that no flood of theirs outruns the person who is signing to stop it.
func (a *Anchors) add(e *oplog.Entry, head oplog.Head) {
	_, push := e.Op.(*oplog.Propose)
	change := push && e.Decision.Verdict != oplog.Deny
	if e.By.Session == "" || change || e.Time.Sub((*a)[len(*a)-1].Time) >= time.Second {
		*a = keepLast(append(*a, Anchor{Head: head, Time: e.Time}), maxAnchors)
	}
}

func (a *Anchors) find(head oplog.Head) *Anchor {
	i, found := slices.BinarySearchFunc(*a, head.Seq, func(x Anchor, seq oplog.Seq) int {
		return cmp.Compare(x.Head.Seq, seq)
	})
	if !found || (*a)[i].Head != head {
		return nil
	}
	return &(*a)[i]
}

// spend uses up a person's proof, whatever was decided on it.
func (a *Anchors) spend(by oplog.Actor) {
	if by.Person == "" || by.Proof == nil {
		return
	}
	if anchor := a.find(by.Proof.Head); anchor != nil {
		anchor.Spent = append(anchor.Spent, sha256.Sum256([]byte(by.Proof.Nonce)))
	}
}
