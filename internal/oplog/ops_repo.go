package oplog

import (
	"crypto/ed25519"

	"lonca.dev/lonca/internal/git/object"
)

var repoOps = []func() Op{opOf[Genesis], opOf[SetPolicy], opOf[Login], opOf[Expire]}

// PolicyFiles is the content of PolicyRef.
type PolicyFiles struct {
	// Settings is lonca.toml.
	Settings string `json:"settings"`
	// Rules is policy.cedar.
	Rules string `json:"rules"`
}

// Genesis is the first entry: it creates the repository and enrols its first person.
type Genesis struct {
	Name string `json:"name"`
	// Branch is trunk's name, and Import its first commit, if there is one.
	Branch string    `json:"branch"`
	Import object.ID `json:"import,omitzero"`
	// Key and Vouched are the Credential of the person who signed.
	Key     string      `json:"key"`
	Vouched bool        `json:"vouched,omitempty"`
	Policy  PolicyFiles `json:"policy"`
	// DaemonKey signs the log.
	DaemonKey ed25519.PublicKey `json:"daemon_key,omitempty"`
}

// Kind implements Op.
func (*Genesis) Kind() Kind { return "genesis" }

// Asked implements Witnessed.
func (g *Genesis) Asked() Op {
	asked := *g
	asked.DaemonKey = nil
	return &asked
}

// SetPolicy replaces the policy.
type SetPolicy struct {
	// Replaces is the policy commit that the signer edited.
	Replaces object.ID   `json:"replaces"`
	Policy   PolicyFiles `json:"policy"`
	// Invalid is InvalidSchema if the rules depart from the schema of the release that made the
	// entry. It is evidence, so a later schema cannot change the decision. Format 1 has words here.
	Invalid string `json:"invalid,omitempty"`
	// Detail is the digest of how they depart from it.
	Detail Digest `json:"detail,omitzero"`
}

// InvalidSchema is the code in SetPolicy.Invalid.
const InvalidSchema = "schema"

// Kind implements Op.
func (*SetPolicy) Kind() Kind { return "policy.set" }

// Asked implements Witnessed.
func (p *SetPolicy) Asked() Op { return &SetPolicy{Replaces: p.Replaces, Policy: p.Policy} }

// Login gives a person a token for reading, so that looking needs no signature.
type Login struct {
	Token Digest `json:"token"`
}

// Kind implements Op.
func (*Login) Kind() Kind { return "person.login" }

// Expire ends whatever has run out at the entry's time.
type Expire struct{}

// Kind implements Op.
func (*Expire) Kind() Kind { return "expire" }
