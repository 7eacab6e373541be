package receivepack

import (
	"bytes"
	"io"
	"slices"
	"strings"
	"testing"

	"lonca.dev/lonca/internal/oplog"
)

const (
	update      = "0000000000000000000000000000000000000000 1111111111111111111111111111111111111111 refs/for/main"
	certificate = "certificate version 0.1\nnonce n\npush-option claim=a\n\n" + update + "\n"
	signature   = "-----BEGIN SSH SIGNATURE-----\nAAAA\n-----END SSH SIGNATURE-----\n"
)

// stream returns lines as pkt-lines, with a flush for each that is empty.
func stream(lines ...string) (out []byte) {
	for _, line := range lines {
		if line == "" {
			out = append(out, flush...)
		} else {
			out = appendPacket(out, line)
		}
	}
	return out
}

var (
	plainPush = stream("shallow 2222222222222222222222222222222222222222", update+"\x00 push-options",
		"", "claim=a", "")
	signedPush = stream("push-cert\x00 push-options", certificate, signature, "push-cert-end\n", "", "claim=a", "")
)

func TestReadRequestStopsAtThePack(t *testing.T) {
	for _, request := range [][]byte{plainPush, signedPush} {
		in := bytes.NewReader(slices.Concat(request, []byte("PACK")))
		r, err := ReadRequest(in)
		if err != nil || len(r.Updates) != 1 || r.Updates[0].Ref != "refs/for/main" ||
			!slices.Equal(r.Options, []string{"claim=a"}) {
			t.Errorf("got %+v, %v", r, err)
		}
		if rest, _ := io.ReadAll(in); string(rest) != "PACK" {
			t.Errorf("%q is left", rest)
		}
	}
}

func TestReadRequestRefuses(t *testing.T) {
	for want, request := range map[string][]byte{
		"unexpected EOF": stream(update),
		"not the update": stream("delete everything", ""),
		"take more than": bytes.Repeat(stream(update), MaxRequestBytes/len(update)),
		"no signature":   stream("push-cert\x00", certificate, "push-cert-end\n", ""),
		"no end":         stream("push-cert\x00", certificate, signature, "push-cert-end\n", update, ""),
		"those that were signed": stream("push-cert\x00 push-options", certificate,
			signature, "push-cert-end\n", "", "claim=b", ""),
		"two nonces": stream("push-cert\x00",
			strings.Replace(certificate, "nonce n", "nonce n\nnonce m", 1), signature, "push-cert-end\n", ""),
	} {
		if _, err := ReadRequest(bytes.NewReader(request)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// The door must act on just what the auditor will read from the certificate.
func FuzzReadRequest(f *testing.F) {
	f.Add(plainPush)
	f.Add(signedPush)
	f.Fuzz(func(t *testing.T, data []byte) {
		r, err := ReadRequest(bytes.NewReader(data))
		if err != nil || r.Certificate == "" {
			return
		}
		signed, err := oplog.ParseCertificate(r.Certificate)
		if err != nil || !slices.Equal(signed.Updates, r.Updates) || !slices.Equal(signed.Options, r.Options) {
			t.Fatalf("the request is %+v and its certificate %+v: %v", r, signed, err)
		}
	})
}
