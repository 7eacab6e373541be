package vault

import (
	"fmt"

	"lonca.dev/lonca/internal/git/object"
	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/internal/store/journal"
)

// EncodeObjects returns the payload that holds a push's objects until it lands.
func EncodeObjects(objects []object.Object) []byte {
	return (&journal.Batch{Objects: objects}).Append(nil)
}

// ReadObjects returns the objects in a payload that EncodeObjects made.
func (v *Vault) ReadObjects(ref oplog.Private) ([]object.Object, error) {
	p, err := v.Read(ref)
	if err != nil {
		return nil, err
	}
	batch, err := journal.ParseBatch(p.Data)
	if err != nil {
		return nil, fmt.Errorf("objects of entry %d: %w", ref.Seq, err)
	}
	return batch.Objects, nil
}
