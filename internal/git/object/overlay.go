package object

import "fmt"

// Overlay holds objects in memory in front of a Reader: a push in quarantine,
// or a merge that has not landed. It is not safe for concurrent writes.
type Overlay struct {
	under Reader
	byID  map[ID]Object
	order []Object
}

// NewOverlay returns an overlay that holds objects. Under may be nil.
func NewOverlay(under Reader, objects ...Object) *Overlay {
	o := &Overlay{under: under, byID: make(map[ID]Object, len(objects))}
	o.Add(objects...)
	return o
}

// Add keeps objects.
func (o *Overlay) Add(objects ...Object) {
	for _, obj := range objects {
		if !o.Holds(obj.ID) {
			o.byID[obj.ID] = obj
			o.order = append(o.order, obj)
		}
	}
}

// Write keeps a new object and returns its ID.
func (o *Overlay) Write(t Type, data []byte) ID {
	obj := New(t, data)
	o.Add(obj)
	return obj.ID
}

// Holds reports whether id is in the overlay itself.
func (o *Overlay) Holds(id ID) bool {
	_, ok := o.byID[id]
	return ok
}

// Objects returns what the overlay itself holds, in the order it was added.
func (o *Overlay) Objects() []Object { return o.order }

// Read implements Reader.
func (o *Overlay) Read(id ID) (Object, error) {
	if obj, ok := o.byID[id]; ok {
		return obj, nil
	}
	if o.under == nil {
		return Object{}, fmt.Errorf("%s: %w", id, ErrMissing)
	}
	return o.under.Read(id)
}
