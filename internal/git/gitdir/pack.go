package gitdir

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/idxfile"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
	gitbinary "github.com/go-git/go-git/v5/utils/binary"

	"lonca.dev/lonca/internal/base/recent"
	"lonca.dev/lonca/internal/git/object"
)

// MaxDeltaDepth is the longest chain of deltas that Git will write.
const MaxDeltaDepth = 4095

// pack is one open pack. Any number of goroutines can read it at once.
type pack struct {
	file  *os.File
	index *idxfile.MemoryIndex
	// bases are the objects that deltas were last applied to, shared by all packs.
	bases *recent.Cache[place, object.Object]
}

// place is where an object is stored.
type place struct {
	pack   *pack
	offset int64
}

func openPack(indexPath string, bases *recent.Cache[place, object.Object]) (*pack, error) {
	f, err := os.Open(indexPath)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	p := &pack{index: idxfile.NewMemoryIndex(), bases: bases}
	if err := idxfile.NewDecoder(f).Decode(p.index); err != nil {
		return nil, fmt.Errorf("%s: %w", indexPath, err)
	}
	p.file, err = os.Open(strings.TrimSuffix(indexPath, ".idx") + ".pack")
	return p, err
}

// read returns the type and content of id, or object.ErrMissing.
// It leaves in the pack a blob of more than most bytes, unless that is stored as a delta.
func (p *pack) read(id object.ID, most uint64) (object.Object, error) {
	offset, err := p.index.FindOffset(plumbing.Hash(id))
	if errors.Is(err, plumbing.ErrObjectNotFound) {
		return object.Object{}, object.ErrMissing
	}
	if err != nil {
		return object.Object{}, err
	}
	return p.readAt(offset, 0, most)
}

func (p *pack) readAt(offset int64, depth int, most uint64) (object.Object, error) {
	if obj, ok := p.bases.Get(place{p, offset}); ok {
		return obj, nil
	}
	if offset < 0 || depth > MaxDeltaDepth {
		return object.Object{}, errDamaged
	}
	obj, baseOffset, err := p.readEntry(offset, most)
	if err == nil && obj.Type.IsDelta() {
		var base object.Object
		if base, err = p.readAt(baseOffset, depth+1, math.MaxUint64); err == nil {
			obj.Type = base.Type
			obj.Data, err = packfile.PatchDelta(base.Data, obj.Data)
		}
	}
	if err == nil && depth > 0 {
		p.bases.Put(place{p, offset}, obj)
	}
	return obj, err
}

// readEntry returns what is stored at offset, and if that is a delta, where its base is.
func (p *pack) readEntry(offset int64, most uint64) (obj object.Object, base int64, err error) {
	in := newInflater(io.NewSectionReader(p.file, offset, math.MaxInt64-offset))
	defer in.release()
	size, err := readTypeAndSize(in.raw, &obj.Type)
	if err != nil {
		return obj, 0, err
	}
	switch obj.Type {
	case object.TypeBlob:
		if size > most {
			obj.Stored = &large{size: int64(min(size, math.MaxInt64)), path: p.file.Name(), offset: offset}
			return obj, 0, nil
		}
	case plumbing.OFSDeltaObject:
		base, err = gitbinary.ReadVariableWidthInt(in.raw)
		base = offset - base
	case plumbing.REFDeltaObject:
		var id plumbing.Hash
		if _, err = io.ReadFull(in.raw, id[:]); err == nil {
			base, err = p.index.FindOffset(id)
		}
	default:
	}
	if err == nil {
		err = in.start()
	}
	if err == nil {
		obj.Data, err = in.read(size)
	}
	return obj, base, err
}

// readTypeAndSize reads an entry's header: three bits of type and four of size, then the rest of the size.
func readTypeAndSize(r *bufio.Reader, kind *object.Type) (size uint64, err error) {
	first, err := r.ReadByte()
	*kind = object.Type(first >> 4 & 7)
	if first&0x80 != 0 {
		size, err = binary.ReadUvarint(r)
	}
	return size<<4 | uint64(first&0x0f), err
}
