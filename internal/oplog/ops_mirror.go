package oplog

import (
	"crypto/ed25519"
	"fmt"
)

var mirrorOps = []func() Op{
	opOf[AddMirror], opOf[RemoveMirror], opOf[OverwriteMirror], opOf[Backup], opOf[RotateDaemonKey],
	opOf[RecoverDaemonKey],
}

// AddMirror has the repository copied to a Git remote from now on.
type AddMirror struct {
	Name string `json:"name"`
	// Branch is trunk's name there.
	Branch string `json:"branch"`
	// Remote is the digest of its URL and credentials.
	Remote Digest `json:"remote"`
}

// Kind implements Op.
func (*AddMirror) Kind() Kind { return "mirror.add" }

// RemoveMirror ends the copying, and leaves the remote as it is.
type RemoveMirror struct {
	Name string `json:"name"`
}

// Kind implements Op.
func (*RemoveMirror) Kind() Kind { return "mirror.remove" }

// OverwriteMirror allows one forced push, which drops what only the mirror has.
type OverwriteMirror struct {
	Name string `json:"name"`
}

// Kind implements Op.
func (*OverwriteMirror) Kind() Kind { return "mirror.overwrite" }

// Backup allows one copy of the repository to be taken with its private data.
type Backup struct{}

// Kind implements Op.
func (*Backup) Kind() Kind { return "backup" }

// RotateDaemonKey has the log signed by a new key, starting with this entry's block.
type RotateDaemonKey struct {
	Key ed25519.PublicKey `json:"key"`
	// Handover is the old key's signature on Statement.
	Handover []byte `json:"handover,omitempty"`
}

// Kind implements Op.
func (*RotateDaemonKey) Kind() Kind { return "daemon.rotate" }

// Asked implements Witnessed.
func (r *RotateDaemonKey) Asked() Op { return &RotateDaemonKey{Key: r.Key} }

// Statement returns what the old key signs. Through last, the head just
// before this entry, it vouches for all that was logged in its time.
func (r *RotateDaemonKey) Statement(last Head) []byte {
	return fmt.Appendf(nil, "lonca handover 1\nhead %s\nkey %x\n", last, []byte(r.Key))
}

// RecoverDaemonKey is RotateDaemonKey without the old key, on a person's word
// alone. It removes every mirror.
type RecoverDaemonKey struct {
	Key ed25519.PublicKey `json:"key"`
	// Signed is the head of the last block that the old key signed. Only an Expire may lie between.
	Signed Head `json:"signed,omitzero"`
}

// Kind implements Op.
func (*RecoverDaemonKey) Kind() Kind { return "daemon.recover" }

// Asked implements Witnessed.
func (r *RecoverDaemonKey) Asked() Op { return &RecoverDaemonKey{Key: r.Key} }
