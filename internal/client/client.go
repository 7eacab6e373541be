// Package client calls the daemon, as a session or as a person.
package client

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"os"
	"syscall"

	"lonca.dev/lonca/internal/base/fault"
	"lonca.dev/lonca/internal/base/home"
	"lonca.dev/lonca/internal/client/workspace"
	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/internal/wire"
)

// Client makes one call at a time. Close it when done.
type Client struct {
	Home home.Home
	Repo string
	// Start allows the client to start the daemon. Only a person's commands set it.
	Start bool
	// Progress, if set, is given each line of progress.
	Progress func(line string)
	// Dial, if set, takes the place of the daemon's socket.
	Dial func() net.Conn

	token oplog.Token
	// person is set if the client logs in by itself and signs.
	person Person
	conn   *wire.Conn
}

// ForOwner returns a client for the calls that need no token.
func ForOwner(h home.Home, repo string) *Client { return &Client{Home: h, Repo: repo} }

// ForPerson returns a client that acts as a person. It logs in when it finds that the token will not do.
func ForPerson(h home.Home, repo string, person Person, token oplog.Token) *Client {
	return &Client{Home: h, Repo: repo, Start: true, token: token, person: person}
}

// ForSession returns a client that acts as s. LONCA_HOME, if set, says where the daemon now is.
func ForSession(s workspace.Session) *Client {
	c := &Client{Home: s.Home, Repo: s.Repo, token: s.Token}
	if h, err := home.Find(); err == nil && (os.Getenv("LONCA_HOME") != "" || s.Home == "") {
		c.Home = h
	}
	return c
}

// NeverLogIn keeps a person's client from signing: a call then fails unless the token that it has will do.
func (c *Client) NeverLogIn() { c.person = nil }

// Close hangs up. A later call connects again.
func (c *Client) Close() {
	if c.conn != nil {
		_ = c.conn.Close() // every answer has been read
		c.conn = nil
	}
}

// Call makes a call and returns its result.
func Call[P, R any](ctx context.Context, c *Client, m wire.Method[P, R], params P) (R, error) {
	return Stream(ctx, c, m, params, nil)
}

// Events handles what a call brings besides progress. Any field may be nil.
type Events struct {
	// Sent runs once the request has gone, for raw bytes that follow it.
	Sent func(*wire.Conn)
	// On is given each event that wants objects or holds an item.
	On func(*wire.Conn, *wire.Event) error
	// Then takes over the connection after the result.
	Then func(*wire.Conn) error
}

// Stream is Call for the methods that carry more than a result.
func Stream[P, R any](ctx context.Context, c *Client, m wire.Method[P, R], params P, events *Events) (R, error) {
	var result R
	encoded, err := json.Marshal(params)
	if err != nil {
		return result, err
	}
	if events == nil {
		events = &Events{}
	}
	exchange := func() (json.RawMessage, error) {
		if m.Last {
			defer c.Close()
		}
		return c.exchange(ctx, wire.Request{
			Protocol: wire.Protocol,
			Method:   m.Name,
			Repo:     c.Repo,
			Token:    c.token,
			Params:   encoded,
		}, events)
	}
	raw, err := exchange()
	if c.person != nil && fault.HasCode(err, wire.CodeUnknownToken) {
		var token oplog.Token
		if token, err = c.person.LogIn(ctx, c); err == nil {
			c.token = token
			raw, err = exchange()
		}
	}
	if err != nil {
		return result, err
	}
	return result, json.Unmarshal(raw, &result)
}

func (c *Client) exchange(ctx context.Context, request wire.Request, events *Events) (json.RawMessage, error) {
	if c.conn == nil {
		var err error
		if c.conn, err = c.connect(ctx); err != nil {
			return nil, err
		}
	}
	conn := c.conn
	stop := context.AfterFunc(ctx, func() { _ = conn.Close() })
	defer func() {
		if !stop() { // ctx may end just as the answer comes, and the next call must not find conn closed
			c.Close()
		}
	}()
	// A daemon that refuses a request halfway hangs up, and its reason is still there to read.
	if err := wire.Send(conn, request); err == nil && events.Sent != nil {
		events.Sent(conn)
	}
	for {
		frame, err := wire.Receive[wire.Frame](conn, math.MaxInt)
		switch {
		case err != nil:
		case frame.Error != nil:
			return nil, frame.Error
		case frame.Event == nil && events.Then != nil:
			return frame.Result, events.Then(conn)
		case frame.Event == nil:
			return frame.Result, nil
		case frame.Event.Progress != "" && c.Progress != nil:
			c.Progress(frame.Event.Progress)
		case frame.Event.Progress == "" && events.On != nil:
			err = events.On(conn, frame.Event)
		}
		if err != nil {
			c.Close()
			return nil, describeBreak(ctx, err)
		}
	}
}

func describeBreak(ctx context.Context, err error) error {
	switch {
	case ctx.Err() != nil:
		return fmt.Errorf("waiting for the daemon: %w", context.Cause(ctx))
	case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, syscall.ECONNRESET):
		return fault.Failf("the daemon went away before it answered").
			Hintf("whatever it had logged is kept: run the command again once lonca daemon status shows it running")
	}
	return err
}
