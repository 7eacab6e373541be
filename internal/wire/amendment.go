package wire

import (
	"encoding/json"
	"time"

	"lonca.dev/lonca/internal/oplog"
)

// GetAmendments lists what waits for more people's signatures.
var GetAmendments = Method[None, []Amendment]{Name: "amendments"}

// Amendment is a change of the policy or of the people that too few have signed.
type Amendment struct {
	ID      oplog.AmendmentID `json:"id"`
	Summary string            `json:"summary"`
	Since   time.Time         `json:"since"`
	Signers []string          `json:"signers"`
	Needed  int               `json:"needed"`
	// Kind and Op are what each of them signs.
	Kind oplog.Kind      `json:"kind"`
	Op   json.RawMessage `json:"op"`
	// Patches are what it does to the policy's files.
	Patches []Patch `json:"patches,omitempty"`
}

// Operation returns what is to be signed.
func (a *Amendment) Operation() (oplog.Op, error) {
	op, err := oplog.NewOp(a.Kind)
	if err != nil {
		return nil, err
	}
	return op, json.Unmarshal(a.Op, op)
}
