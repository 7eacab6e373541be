package store

import (
	"bytes"
	"fmt"
	"slices"
	"sync"

	"github.com/klauspost/compress/zlib"

	"lonca.dev/lonca/internal/git/object"
)

var compressors = sync.Pool{New: func() any {
	w, _ := zlib.NewWriterLevel(nil, zlib.BestSpeed) // the level is valid
	return w
}}

// restoreObjects writes each object that the store cannot read whole.
func (s *Store) restoreObjects(objects []object.Object) error {
	return s.writeObjects(slices.DeleteFunc(objects, func(obj object.Object) bool {
		_, err := s.Read(obj.ID)
		return err == nil
	}))
}

// writeObjects does not look whether the store has them, since it nearly never does.
func (s *Store) writeObjects(objects []object.Object) error {
	for _, obj := range objects {
		if err := s.writeLoose(obj); err != nil {
			return err
		}
		s.Remember(obj)
	}
	return nil
}

func (s *Store) writeLoose(obj object.Object) error {
	return s.temps.Replace(s.LoosePath(obj.ID), encodeLoose(obj))
}

// encodeLoose returns the content of an object's own file. It writes to memory, which cannot fail.
func encodeLoose(obj object.Object) []byte {
	var b bytes.Buffer
	w, _ := compressors.Get().(*zlib.Writer)
	defer compressors.Put(w)
	w.Reset(&b)
	fmt.Fprintf(w, "%s %d\x00", obj.Type, len(obj.Data))
	_, _ = w.Write(obj.Data)
	_ = w.Close()
	return b.Bytes()
}
