package oplog

import "lonca.dev/lonca/internal/git/object"

var doorOps = []func() Op{opOf[BindKey], opOf[Tag]}

// TagPrefix starts the ref of every tag.
const TagPrefix = "refs/tags/"

// BindKey lets whoever holds an SSH key act as a session at the SSH door.
type BindKey struct {
	Session SessionID `json:"session"`
	// Key is the public key, as in authorized_keys. It takes the place of the session's earlier one.
	Key string `json:"key"`
}

// Kind implements Op.
func (*BindKey) Kind() Kind { return "session.key" }

// Tag gives a landed commit a name, for good.
type Tag struct {
	// Ref is the tag's full name.
	Ref string `json:"ref"`
	// Object is where Ref points: at a tag object, or at the commit itself.
	Object object.ID `json:"object"`
	// Commit is the landed commit that the daemon found Object to name.
	Commit object.ID `json:"commit,omitzero"`
	// Secrets is what the daemon's scan of the tag object found.
	Secrets []Secret `json:"secrets,omitempty"`
}

// Kind implements Op.
func (*Tag) Kind() Kind { return "tag" }

// Asked implements Witnessed.
func (t *Tag) Asked() Op { return &Tag{Ref: t.Ref, Object: t.Object} }
