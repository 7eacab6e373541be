// Package gitdir reads the objects and refs of a Git directory, in process.
//
// It uses go-git's index and delta code and not its file store, which takes
// one reader at a time, misses repacks, and maps a whole pack at its first read.
package gitdir

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"lonca.dev/lonca/internal/base/recent"
	"lonca.dev/lonca/internal/git/object"
)

// Objects is an object.Reader that is safe for concurrent use and follows repacks.
type Objects struct {
	dir    string
	recent *recent.Cache[object.ID, object.Object]
	bases  *recent.Cache[place, object.Object]
	// pinned has objects by their IDs.
	pinned sync.Map

	mu sync.Mutex
	// packs are by the name of their index. The map is replaced and never changed.
	packs map[string]*pack
}

// OpenObjects reads the objects of the Git directory dir. Close it when done.
func OpenObjects(dir string) *Objects {
	const keptBytes = 16 << 20
	sizeOf := func(obj object.Object) int { return cap(obj.Data) }
	return &Objects{
		dir:    filepath.Join(dir, "objects"),
		recent: recent.New[object.ID](keptBytes, sizeOf), bases: recent.New[place](keptBytes, sizeOf),
	}
}

// LoosePath returns where id is stored if it is in no pack.
func (o *Objects) LoosePath(id object.ID) string { return loosePath(o.dir, id) }

func loosePath(objectsDir string, id object.ID) string {
	name := id.String()
	return filepath.Join(objectsDir, name[:2], name[2:])
}

// Read implements object.Reader.
func (o *Objects) Read(id object.ID) (object.Object, error) { return o.find(id, math.MaxUint64) }

// Find implements object.Finder. The content of a large blob is checked only as it is read.
func (o *Objects) Find(id object.ID) (object.Object, error) { return o.find(id, object.LargeBytes) }

// Loose returns an object if it is in a file of its own, and not large. It opens no pack.
func (o *Objects) Loose(id object.ID) (object.Object, bool) {
	obj, err := o.read(nil, id, object.LargeBytes)
	return obj, err == nil && obj.Stored == nil
}

func (o *Objects) find(id object.ID, most uint64) (object.Object, error) {
	if obj, ok := o.recent.Get(id); ok {
		return obj, nil
	}
	o.mu.Lock()
	packs := o.packs
	o.mu.Unlock()
	for {
		obj, err := o.read(packs, id, most)
		if err == nil {
			o.Remember(obj)
			return obj, nil
		}
		if pinned, ok := o.pinned.Load(id); ok {
			obj, _ = pinned.(object.Object)
			return obj, nil
		}
		// It may have moved into a pack that is new since we looked.
		latest, refreshErr := o.refresh()
		if maps.Equal(latest, packs) {
			if refreshErr != nil && errors.Is(err, object.ErrMissing) {
				err = refreshErr
			}
			return object.Object{}, fmt.Errorf("%s: %w", id, err)
		}
		packs = latest
	}
}

// Remember makes an object that was just written quick to read.
func (o *Objects) Remember(obj object.Object) {
	if obj.Stored == nil {
		o.recent.Put(obj.ID, obj)
	}
}

// Pin makes an object readable that cannot be written.
func (o *Objects) Pin(obj object.Object) { o.pinned.Store(obj.ID, obj) }

// read returns the first whole copy of id.
func (o *Objects) read(packs map[string]*pack, id object.ID, most uint64) (object.Object, error) {
	failure := object.ErrMissing
	whole := func(stored object.Object, err error) (object.Object, bool) {
		if blob, ok := stored.Stored.(*large); ok {
			blob.objects = o
			blob.id = id
			stored.ID = id
			return stored, true
		}
		if err == nil {
			stored = object.New(stored.Type, stored.Data)
			if stored.ID == id {
				return stored, true
			}
			err = errDamaged
		}
		if !errors.Is(err, object.ErrMissing) {
			failure = err
		}
		return object.Object{}, false
	}
	for _, p := range packs {
		if obj, ok := whole(p.read(id, most)); ok {
			return obj, nil
		}
	}
	if obj, ok := whole(readLoose(o.LoosePath(id), most)); ok {
		return obj, nil
	}
	return object.Object{}, failure
}

// refresh returns the packs that are there now, and why any could not be opened.
func (o *Objects) refresh() (map[string]*pack, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	dir := filepath.Join(o.dir, "pack")
	entries, _ := os.ReadDir(dir) // no directory is no packs
	packs := make(map[string]*pack)
	var failure error
	for _, e := range entries {
		name := e.Name()
		if p := o.packs[name]; p != nil {
			packs[name] = p
		} else if strings.HasSuffix(name, ".idx") && !strings.HasPrefix(name, ".") {
			if p, err := openPack(filepath.Join(dir, name), o.bases); err == nil {
				packs[name] = p
			} else if !errors.Is(err, os.ErrNotExist) { // a repack is removing it
				failure = err
			}
		}
	}
	o.replacePacks(packs)
	return packs, failure
}

// replacePacks closes the packs that have gone. A read that is using one fails, and looks again.
func (o *Objects) replacePacks(packs map[string]*pack) {
	for name, p := range o.packs {
		if packs[name] == nil {
			_ = p.file.Close() // it was only read
		}
	}
	o.packs = packs
}

// Close releases the open packs.
func (o *Objects) Close() error {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.replacePacks(nil)
	return nil
}
