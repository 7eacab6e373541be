package journal_test

import (
	"reflect"
	"testing"

	"lonca.dev/lonca/internal/git/gitdir"
	"lonca.dev/lonca/internal/git/object"
	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/internal/store/journal"
)

func FuzzParseBatch(f *testing.F) {
	f.Add((&journal.Batch{
		Lines:   []journal.Line{{Seq: 7, Bytes: []byte("line")}},
		Objects: []object.Object{object.New(object.TypeBlob, []byte("blob"))},
		Sealed:  []journal.Sealed{{Private: oplog.Private{Seq: 7, Digest: oplog.Digest{1}}, Box: []byte("box")}},
		Refs:    gitdir.Refs{oplog.Ref: {2}},
	}).Append(nil))
	f.Fuzz(func(t *testing.T, data []byte) {
		batch, err := journal.ParseBatch(data)
		if err != nil {
			return
		}
		if again, err := journal.ParseBatch(batch.Append(nil)); err != nil || !reflect.DeepEqual(again, batch) {
			t.Fatalf("%+v came back as %+v: %v", batch, again, err)
		}
	})
}
