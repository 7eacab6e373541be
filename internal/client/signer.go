package client

import "lonca.dev/lonca/internal/client/identity"

// Signer returns the key that a person's client signs with, once it has made a call.
func (c *Client) Signer() identity.Key {
	if c.person == nil {
		return identity.Key{}
	}
	return c.person.Key
}
