package vault

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"lonca.dev/lonca/internal/git/object"
	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/internal/store/journal"
)

// A change's content is the objects of its push. The payload that the log has a digest of lists them. A small
// content travels in the journal, objects and all, so that its push needs one sync; a larger one is put on the
// shelf first, and only its list travels.

// inlineBytes is the most that travels in the journal.
const inlineBytes = 1 << 20

// listMark opens a list. No batch of objects starts with it.
const listMark = 'k'

// Keep returns content for the journal, once all that this does not carry is on disk. The caller sets the entry's
// position, or calls Discard.
func (v *Vault) Keep(ctx context.Context, objects []object.Object) (journal.Sealed, error) {
	p := oplog.NewPayload(encodeList(objects))
	digest := p.Digest()
	var err error
	if int64(len(p.Data))+object.SizeOf(objects) <= inlineBytes {
		p.Data, err = encodeInline(objects)
	} else {
		err = v.shelf.add(ctx, content{ref: oplog.Private{Digest: digest}, salt: p.Salt, objects: objects})
	}
	if err != nil {
		return journal.Sealed{}, fmt.Errorf("keep the pushed objects: %w", err)
	}
	sealed := v.Seal(digest, p)
	sealed.Content = true
	return sealed, nil
}

// Discard undoes Keep for content that is not logged after all.
func (v *Vault) Discard(kept journal.Sealed) { v.shelf.drop(kept.Digest) }

// Forget drops content that is no longer needed. Tidy frees its space.
func (v *Vault) Forget(ref oplog.Private) {
	v.mu.Lock()
	_, held := v.held[ref]
	delete(v.held, ref)
	v.mu.Unlock()
	if held || v.shelf.load() == nil { // what stays is dropped when its time comes
		v.shelf.drop(ref.Digest)
	}
}

// ReadObjects returns a change's content, or ErrGone. Objects that are on the shelf stay there until they are read.
func (v *Vault) ReadObjects(ref oplog.Private) ([]object.Object, error) {
	if sealed, held := v.findHeld(ref); held {
		if c, err := v.openContent(sealed); err != nil || !c.listed {
			return c.objects, err
		}
	}
	if objects, err := v.shelf.objectsOf(ref.Digest); !errors.Is(err, ErrGone) {
		return objects, err
	}
	box, err := v.segments.read(ref) // where format 1 kept it
	if err != nil {
		return nil, err
	}
	c, err := v.openContent(journal.Sealed{Private: ref, Box: box})
	return c.objects, err
}

// content is one change's.
type content struct {
	ref     oplog.Private
	salt    []byte
	objects []object.Object
	// listed means that the objects have a size, and nothing to read.
	listed bool
}

func (k *keys) openContent(sealed journal.Sealed) (content, error) {
	p, err := k.open(sealed)
	if err != nil {
		return content{}, err
	}
	c := content{ref: sealed.Private, salt: p.Salt, listed: len(p.Data) > 0 && p.Data[0] == listMark}
	if c.listed {
		c.objects, err = parseList(p.Data[1:])
	} else {
		c.objects, err = parseInline(p.Data)
	}
	if err != nil {
		return content{}, fmt.Errorf("objects of entry %d: %w", sealed.Seq, err)
	}
	return c, nil
}

func encodeInline(objects []object.Object) ([]byte, error) {
	batch := journal.Batch{Objects: make([]object.Object, len(objects))}
	for i, obj := range objects {
		var err error
		if batch.Objects[i], err = obj.Load(); err != nil {
			return nil, err
		}
	}
	return batch.Append(nil), nil
}

func parseInline(data []byte) ([]object.Object, error) {
	batch, err := journal.ParseBatch(data)
	if err != nil {
		return nil, err
	}
	for i, obj := range batch.Objects { // one that stays in a cache must not keep all the others
		batch.Objects[i].Data = bytes.Clone(obj.Data)
	}
	return batch.Objects, nil
}

// A list has the ID, the type and the size of each object.
const listedBytes = len(object.ID{}) + 1 + 8

func encodeList(objects []object.Object) []byte {
	list := append(make([]byte, 0, 1+len(objects)*listedBytes), listMark)
	for _, obj := range objects {
		list = append(append(list, obj.ID[:]...), byte(obj.Type))
		list = binary.BigEndian.AppendUint64(list, uint64(obj.Size()))
	}
	return list
}

func parseList(list []byte) ([]object.Object, error) {
	const idBytes = len(object.ID{})
	if len(list)%listedBytes != 0 {
		return nil, errors.New("malformed list")
	}
	objects := make([]object.Object, 0, len(list)/listedBytes)
	for ; len(list) > 0; list = list[listedBytes:] {
		size := listedSize(binary.BigEndian.Uint64(list[idBytes+1:]))
		objects = append(objects, object.Object{ID: object.ID(list), Type: object.Type(list[idBytes]), Stored: size})
	}
	return objects, nil
}

// listedSize is the object.Stored of an object that is only listed.
type listedSize int64

func (s listedSize) Size() int64                { return int64(s) }
func (listedSize) Open() (io.ReadCloser, error) { return nil, errDropped }
