package vault

import (
	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/internal/store/journal"
)

// Import takes in a segment of another vault, which has the given key. It
// leaves out what belongs to entries past last, whose places others will take.
func (v *Vault) Import(segment []byte, key Key, last oplog.Seq) error {
	batch, err := journal.ParseBatch(segment)
	if err != nil {
		return err
	}
	other, err := Open("", key, v.disk)
	if err != nil {
		return err
	}
	other.Hold(batch.Sealed)
	var taken []journal.Sealed
	for _, s := range batch.Sealed {
		if s.Seq > last {
			continue
		}
		p, err := other.Read(s.Private)
		if err != nil {
			return err
		}
		s.Box = v.Seal(s.Digest, p).Box
		taken = append(taken, s)
	}
	v.Hold(taken)
	return v.Settle(taken)
}
