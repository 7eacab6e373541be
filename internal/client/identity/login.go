package identity

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"lonca.dev/lonca/internal/base/disk"
	"lonca.dev/lonca/internal/base/fault"
	"lonca.dev/lonca/internal/base/home"
	"lonca.dev/lonca/internal/client"
	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/internal/wire"
)

// login is a person's token for reading, and the key that got it.
type login struct {
	Token oplog.Token `json:"token"`
	Key   Key         `json:"key"`

	path string
}

// Client returns a client that acts as the user. It logs in when it first has to.
func Client(h home.Home, repo string) (*client.Client, error) {
	if err := oplog.CheckName("repository", repo); err != nil {
		return nil, fault.Failf("%w", err)
	}
	person := &login{}
	name := repo
	chosen, err := Chosen(h)
	if err != nil {
		return nil, err
	}
	if chosen.Public != "" {
		sum := sha256.Sum256([]byte(chosen.Public))
		name = fmt.Sprintf("%s@%x", repo, sum[:6])
	}
	person.path = h.Login(name)
	saved, _ := os.ReadFile(person.path) // without a usable one, the first call logs in
	if json.Unmarshal(saved, person) == nil && chosen.Public != "" {
		person.Key = chosen
	}
	return client.ForPerson(h, repo, person, person.Token), nil
}

// ForgetLogins deletes the tokens that each of the user's keys has for c's repository.
func ForgetLogins(c *client.Client) error {
	dir, ofChosen := filepath.Split(c.Home.Login(c.Repo + "@*"))
	names, _ := fs.Glob(os.DirFS(dir), ofChosen) // a repository's name has no wildcard
	err := os.RemoveAll(c.Home.Login(c.Repo))
	for _, name := range names {
		err = errors.Join(err, os.RemoveAll(filepath.Join(dir, name)))
	}
	return err
}

// SignerOf returns the key that a person's client signs with, once it has made a call.
func SignerOf(c *client.Client) Key {
	if person, ok := c.Person().(*login); ok {
		return person.Key
	}
	return Key{}
}

// Submit is that of a client, for a key that has no token, such as the recovery key.
func (k Key) Submit(
	ctx context.Context, c *client.Client, op oplog.Op, payloads ...oplog.Payload,
) (wire.Receipt, error) {
	_, receipt, err := enter(ctx, c, []Key{k}, op, payloads)
	return receipt, err
}

// SubmitWithoutLogin is Submit for a person who can get no token, since they have been revoked.
func SubmitWithoutLogin(ctx context.Context, c *client.Client, op oplog.Op) (wire.Receipt, error) {
	keys, err := Candidates(ctx, c.Home)
	if err != nil {
		return wire.Receipt{}, err
	}
	_, receipt, err := enter(ctx, c, keys, op, nil)
	return receipt, err
}

// enter signs op with the first of keys that is enrolled, and returns that key.
func enter(
	ctx context.Context, c *client.Client, keys []Key, op oplog.Op, payloads []oplog.Payload,
) (Key, wire.Receipt, error) {
	var publics []string
	for _, key := range keys {
		publics = append(publics, key.Public)
	}
	greeting, err := client.Call(ctx, c, wire.Greet, wire.GreetParams{Keys: publics})
	if err != nil {
		return Key{}, wire.Receipt{}, err
	}
	i := slices.Index(publics, greeting.Key)
	if i < 0 {
		return Key{}, wire.Receipt{}, errors.New("the daemon named a key that was not offered")
	}
	operation, err := client.Encode(op, payloads)
	if err == nil {
		operation.Proof, err = keys[i].Prove(ctx, greeting.Repo, op)
	}
	if err != nil {
		return Key{}, wire.Receipt{}, err
	}
	receipt, err := client.Call(ctx, c, wire.Enter,
		wire.EnterParams{Person: greeting.Repo.Person, Operation: operation})
	return keys[i], receipt, err
}

// LogIn implements client.Person.
func (l *login) LogIn(ctx context.Context, c *client.Client) (oplog.Token, error) {
	keys, err := Candidates(ctx, c.Home)
	if err != nil {
		return "", err
	}
	l.Token = oplog.NewToken()
	if l.Key, _, err = enter(ctx, c, keys, &oplog.Login{Token: l.Token.Hash()}, nil); err != nil {
		return "", err
	}
	encoded, err := json.Marshal(l)
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(filepath.Dir(l.path), 0o700); err != nil {
		return "", err
	}
	return l.Token, disk.Disk{}.Replace(l.path, encoded)
}

// Prove implements client.Person.
func (l *login) Prove(ctx context.Context, repo wire.Repo, op oplog.Op) (*oplog.Proof, error) {
	return l.Key.Prove(ctx, repo, op)
}

// Prove signs op for repo.
func (k Key) Prove(ctx context.Context, repo wire.Repo, op oplog.Op) (*oplog.Proof, error) {
	proof := &oplog.Proof{Head: repo.Head, Nonce: rand.Text()}
	var err error
	proof.Signature, err = k.Sign(ctx, proof.Statement(repo.Genesis, op))
	return proof, err
}
