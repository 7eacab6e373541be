package receivepack

import (
	"fmt"
	"io"
	"maps"
	"slices"

	"lonca.dev/lonca/internal/git/object"
)

const flush = "0000"

// The side bands.
const (
	bandData    = 1
	bandMessage = 2
)

func appendPacket(dst []byte, payload string) []byte {
	return fmt.Appendf(dst, "%04x%s", len(payload)+len(flush), payload)
}

// Advertisement is how the server opens a push.
type Advertisement struct {
	Refs map[string]object.ID
	// Have are further commits that the client need not send.
	Have []object.ID
	// Nonce, if set, offers git push --signed.
	Nonce string
}

// Bytes returns a as it is sent.
func (a Advertisement) Bytes() []byte {
	var lines []string
	for _, ref := range slices.Sorted(maps.Keys(a.Refs)) {
		if id := a.Refs[ref]; !id.IsZero() {
			lines = append(lines, id.String()+" "+ref)
		}
	}
	for _, id := range a.Have {
		lines = append(lines, id.String()+" .have")
	}
	if lines == nil {
		lines = []string{object.ID{}.String() + " capabilities^{}"}
	}
	// Not "quiet": Git asks for it whenever it has no terminal, and an agent must hear the outcome.
	lines[0] += "\x00report-status report-status-v2 delete-refs side-band-64k atomic ofs-delta push-options " +
		"object-format=sha1 agent=lonca"
	if a.Nonce != "" {
		lines[0] += " push-cert=" + a.Nonce
	}
	var out []byte
	for _, line := range lines {
		out = appendPacket(out, line+"\n")
	}
	return append(out, flush...)
}

// Reply answers one request.
type Reply struct {
	request     *Request
	out, stderr io.Writer
}

// Reply returns the reply that writes to out, and to stderr for a client without side bands.
func (r *Request) Reply(out, stderr io.Writer) Reply { return Reply{r, out, stderr} }

func (r Reply) banded() bool { return r.request.Has("side-band-64k") }

// Write shows the user text.
func (r Reply) Write(text []byte) (int, error) {
	if !r.banded() {
		return r.stderr.Write(text)
	}
	_, err := r.out.Write(inBand(bandMessage, text))
	return len(text), err
}

// Finish reports on each ref. Without answers it reports that the push could not be read.
func (r Reply) Finish(answers []Answer) error {
	var report []byte
	if v2 := r.request.Has("report-status-v2"); v2 || r.request.Has("report-status") {
		status := "unpack ok\n"
		if answers == nil {
			status = "unpack refused, see above\n"
		}
		report = AppendAnswers(appendPacket(nil, status), answers, v2)
	}
	if r.banded() {
		report = append(inBand(bandData, report), flush...)
	}
	_, err := r.out.Write(report)
	return err
}

func inBand(band rune, data []byte) (out []byte) {
	const most = 65515
	for part := range slices.Chunk(data, most) {
		out = appendPacket(out, string(band)+string(part))
	}
	return out
}

// AppendAnswers appends the status of each ref, with its option if those are understood, and a flush.
func AppendAnswers(dst []byte, answers []Answer, options bool) []byte {
	for _, a := range answers {
		if a.Refusal != "" {
			dst = appendPacket(dst, fmt.Sprintf("ng %.4096s %s\n", a.Ref, a.Refusal))
			continue
		}
		dst = appendPacket(dst, "ok "+a.Ref+"\n")
		if options && a.Option != "" {
			dst = appendPacket(dst, a.Option+"\n")
		}
	}
	return append(dst, flush...)
}

// AnswerProcReceive is a proc-receive hook whose answers, from AppendAnswers, are known beforehand.
func AnswerProcReceive(stdin io.Reader, stdout io.Writer, answers []byte) error {
	packets := newPackets(stdin)
	// Git sends its version and then its commands, and waits for a reply to each.
	for _, reply := range [][]byte{append(appendPacket(nil, "version=1\n"), flush...), answers} {
		if _, err := packets.section(); err != nil {
			return fmt.Errorf("read from git receive-pack: %w", err)
		}
		if _, err := stdout.Write(reply); err != nil {
			return err
		}
	}
	return nil
}
