package gatetest

import (
	"context"
	"fmt"

	"lonca.dev/lonca/internal/base/glob"
	"lonca.dev/lonca/internal/daemon/gate"
	"lonca.dev/lonca/internal/daemon/quarantine"
	"lonca.dev/lonca/internal/git/object"
	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/internal/wire"
)

// Agent is a session with a clone in memory. Each is for one goroutine.
type Agent struct {
	gate.Caller
	g       *Gate
	name    string
	head    object.ID
	objects *object.Overlay
}

// Agents starts n sessions for all paths, each on trunk as it is.
func (g *Gate) Agents(n int) []*Agent {
	g.Helper()
	agents := make([]*Agent, n)
	op := &oplog.StartSessions{Capability: oplog.Capability{Paths: glob.List{"**"}}}
	for i := range agents {
		token := oplog.NewToken().Hash()
		agents[i] = &Agent{g: g, name: fmt.Sprint("agent", i), Caller: gate.Caller{Session: oplog.SessionOf(token)}}
		agents[i].Pull()
		op.Sessions = append(op.Sessions, oplog.NewSession{Agent: agents[i].name, Token: token})
	}
	g.Check(g.Sign(op))
	return agents
}

// Person returns the repository's person with a clone of their own.
func (g *Gate) Person() *Agent {
	g.Helper()
	a := &Agent{g: g, Caller: owner, name: owner.Person}
	a.Pull()
	return a
}

// Take drops the agent's own commits and starts again from those of other.
func (a *Agent) Take(other *Agent) {
	a.head = other.head
	a.objects = object.NewOverlay(other.objects)
}

// Pull drops the agent's own commits and starts again from trunk.
func (a *Agent) Pull() {
	a.head = a.g.Trunk()
	a.objects = object.NewOverlay(current{a.g})
}

// current reads the store, also after the repository has been reopened.
type current struct{ g *Gate }

func (c current) Read(id object.ID) (object.Object, error) { return c.g.Store.Read(id) }

// Commit writes files, by path.
func (a *Agent) Commit(files map[string]string) {
	var deltas []object.Delta
	for path, content := range files {
		deltas = append(deltas, object.Delta{
			Path: path,
			New:  object.Node{Mode: object.ModeFile, ID: a.objects.Write(object.TypeBlob, []byte(content))},
		})
	}
	ident := object.Ident{Name: a.name, Email: oplog.AgentEmail(a.name), Unix: a.g.Config.Clock().Unix()}
	c := object.Commit{Author: ident, Committer: ident, Message: []byte("Edit\n")}
	if !a.head.IsZero() {
		c.Parents = []object.ID{a.head}
	}
	tree, err := object.TreeOf(a.objects, a.head)
	a.g.Check(err)
	c.Tree, err = object.Patch(a.objects, tree, deltas)
	a.g.Check(err)
	a.head = a.objects.Write(object.TypeCommit, c.Bytes())
}

// Push pushes the agent's commits and waits for the outcome.
func (a *Agent) Push(ctx context.Context) (wire.Pushed, error) { return a.push(ctx, "refs/heads/main") }

// Queue pushes them and returns once they are queued.
func (a *Agent) Queue(ctx context.Context) (wire.Pushed, error) { return a.push(ctx, "refs/for/main") }

func (a *Agent) push(ctx context.Context, ref string) (wire.Pushed, error) {
	proof, err := a.g.prove(a.Caller, &oplog.Propose{Commit: a.head})
	if err != nil {
		return wire.Pushed{}, err
	}
	return a.g.Push(ctx, gate.Push{
		PushParams: wire.PushParams{Ref: ref, Commit: a.head, Proof: proof},
		Caller:     a.Caller, Source: quarantine.Local{Reader: a.objects}, Progress: func(string) {},
	})
}

// Submit submits op as the session.
func (a *Agent) Submit(op oplog.Op, payloads ...oplog.Payload) error {
	return a.g.submit(a.Caller, op, payloads...)
}
