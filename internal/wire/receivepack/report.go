package receivepack

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"lonca.dev/lonca/internal/base/fault"
	"lonca.dev/lonca/internal/base/text"
	"lonca.dev/lonca/internal/git/object"
	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/internal/wire"
)

// Answer is what Git is told of one ref.
type Answer struct {
	Ref string
	// Refusal is empty for a ref that was taken.
	Refusal string
	// UpToDate means that there was nothing to do.
	UpToDate bool
	// Option, if set, is an "option" line that follows the "ok".
	Option string
}

// Reporter reports on one push.
type Reporter struct {
	// Stderr is to the user.
	Stderr io.Writer
	// Remote is the name that the user's Git knows the repository by, if that is known.
	Remote string
	// What the push's flags have asked for.
	Quiet, Atomic bool
	// Frames is set for a program that reads Stderr. Each message is then a line that holds a wire.Frame.
	Frames bool
	// Objects reads the pushed commits, by which several refs are put in order.
	Objects object.Reader
}

// Push hands each ref to push and returns the answers. Several branches are all proposed before any is tested
// or waited for, so that a stack takes one run. Tags go last, since they may name what the others land.
func (r *Reporter) Push(refs []wire.PushParams, push func(wire.PushParams) (wire.Pushed, error)) []Answer {
	if r.Atomic && len(refs) > 1 {
		return r.refuseAtomic(refs)
	}
	var answers []Answer
	var pending []wire.PushParams
	send := func(p wire.PushParams) {
		switch pushed, err := push(p); {
		case err != nil:
			answers = append(answers, r.refuse(p, err))
		case pushed.Pending:
			p.More = false
			p.Later = false
			p.Await = &pushed
			pending = append(pending, p)
		default:
			answers = append(answers, r.accept(p, pushed))
		}
	}
	branches := slices.DeleteFunc(slices.Clone(refs), wire.PushParams.IsTag)
	bottomUp(branches, r.Objects)
	for i, p := range branches {
		p.More = i < len(branches)-1
		p.Later = len(branches) > 1
		send(p)
	}
	for _, p := range pending {
		send(p)
	}
	for _, p := range refs {
		if p.IsTag() {
			send(p)
		}
	}
	return answers
}

func (r *Reporter) refuseAtomic(refs []wire.PushParams) (answers []Answer) {
	err := fault.Refusef("an atomic push takes one ref, since each is an operation of its own").
		Hintf("push one ref, or leave out --atomic")
	for _, p := range refs {
		answers = append(answers, r.refuse(p, err))
	}
	return answers
}

// Fail tells of an error that ends the whole push.
func (r *Reporter) Fail(err error) {
	failure := fault.From(err)
	failure.Hint = text.ForRemote(failure.Hint, r.Remote)
	if r.Frames {
		r.send(wire.Frame{Error: failure})
		return
	}
	fault.Print(r.Stderr, "lonca", failure)
}

func (r *Reporter) send(frame wire.Frame) {
	_ = json.NewEncoder(r.Stderr).Encode(frame) // like every other print
}

func (r *Reporter) refuse(p wire.PushParams, err error) Answer {
	r.Fail(err)
	if p.IsTag() {
		return Answer{Ref: p.Ref, Refusal: "not tagged, see above"}
	}
	return Answer{Ref: p.Ref, Refusal: "not landed, see above"}
}

// accept answers so that trunk's tracking ref moves only for a change that has landed.
func (r *Reporter) accept(p wire.PushParams, pushed wire.Pushed) Answer {
	if pushed.UpToDate && !p.IsTag() {
		pushed.Message = fmt.Sprintf("commit %s has landed already%s", p.Commit.Short(), pushed.Message)
	}
	switch {
	case r.Frames:
		result, _ := json.Marshal(pushed) // it came as JSON
		r.send(wire.Frame{Result: result})
	case pushed.UpToDate || pushed.Status == oplog.Landed && !p.DryRun:
		r.Say(pushed.Message)
	default:
		r.print(pushed.Message)
	}
	answer := Answer{Ref: p.Ref, UpToDate: pushed.UpToDate}
	switch topic := oplog.BranchPrefix + pushed.Topic; {
	case pushed.Topic != "" && p.Ref == topic:
	case pushed.Topic != "":
		answer.Option = "option refname " + topic
	case pushed.Status != oplog.Landed && pushed.Change != "":
		answer.Option = "option refname " + oplog.ChangePrefix + string(pushed.Change)
	case !pushed.Base.IsZero():
		answer.Option = fmt.Sprintf("option old-oid %s", pushed.Base)
	}
	return answer
}

// Say shows the user a message, unless they asked for quiet.
func (r *Reporter) Say(message string) {
	if r.Frames {
		r.send(wire.Frame{Event: &wire.Event{Progress: message}})
	} else if !r.Quiet {
		r.print(message)
	}
}

func (r *Reporter) print(message string) {
	if message != "" {
		message = text.ForRemote(message, r.Remote)
		fmt.Fprintf(r.Stderr, "lonca: %s\n", strings.ReplaceAll(text.Block(message), "\n", "\n  "))
	}
}
