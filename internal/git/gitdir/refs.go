package gitdir

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"lonca.dev/lonca/internal/git/object"
)

// Refs says where refs point. An absent ref reads as the zero ID.
type Refs map[string]object.ID

// ParseRefs reads lines of an ID, a space and a name, as Git lists refs. It passes over other lines.
func ParseRefs(listing string) Refs {
	refs := make(Refs)
	for line := range strings.Lines(listing) {
		digits, name, _ := strings.Cut(strings.TrimSpace(line), " ")
		if id, err := object.ParseID(digits); err == nil {
			refs[name] = id
		}
	}
	return refs
}

// ReadRefs returns the packed refs of dir, with those of the given names that
// are stored loose in their place. A loose file that holds no ID reads as absent.
func ReadRefs(dir string, names ...string) (Refs, error) {
	packed, err := os.ReadFile(filepath.Join(dir, "packed-refs"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	refs := ParseRefs(string(packed))
	for _, name := range names {
		if loose, err := os.ReadFile(filepath.Join(dir, name)); err == nil {
			refs[name], _ = object.ParseID(strings.TrimSpace(string(loose)))
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return refs, nil
}

// Names returns the names in order.
func (r Refs) Names() []string { return slices.Sorted(maps.Keys(r)) }

// Packed returns the content of a packed-refs file.
func (r Refs) Packed() []byte {
	b := []byte("# pack-refs with: sorted \n")
	for _, name := range r.Names() {
		if id := r[name]; !id.IsZero() {
			b = append(b, id.String()+" "+name+"\n"...)
		}
	}
	return b
}
