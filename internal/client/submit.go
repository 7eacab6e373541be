package client

import (
	"context"
	"encoding/json"

	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/internal/wire"
)

// Person is who a client acts as, if that is no session. Package identity makes
// one, so that a program which only serves sessions links no code for keys.
type Person interface {
	// LogIn returns a new token, which it gets through c.
	LogIn(ctx context.Context, c *Client) (oplog.Token, error)
	// Prove signs op for repo, with the key that logged in.
	Prove(ctx context.Context, repo wire.Repo, op oplog.Op) (*oplog.Proof, error)
}

// Person returns nil for a session.
func (c *Client) Person() Person { return c.person }

// IsPerson reports whether c signs what it submits.
func (c *Client) IsPerson() bool { return c.person != nil }

// Sign returns a person's signature on op, and nil for a session.
func (c *Client) Sign(ctx context.Context, repo wire.Repo, op oplog.Op) (*oplog.Proof, error) {
	if c.person == nil {
		return nil, nil
	}
	return c.person.Prove(ctx, repo, op)
}

// SignNow is Sign at the log's present head, for an operation that has a call of its own.
func (c *Client) SignNow(ctx context.Context, op oplog.Op) (*oplog.Proof, error) {
	repo, err := Call(ctx, c, wire.Describe, wire.None{})
	if err != nil {
		return nil, err
	}
	return c.Sign(ctx, repo, op)
}

// Encode returns op for the wire, and leaves it as the daemon will read it,
// which is what must be signed: encoding replaces bytes that are not UTF-8.
func Encode(op oplog.Op, payloads []oplog.Payload) (wire.Operation, error) {
	encoded, err := json.Marshal(op)
	if err != nil {
		return wire.Operation{}, err
	}
	return wire.Operation{Kind: op.Kind(), Op: encoded, Payloads: payloads}, json.Unmarshal(encoded, op)
}

// Submit has op decided and logged, with the payloads that it holds digests of. A denial is an error.
func (c *Client) Submit(ctx context.Context, op oplog.Op, payloads ...oplog.Payload) (wire.Receipt, error) {
	operation, err := Encode(op, payloads)
	if err == nil && c.person != nil {
		operation.Proof, err = c.SignNow(ctx, op)
	}
	if err != nil {
		return wire.Receipt{}, err
	}
	return Call(ctx, c, wire.Submit, operation)
}
