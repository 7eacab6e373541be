package quarantine

import "lonca.dev/lonca/internal/git/object"

// Local is a Source of objects that the daemon can read for itself.
type Local struct{ object.Reader }

// Fetch implements Source.
func (l Local) Fetch(ids []object.ID, budget int64) ([]object.Object, error) {
	objects := make([]object.Object, len(ids))
	for i, id := range ids {
		var err error
		if objects[i], err = l.Read(id); err != nil {
			return nil, err
		}
		budget -= int64(len(objects[i].Data))
		if budget < 0 {
			return nil, object.ErrTooLarge
		}
	}
	return objects, nil
}
