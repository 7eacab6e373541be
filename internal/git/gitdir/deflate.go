package gitdir

import (
	"bytes"
	"crypto/sha1" //nolint:gosec // it is the checksum of Git's format
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io"
	"sync"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/idxfile"
	"github.com/klauspost/compress/zlib"

	"lonca.dev/lonca/internal/git/object"
)

var compressors = sync.Pool{New: func() any {
	w, _ := zlib.NewWriterLevel(nil, zlib.BestSpeed) // the level is valid
	return w
}}

// deflate writes a header and the content of obj to out, compressed.
func deflate(out io.Writer, header []byte, obj object.Object) error {
	w, _ := compressors.Get().(*zlib.Writer)
	defer compressors.Put(w)
	w.Reset(out)
	if _, err := w.Write(header); err != nil {
		return err
	}
	if err := obj.CopyTo(w); err != nil {
		return err
	}
	return w.Close()
}

// writeLoose writes the content of an object's own file.
func writeLoose(w io.Writer, obj object.Object) error {
	return deflate(w, fmt.Appendf(nil, "%s %d\x00", obj.Type, obj.Size()), obj)
}

// EncodeLoose returns that content for an object that is in memory, which cannot fail.
func EncodeLoose(obj object.Object) []byte {
	var b bytes.Buffer
	_ = writeLoose(&b, obj)
	return b.Bytes()
}

// writePack streams a pack of distinct objects to w, with no deltas, and returns what writes its index.
func writePack(w io.Writer, objects []object.Object) (writeIndex func(io.Writer) error, err error) {
	sum := sha1.New()
	crc := crc32.NewIEEE()
	var written counter
	out := io.MultiWriter(w, sum, crc, &written)
	if _, err := out.Write(binary.BigEndian.AppendUint32([]byte("PACK\x00\x00\x00\x02"),
		uint32(len(objects)))); err != nil {
		return nil, err
	}
	var index idxfile.Writer
	for _, obj := range objects {
		offset := uint64(written)
		crc.Reset()
		if _, err := out.Write(typeAndSize(obj)); err != nil {
			return nil, err
		}
		if err := deflate(out, nil, obj); err != nil {
			return nil, err
		}
		index.Add(plumbing.Hash(obj.ID), offset, crc.Sum32())
	}
	checksum := plumbing.Hash(sum.Sum(nil))
	if _, err := w.Write(checksum[:]); err != nil {
		return nil, err
	}
	if err := index.OnFooter(checksum); err != nil {
		return nil, err
	}
	made, err := index.Index()
	return func(w io.Writer) error {
		_, err := idxfile.NewEncoder(w).Encode(made)
		return err
	}, err
}

// typeAndSize returns what readTypeAndSize reads.
func typeAndSize(obj object.Object) []byte {
	size := uint64(obj.Size())
	first := byte(obj.Type)<<4 | byte(size&0x0f)
	if size>>4 == 0 {
		return []byte{first}
	}
	return binary.AppendUvarint([]byte{first | 0x80}, size>>4)
}

// counter counts the bytes that are written to it.
type counter int64

func (c *counter) Write(p []byte) (int, error) {
	*c += counter(len(p))
	return len(p), nil
}
