package sshdoor_test

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/hiddeco/sshsig"

	"lonca.dev/lonca/internal/daemon/gate"
	"lonca.dev/lonca/internal/daemon/ledger"
	"lonca.dev/lonca/internal/daemon/sshdoor"
	"lonca.dev/lonca/internal/git/object"
	"lonca.dev/lonca/internal/oplog"
)

// What the daemon decides here, the auditor decides again: a daemon that has
// seen one certificate cannot make it stand for anything else.
func TestCertificateProvesOnlyWhatWasSigned(t *testing.T) {
	d := open(t, func(*sshdoor.Limits) {})
	repo, err := d.Describe(gate.Caller{})
	d.Check(err)
	challenge := oplog.Challenge{Genesis: repo.Genesis, Head: repo.Head, Random: "RANDOM"}
	const v1, v2, trunk = "refs/tags/v1", "refs/tags/v2", "refs/heads/main"
	sign := func(c oplog.Challenge, namespace, ref string) *oplog.Proof {
		text := fmt.Sprintf("certificate version 0.1\nnonce %s\npush-option claim=a.txt\n\n", c)
		for _, ref := range []string{v1, v2, trunk} {
			text += fmt.Sprintln(object.ID{}, repo.Trunk, ref)
		}
		signature, err := sshsig.Sign(bytes.NewReader([]byte(text)), d.key, sshsig.HashSHA512, namespace)
		d.Check(err)
		return c.Proof(ref, text, signature.Marshal())
	}
	proof := func(ref string) *oplog.Proof { return sign(challenge, "git", ref) }
	altered := func(alter func(*oplog.Proof)) *oplog.Proof {
		p := proof(v2)
		alter(p)
		return p
	}
	tag := func(ref string, id object.ID) oplog.Op { return &oplog.Tag{Ref: ref, Object: id, Commit: id} }
	second := tag(v2, repo.Trunk)
	_, err = d.Ledger.Submit(ledger.Request{
		By: oplog.Actor{Person: "owner", Door: oplog.DoorSSH, Proof: proof(v1)},
		Op: tag(v1, repo.Trunk),
	})
	d.Check(err)

	for _, test := range []struct {
		name, want string
		door       oplog.Door
		proof      *oplog.Proof
		op         oplog.Op
	}{
		{"its other ref", "[]", oplog.DoorSSH, proof(v2), second},
		{"the same ref again", "[replayed_signature]", oplog.DoorSSH, proof(v1), tag(v1, repo.Trunk)},
		{"no proof", "[needs_person]", oplog.DoorSSH, nil, second},
		{"another door", "[wrong_door:proxy]", oplog.DoorProxy, proof(v2), second},
		{"as an ordinary proof", "[bad_signature]", oplog.DoorSocket, proof(v2), second},
		{"another namespace", "[bad_signature]", oplog.DoorSSH, sign(challenge, "file", v2), second},
		{
			"another repository", "[bad_certificate]", oplog.DoorSSH,
			sign(oplog.Challenge{Head: repo.Head}, "git", v2), second,
		},
		{
			"another log", "[stale_signature]", oplog.DoorSSH,
			sign(oplog.Challenge{Genesis: repo.Genesis}, "git", v2), second,
		},
		{
			"a fresh nonce", "[bad_certificate]", oplog.DoorSSH,
			altered(func(p *oplog.Proof) { p.Nonce = "OTHER " + v2 }), second,
		},
		{
			"a ref added", "[bad_signature]", oplog.DoorSSH,
			altered(func(p *oplog.Proof) { p.Certificate += fmt.Sprintln(repo.Trunk, repo.Trunk, "refs/x") }), second,
		},
		{"a ref not named", "[bad_certificate]", oplog.DoorSSH, proof("refs/tags/v3"), tag("refs/tags/v3", repo.Trunk)},
		{"another object", "[bad_certificate]", oplog.DoorSSH, proof(v2), tag(v2, object.ID{1})},
		{
			"another commit", "[bad_certificate]", oplog.DoorSSH, proof(trunk),
			&oplog.Propose{Commit: object.ID{1}, Stated: oplog.Statement{Claim: []oplog.Symbol{"a.txt"}}},
		},
		{"other options", "[bad_certificate]", oplog.DoorSSH, proof(trunk), &oplog.Propose{Commit: repo.Trunk}},
		{
			"an approval", "[bad_certificate]", oplog.DoorSSH, proof(trunk),
			&oplog.Approve{Changes: []oplog.ChangeRef{{ID: "other", Commit: repo.Trunk}}},
		},
		{"another operation", "[bad_certificate]", oplog.DoorSSH, proof(trunk), &oplog.SetPolicy{}},
	} {
		ruling, err := d.Ledger.Ask(ledger.Request{
			By: oplog.Actor{Person: "owner", Door: test.door, Proof: test.proof},
			Op: test.op,
		})
		if got := fmt.Sprint(ruling.Reasons); err != nil || got != test.want {
			t.Errorf("%s: got %s, %v; want %s", test.name, got, err, test.want)
		}
	}
	d.Audit()
}
