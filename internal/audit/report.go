package audit

import (
	"cmp"
	"math"
	"slices"
	"time"

	"lonca.dev/lonca/internal/engine"
	"lonca.dev/lonca/internal/git/object"
	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/policy"
)

// maxFindings ends an audit that has made its point.
const maxFindings = 100

// Report is the result of an audit.
type Report struct {
	Repo    string       `json:"repo"`
	Genesis oplog.Digest `json:"genesis"`
	Head    oplog.Head   `json:"head"`
	// Block is the log's last commit.
	Block     object.ID `json:"block,omitzero"`
	Trunk     object.ID `json:"trunk,omitzero"`
	DaemonKey string    `json:"daemon_key"`
	Tally
	// Compared is whether the log was held to a head that was known before. If not, an older copy passes too.
	Compared bool `json:"compared"`
	// Resumed is the entry up to which a checkpoint stood in for the replay.
	Resumed  oplog.Seq `json:"resumed_after,omitempty"`
	Findings []Finding `json:"findings"`
	// Ungated are those of UngatedCount that this replay met, oldest first.
	Ungated []Ungated `json:"ungated,omitempty"`
	// Notices are worth knowing, and no fault.
	Notices []string `json:"notices,omitempty"`
	// State is what the log amounts to, and nil unless the audit passed.
	State *policy.State `json:"-"`
}

// Tally is what the log holds, from its first entry.
type Tally struct {
	Landed int `json:"landed"`
	// UngatedCount is how many commits came from an upstream without going through the gate.
	UngatedCount int `json:"ungated_count,omitempty"`
	// Each entry is in one class: recomputed exactly, replayed from the facts
	// that an older engine recorded, or replayed without its private content.
	Recomputed int        `json:"recomputed"`
	Older      int        `json:"older_engine"`
	Withheld   int        `json:"private"`
	Recoveries []Recovery `json:"recoveries,omitempty"`
}

// Recovery is a daemon key that a person put in place without the old one.
type Recovery struct {
	Entry  oplog.Seq `json:"entry"`
	Person string    `json:"person"`
	Time   time.Time `json:"time"`
}

// Finding is something that the log does not bear out.
type Finding struct {
	// Entry is zero for a finding about the log as a whole, or the refs.
	Entry   oplog.Seq  `json:"entry,omitempty"`
	Kind    oplog.Kind `json:"kind,omitempty"`
	Message string     `json:"message"`
}

// Passed reports whether there are no findings.
func (r Report) Passed() bool { return len(r.Findings) == 0 }

func (t *Tally) count(e *oplog.Entry, private bool) {
	switch {
	case private:
		t.Withheld++
	case e.Engine < engine.Version:
		t.Older++
	default:
		t.Recomputed++
	}
}

// sortFindings keeps the earliest, in the log's order and with those about no entry last.
func (r *Report) sortFindings() {
	place := func(f Finding) oplog.Seq { return cmp.Or(f.Entry, math.MaxUint64) }
	slices.SortStableFunc(r.Findings, func(a, b Finding) int { return cmp.Compare(place(a), place(b)) })
	r.Findings = append([]Finding{}, r.Findings[:min(len(r.Findings), maxFindings)]...)
}
