package gate

import (
	"context"
	"fmt"
	"reflect"

	"lonca.dev/lonca/internal/engine/proposal"
	"lonca.dev/lonca/internal/git/object"
	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/policy"
	"lonca.dev/lonca/policy/rules"
)

// gatherEvidence adds to op the evidence that the daemon finds in a push. A push
// with a secret gets no facts, since a path or a symbol's name may be the value.
func (g *Gate) gatherEvidence(
	ctx context.Context, op *oplog.Propose, objects *object.Overlay, history proposal.History,
) (err error) {
	// The facts come first, because they refuse a push that is too large to scan.
	op.Facts, err = g.derive(objects, history, op.Parent, op.Target)
	if err != nil {
		return err
	}
	op.Secrets = g.scanTexts(appendStrings([][]byte{[]byte(op.Topic)}, reflect.ValueOf(op.Stated)))
	if len(op.Secrets) > 0 {
		op.Stated = oplog.Statement{}
		op.Topic = ""
	} else if op.Secrets, err = g.Scanner().ScanPush(ctx, objects, history); err != nil {
		return fmt.Errorf("scan for secrets: %w", err)
	}
	if len(op.Secrets) > 0 {
		op.Facts = oplog.Facts{}
		return nil
	}
	if op.Carries, err = g.carried(objects, history); err != nil {
		return err
	}
	return g.addFindings(op, objects, history)
}

// SchemaError returns how new rules depart from the schema, or "". Rules that are
// in effect pass, so that a release with another schema does not block a change of settings.
func (g *Gate) SchemaError(text string) string {
	var current string
	g.Ledger.Peek(func(s *policy.State) { current = s.Policy.Files.Rules })
	// Decide says what is wrong with rules that do not parse.
	if set, err := rules.Parse(text); err == nil && text != current {
		if err := set.Validate(); err != nil {
			return err.Error()
		}
	}
	return ""
}

// addSchemaEvidence notes in op whether its rules fit the schema, and returns the payload that says how they do not.
func (g *Gate) addSchemaEvidence(c Caller, op *oplog.SetPolicy) (payloads []oplog.Payload) {
	var problem string
	if c.Person != "" {
		problem = g.SchemaError(op.Policy.Rules)
	}
	op.Detail, payloads = oplog.TextPayload(problem)
	op.Invalid = ""
	if problem != "" {
		op.Invalid = oplog.InvalidSchema
	}
	return payloads
}
