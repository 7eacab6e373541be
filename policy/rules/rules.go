// Package rules evaluates policy.cedar.
//
// Cedar knows permit and forbid. A forbid annotated @escalate asks for
// people's approval instead of denying, and one annotated @report only says
// what it would have done. A rule that errors denies, where Cedar alone would skip it.
package rules

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/cedar-policy/cedar-go"

	"lonca.dev/lonca/policy/settings"
)

// maxBrackets bounds how deep Cedar's parser can recurse. It has no limit of
// its own, and running out of stack ends the process.
const maxBrackets = 16 << 10

// Rule is one statement of policy.cedar.
type Rule struct {
	// ID is the @id annotation, or else "rule" and the statement's number.
	ID string
	// Reason is the @reason annotation, for whoever the rule stops.
	Reason string
	// Approvals is how many people an escalating rule asks for. Zero denies.
	Approvals int
	// Report means that the rule is noted in the log and not enforced.
	Report bool

	policy *cedar.Policy
}

// Set is a parsed policy.cedar.
type Set struct {
	permits, forbids group
}

// group is a cedar.PolicyIterator that keeps the file's order.
type group []*Rule

func (g group) All() iter.Seq2[cedar.PolicyID, *cedar.Policy] {
	return func(yield func(cedar.PolicyID, *cedar.Policy) bool) {
		for _, r := range g {
			if !yield(cedar.PolicyID(r.ID), r.policy) {
				return
			}
		}
	}
}

func (g group) find(id cedar.PolicyID) *Rule {
	if i := slices.IndexFunc(g, func(r *Rule) bool { return r.ID == string(id) }); i >= 0 {
		return g[i]
	}
	return nil
}

func (s *Set) find(id cedar.PolicyID) *Rule { return cmp.Or(s.permits.find(id), s.forbids.find(id)) }

// MostApprovals returns the most people that any enforced rule asks for.
func (s *Set) MostApprovals() int {
	most := 0
	for _, r := range s.forbids {
		if !r.Report {
			most = max(most, r.Approvals)
		}
	}
	return most
}

// Source returns the Cedar text of a rule, or "" if there is none with that ID.
func (s *Set) Source(id string) string {
	if r := s.find(cedar.PolicyID(id)); r != nil {
		return string(r.policy.MarshalCedar())
	}
	return ""
}

// Statements returns each rule as text writes it, by its ID.
func Statements(text string) (map[string]string, error) {
	s, err := Parse(text)
	if err != nil {
		return nil, err
	}
	statements := make(map[string]string)
	for _, r := range slices.Concat(s.permits, s.forbids) {
		rest := text[r.policy.Position().Offset:]
		// A semicolon may also be in a string or a comment.
		for end, c := range rest {
			if c == ';' && new(cedar.Policy).UnmarshalCedar([]byte(rest[:end+1])) == nil {
				statements[r.ID] = rest[:end+1]
				break
			}
		}
	}
	return statements, nil
}

// Parse reads policy.cedar.
func Parse(text string) (*Set, error) {
	if len(text) > settings.MaxBytes {
		return nil, fmt.Errorf("policy.cedar is larger than %d bytes", settings.MaxBytes)
	}
	if strings.Count(text, "(")+strings.Count(text, "[")+strings.Count(text, "{") > maxBrackets {
		return nil, fmt.Errorf("policy.cedar opens more than %d brackets", maxBrackets)
	}
	policies, err := cedar.NewPolicyListFromBytes("policy.cedar", []byte(text))
	if err != nil {
		return nil, fmt.Errorf("policy.cedar: %w", err)
	}
	var s Set
	for i, p := range policies {
		r, err := newRule(p, i+1)
		if err == nil && s.find(cedar.PolicyID(r.ID)) != nil {
			err = fmt.Errorf("two rules have the id %q", r.ID)
		}
		if err != nil {
			return nil, fmt.Errorf("policy.cedar line %d: %w", p.Position().Line, err)
		}
		if p.Effect() == cedar.Permit {
			s.permits = append(s.permits, r)
		} else {
			s.forbids = append(s.forbids, r)
		}
	}
	return &s, nil
}

func newRule(p *cedar.Policy, number int) (*Rule, error) {
	notes := p.Annotations()
	r := &Rule{ID: cmp.Or(string(notes["id"]), "rule"+strconv.Itoa(number)), Reason: string(notes["reason"]), policy: p}
	_, r.Report = notes["report"]
	if r.Report && p.Effect() != cedar.Forbid {
		return nil, errors.New("@report goes on a forbid")
	}
	if count, ok := notes["escalate"]; ok {
		var err error
		r.Approvals, err = strconv.Atoi(cmp.Or(string(count), "1"))
		if err != nil || r.Approvals < 1 || p.Effect() != cedar.Forbid {
			return nil, errors.New(`@escalate goes on a forbid and takes a number of people, as in @escalate("2")`)
		}
	}
	return r, nil
}

// Outcome is what the rules say of one request.
type Outcome struct {
	// Permitted is whether any permit applies.
	Permitted bool
	// Forbids are the forbids that apply, in the file's order.
	Forbids []*Rule
	// Errors are the rules that could not be evaluated.
	Errors []Error
}

// Error is why a rule could not be evaluated.
type Error struct {
	*Rule
	Message string
}

// Evaluate applies every rule to req.
func (s *Set) Evaluate(req cedar.Request) Outcome {
	decision, permits := cedar.Authorize(s.permits, nil, req)
	_, forbids := cedar.Authorize(s.forbids, nil, req)
	out := Outcome{Permitted: decision == cedar.Allow}
	for _, e := range slices.Concat(permits.Errors, forbids.Errors) {
		out.Errors = append(out.Errors, Error{s.find(e.PolicyID), e.Message})
	}
	for _, reason := range forbids.Reasons {
		out.Forbids = append(out.Forbids, s.forbids.find(reason.PolicyID))
	}
	return out
}
