package remote

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"lonca.dev/lonca/internal/client"
	"lonca.dev/lonca/internal/client/hook"
	"lonca.dev/lonca/internal/git/gitcmd"
	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/internal/oplog/pushopt"
	"lonca.dev/lonca/internal/wire"
	"lonca.dev/lonca/internal/wire/receivepack"
)

// list names the gated branches and the topics without saying where they are. Git refuses a push
// that it can see is behind before a helper hears of it, and the gate would have merged it.
func (h *Helper) list(ctx context.Context) error {
	target, err := client.Call(ctx, h.Client, wire.GetPushTarget, wire.None{})
	if err != nil {
		return err
	}
	h.repo = target.Repo
	h.routes = target.Routes
	branches := slices.Concat([]string{h.routes.Trunk}, h.routes.Further, target.Topics)
	slices.Sort(branches)
	args := gitArguments()
	var list []byte
	for _, branch := range slices.Compact(branches) { // a branch may have taken the name of a topic that has landed
		list = fmt.Appendf(list, "%s %s\n", h.expected(args, branch), oplog.BranchPrefix+branch)
	}
	for ref, id := range target.Tags {
		list = fmt.Appendf(list, "%s %s\n", id, ref)
	}
	_, err = h.Out.Write(append(list, '\n'))
	return err
}

// pushBatch reads the rest of a batch of push commands, and answers each.
func (h *Helper) pushBatch(ctx context.Context, spec string) error {
	var refs []wire.PushParams
	meant := make(map[string]string)
	more := true
	for more {
		p, err := h.parseSpec(spec)
		if err != nil {
			return err
		}
		line, err := h.readLine()
		if err != nil {
			return err
		}
		refs = append(refs, p)
		source, _, _ := strings.Cut(strings.TrimPrefix(spec, "+"), ":")
		meant[p.Ref] = h.meantRef(ctx, source, p.Ref)
		spec, more = strings.CutPrefix(line, "push ")
	}
	h.Report.Objects = h.objects
	var reply []byte
	for _, answer := range h.Report.Push(refs, func(p wire.PushParams) (wire.Pushed, error) {
		p.Ref = meant[p.Ref]
		return h.push(ctx, p)
	}) {
		reply = appendAnswer(reply, answer)
	}
	_, err := h.Out.Write(append(reply, '\n'))
	return err
}

// parseSpec reads "[+]SOURCE:REF".
func (h *Helper) parseSpec(spec string) (p wire.PushParams, err error) {
	spec, forced := strings.CutPrefix(spec, "+")
	colon := strings.LastIndexByte(spec, ':')
	p.Ref = spec[colon+1:]
	p.Force = forced || h.force
	if colon > 0 {
		p.Commit, err = h.objects.Resolve(spec[:colon])
	}
	return p, err
}

// meantRef returns where a push of source to ref is meant to go.
//
// A workspace is set up so that a plain git push sends HEAD to trunk, from any branch or from none. On a
// branch that git push -u has given a topic, it must go to that. Git cannot be set up to do both.
func (h *Helper) meantRef(ctx context.Context, source, ref string) string {
	if source != "HEAD" || ref != oplog.BranchPrefix+h.repo.Branch {
		return ref
	}
	if h.objects.head() == ref { // Git is asked if this says nothing
		return ref
	}
	args := gitArguments()
	if len(args) == 0 || slices.ContainsFunc(args, func(arg string) bool { return strings.Contains(arg, "HEAD:") }) {
		return ref
	}
	if topic := (gitcmd.Git{}).Topic(ctx, h.Remote); topic != "" {
		return oplog.BranchPrefix + topic
	}
	return ref
}

func (h *Helper) push(ctx context.Context, p wire.PushParams) (wire.Pushed, error) {
	if p.Await != nil {
		return send(ctx, h.Client, h.objects, p)
	}
	p.DryRun = h.dryRun
	p.Options = h.pushOptions
	moves := h.objects.movesOf(ctx, "HEAD")
	if err := h.checkDropped(ctx, h.objects, moves, p.Commit); err != nil {
		return wire.Pushed{}, err
	}
	p.Copies = copiesIn(moves)
	p.Start = startOf(p.Commit, moves)
	options, err := pushopt.Parse(p.Options)
	if err != nil {
		return wire.Pushed{}, err
	}
	to, _ := h.routes.Find(p.Ref) // the daemon refuses a ref that takes no proposals
	var asked oplog.Op = &oplog.Propose{
		Commit: p.Commit, Target: to.Target, Topic: to.Topic, Draft: options.Draft, Stated: options.Stated,
	}
	if p.IsTag() {
		asked = &oplog.Tag{Ref: p.Ref, Object: p.Commit}
	} else if to.Topic != "" && p.Commit.IsZero() {
		asked = &oplog.DeleteTopic{Topic: to.Topic}
	}
	if h.Client.IsPerson() {
		p.Proof, err = h.Client.Sign(ctx, h.repo, asked)
	} else {
		err = hook.BeforePush(ctx, h.Client)
	}
	if err != nil {
		return wire.Pushed{}, err
	}
	return send(ctx, h.Client, h.objects, p)
}

// send pushes one ref, with whichever objects the daemon asks for.
func send(ctx context.Context, c *client.Client, objects *local, p wire.PushParams) (wire.Pushed, error) {
	return client.Stream(ctx, c, wire.Push, p, objects.whenWanted())
}

func appendAnswer(reply []byte, a receivepack.Answer) []byte {
	switch {
	case a.Refusal != "":
		return fmt.Appendf(reply, "error %s %s\n", a.Ref, a.Refusal)
	case a.UpToDate:
		return fmt.Appendf(reply, "error %s up to date\n", a.Ref)
	case a.Option != "":
		return fmt.Appendf(reply, "ok %s\n%s\n", a.Ref, a.Option)
	default:
		return fmt.Appendf(reply, "ok %s\n", a.Ref)
	}
}
