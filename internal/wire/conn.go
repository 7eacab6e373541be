// Package wire is the protocol between the daemon and its clients.
//
// A client sends a Request as a line of JSON. The daemon answers with any
// number of frames that hold an Event, and then one that holds the result or
// an error. A connection carries one call after another. A few calls also
// carry raw bytes, as their methods say.
package wire

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"

	"lonca.dev/lonca/internal/base/fault"
	"lonca.dev/lonca/internal/git/object"
	"lonca.dev/lonca/internal/oplog"
)

// Protocol goes up when a client and a daemon from before and after would misread each other.
// A daemon refuses every call in another one, also the call to stop, so a new method needs none.
const Protocol = 1

// MaxRequestBytes is the size of the largest request.
const MaxRequestBytes = 8 << 20

// Method is a call that takes P and returns R.
type Method[P, R any] struct {
	Name string
	// Last calls use up their connection: they carry raw bytes, or wait until the client hangs up.
	Last bool
}

// None is the parameters or result of a call that has none.
type None struct{}

// Request opens a call.
type Request struct {
	Protocol int             `json:"protocol"`
	Method   string          `json:"method"`
	Repo     string          `json:"repo,omitempty"`
	Token    oplog.Token     `json:"token,omitempty"`
	Params   json.RawMessage `json:"params"`
}

// Frame is one line from the daemon. Exactly one field is set.
type Frame struct {
	Event  *Event          `json:"event,omitempty"`
	Result json.RawMessage `json:"result,omitempty"`
	Error  *fault.Error    `json:"error,omitempty"`
}

// Event is something that the daemon says during a call.
type Event struct {
	// Progress is a line for the user.
	Progress string `json:"progress,omitempty"`
	// Want asks for objects, to be sent as git cat-file --batch prints them.
	Want []object.ID `json:"want,omitempty"`
	// Item is one element of a method's stream.
	Item json.RawMessage `json:"item,omitempty"`
}

// Conn is one end of a connection. Raw bytes are read from In and written to the Conn.
type Conn struct {
	net.Conn
	In *bufio.Reader
}

// NewConn wraps conn.
func NewConn(conn net.Conn) *Conn { return &Conn{Conn: conn, In: bufio.NewReader(conn)} }

// CloseWrite tells the other end that no more will be sent.
func (c *Conn) CloseWrite() error {
	if half, ok := c.Conn.(interface{ CloseWrite() error }); ok {
		return half.CloseWrite()
	}
	return errors.ErrUnsupported
}

// Send writes a request or a frame.
func Send[T Request | Frame](c *Conn, message T) error {
	line, err := json.Marshal(message)
	if err != nil {
		return err
	}
	_, err = c.Write(append(line, '\n'))
	return err
}

// Receive reads a request or a frame of at most limit bytes.
func Receive[T Request | Frame](c *Conn, limit int) (T, error) {
	var message T
	var line []byte
	for {
		part, err := c.In.ReadSlice('\n')
		line = append(line, part...)
		switch {
		case len(line) > limit:
			return message, fault.Refusef("the message is larger than %d bytes", limit)
		case err == nil:
			if err := json.Unmarshal(line, &message); err != nil {
				return message, fault.Failf("malformed message: %w", err)
			}
			return message, nil
		case errors.Is(err, io.EOF) && len(line) > 0:
			return message, fmt.Errorf("read message: %w", io.ErrUnexpectedEOF)
		case !errors.Is(err, bufio.ErrBufferFull):
			return message, err
		}
	}
}
