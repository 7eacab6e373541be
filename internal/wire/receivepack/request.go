// Package receivepack speaks the server's side of a push, as gitprotocol-pack(5)
// and githooks(5) describe it. It decides nothing.
package receivepack

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/pktline"

	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/internal/wire"
)

// MaxRequestBytes is the most that a push may say before its pack.
const MaxRequestBytes = 1 << 20

// Request is what a push says before its pack.
type Request struct {
	// Updates is empty if the client has nothing to push.
	Updates []oplog.RefUpdate
	Options []string
	// Certificate is the text that git push --signed signed, and Signature the armoured signature on it.
	Certificate, Signature string

	capabilities []string
}

// Has reports whether the client asked for a capability.
func (r *Request) Has(capability string) bool { return slices.Contains(r.capabilities, capability) }

// HasPack reports whether a pack follows the request.
func (r *Request) HasPack() bool {
	return slices.ContainsFunc(r.Updates, func(u oplog.RefUpdate) bool { return !u.New.IsZero() })
}

// ReadRequest reads up to the pack. After an error the request still says how the client can be told of it.
func ReadRequest(in io.Reader) (*Request, error) {
	r := &Request{}
	packets := newPackets(in)
	lines, err := packets.section()
	lines = slices.DeleteFunc(lines, func(line string) bool { return strings.HasPrefix(line, "shallow ") })
	if len(lines) == 0 {
		return r, err
	}
	first, capabilities, _ := strings.Cut(lines[0], "\x00")
	lines[0] = first
	r.capabilities = strings.Fields(capabilities)
	if err != nil {
		return r, err
	}
	if r.Has("push-options") {
		options, err := packets.section()
		if err != nil {
			return r, err
		}
		for _, option := range options {
			r.Options = append(r.Options, strings.TrimSuffix(option, "\n"))
		}
	}
	if first == "push-cert" {
		return r, r.takeCertificate(strings.Join(lines[1:], ""))
	}
	r.Updates, err = parseUpdates(lines)
	return r, err
}

func (r *Request) takeCertificate(text string) error {
	text, ended := strings.CutSuffix(text, "push-cert-end\n")
	armour := strings.Index(text, "\n-----BEGIN ") + 1
	if !ended || armour == 0 {
		return errors.New("the push certificate has no signature or no end")
	}
	r.Certificate = text[:armour]
	r.Signature = text[armour:]
	certificate, err := oplog.ParseCertificate(r.Certificate)
	if err != nil {
		return err
	}
	if !slices.Equal(certificate.Options, r.Options) {
		return errors.New("the push's options are not those that were signed")
	}
	r.Updates = certificate.Updates
	return nil
}

// ReadUpdates reads the input of a pre-receive hook.
func ReadUpdates(stdin io.Reader) ([]oplog.RefUpdate, error) {
	var lines []string
	scanner := bufio.NewScanner(stdin)
	for scanner.Scan() {
		lines = append(lines, scanner.Text())
	}
	if err := scanner.Err(); err != nil {
		return nil, err
	}
	return parseUpdates(lines)
}

func parseUpdates(lines []string) (updates []oplog.RefUpdate, err error) {
	updates = make([]oplog.RefUpdate, len(lines))
	for i, line := range lines {
		if updates[i], err = oplog.ParseRefUpdate(line); err != nil {
			return nil, err
		}
	}
	return updates, nil
}

// Params returns updates as the gate takes them.
func Params(updates []oplog.RefUpdate, options []string) []wire.PushParams {
	refs := make([]wire.PushParams, len(updates))
	for i, u := range updates {
		refs[i] = wire.PushParams{Ref: u.Ref, Old: u.Old, Commit: u.New, Options: options}
	}
	return refs
}

// packets reads pkt-lines, and nothing beyond them.
type packets struct {
	in      *io.LimitedReader
	scanner *pktline.Scanner
}

func newPackets(in io.Reader) packets {
	limited := &io.LimitedReader{R: in, N: MaxRequestBytes}
	return packets{limited, pktline.NewScanner(limited)}
}

// section returns the lines up to a flush, or those before an error.
func (p packets) section() ([]string, error) {
	var lines []string
	for p.scanner.Scan() {
		if len(p.scanner.Bytes()) == 0 {
			return lines, nil
		}
		lines = append(lines, string(p.scanner.Bytes()))
	}
	switch err := p.scanner.Err(); {
	case p.in.N == 0:
		return lines, fmt.Errorf("its refs and options take more than %d bytes", MaxRequestBytes)
	case err != nil:
		return lines, err
	default:
		return lines, io.ErrUnexpectedEOF
	}
}
