package oplog

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"lonca.dev/lonca/internal/git/object"
)

// CertificateNamespace is the SSHSIG namespace in which Git signs a push.
const CertificateNamespace = "git"

// MaxCertificateBytes is the size of the largest push certificate.
const MaxCertificateBytes = 16 << 10

// RefUpdate is one ref of a push. A zero ID stands for a ref that does not exist.
type RefUpdate struct {
	Old, New object.ID
	Ref      string
}

// ParseRefUpdate reads "OLD NEW REF", as Git writes it in a push, in a certificate and to a hook.
func ParseRefUpdate(line string) (RefUpdate, error) {
	if fields := strings.Split(strings.TrimSuffix(line, "\n"), " "); len(fields) == 3 && fields[2] != "" {
		old, oldErr := object.ParseID(fields[0])
		next, nextErr := object.ParseID(fields[1])
		if oldErr == nil && nextErr == nil {
			return RefUpdate{Old: old, New: next, Ref: fields[2]}, nil
		}
	}
	return RefUpdate{}, fmt.Errorf("%.200q is not the update of a ref", line)
}

// Certificate is what git push --signed signs.
type Certificate struct {
	Nonce   string
	Options []string
	Updates []RefUpdate
}

// ParseCertificate reads a push certificate without its signature.
func ParseCertificate(text string) (Certificate, error) {
	if len(text) > MaxCertificateBytes {
		return Certificate{}, fmt.Errorf("the push certificate is larger than %d bytes", MaxCertificateBytes)
	}
	header, body, whole := strings.Cut(text, "\n\n")
	if !whole || !strings.HasPrefix(header, "certificate version 0.1\n") || !utf8.ValidString(text) {
		return Certificate{}, errors.New("the push certificate is not UTF-8 text of version 0.1")
	}
	var c Certificate
	for line := range strings.SplitSeq(header, "\n") {
		switch name, value, _ := strings.Cut(line, " "); {
		case name == "nonce" && c.Nonce != "":
			return Certificate{}, errors.New("the push certificate has two nonces")
		case name == "nonce":
			c.Nonce = value
		case name == "push-option":
			c.Options = append(c.Options, value)
		}
	}
	for line := range strings.Lines(body) {
		update, err := ParseRefUpdate(line)
		if err != nil {
			return Certificate{}, err
		}
		c.Updates = append(c.Updates, update)
	}
	return c, nil
}

// Challenge is what the SSH door has a push certificate name as its nonce. It
// ties the certificate to one log, at one head, as an ordinary proof is tied.
type Challenge struct {
	Genesis Digest
	Head    Head
	Random  string
}

// String spells c with the characters that Git allows in a nonce.
func (c Challenge) String() string {
	return fmt.Sprintf("%s.%d.%s.%s", c.Genesis, c.Head.Seq, c.Head.Hash, c.Random)
}

// Proof returns the proof for one of the refs in a certificate that answers
// c. The ref is part of its nonce, so a certificate serves once for each.
func (c Challenge) Proof(ref, certificate string, signature []byte) *Proof {
	return &Proof{Head: c.Head, Nonce: c.Random + " " + ref, Signature: signature, Certificate: certificate}
}

// Certified returns the update that p is the proof for, and the options of its
// push, in the repository whose first entry has the hash genesis. It checks no signature.
func (p *Proof) Certified(genesis Digest) (RefUpdate, []string, error) {
	c, err := ParseCertificate(p.Certificate)
	if err != nil {
		return RefUpdate{}, nil, err
	}
	random, ref, _ := strings.Cut(p.Nonce, " ")
	if c.Nonce != (Challenge{Genesis: genesis, Head: p.Head, Random: random}).String() {
		return RefUpdate{}, nil, errors.New("the push certificate was made for another push")
	}
	for _, update := range c.Updates {
		if update.Ref == ref {
			return update, c.Options, nil
		}
	}
	return RefUpdate{}, nil, fmt.Errorf("the push certificate does not name %.80q", ref)
}
