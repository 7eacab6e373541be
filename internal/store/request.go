package store

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"

	"lonca.dev/lonca/internal/git/object"
)

// Asked is what a fetch asks for first.
type Asked struct {
	// Prefixes are how the refs start that it wants listed. All means that it has given none.
	Prefixes []string
	All      bool
	// Own means that it cannot say, as in the legacy protocol.
	Own bool
	// Missing are the objects that it wants by their names, and that the store lacks.
	Missing map[object.ID]bool
}

// Lists reports whether the fetch would list ref.
func (a Asked) Lists(ref string) bool {
	return a.All || a.Own ||
		slices.ContainsFunc(a.Prefixes, func(prefix string) bool { return strings.HasPrefix(ref, prefix) })
}

// request is what a client sends up to a flush: a command of version 2, or the wants of the legacy protocol.
type request struct {
	// raw is all that was read, as it came.
	raw []byte
	// broken means that it breaks off or runs on. Then only raw is set, and upload-pack makes of it what it can.
	broken bool

	listsRefs bool
	prefixes  []string

	wants, haves, shallows []object.ID
	deepens, omitsBlobs    bool
}

func readRequest(in io.Reader) request {
	const (
		maxRequest = 1 << 20
		delimiter  = 1
		header     = 4
	)
	var raw bytes.Buffer
	in = io.TeeReader(io.LimitReader(in, maxRequest), &raw)
	var r request
	for {
		var digits [header]byte
		_, err := io.ReadFull(in, digits[:])
		size, badSize := strconv.ParseUint(string(digits[:]), 16, 16)
		switch {
		case err != nil || badSize != nil || size > delimiter && size < header:
			return request{raw: raw.Bytes(), broken: true}
		case size == 0:
			r.raw = raw.Bytes()
			return r
		case size == delimiter:
			continue
		}
		line := make([]byte, size-header)
		if _, err := io.ReadFull(in, line); err != nil {
			return request{raw: raw.Bytes(), broken: true}
		}
		r.addArgument(strings.TrimSuffix(string(line), "\n"))
	}
}

func (r *request) addArgument(line string) {
	switch name, value, _ := strings.Cut(line, " "); name {
	case "command=ls-refs":
		r.listsRefs = true
	case "ref-prefix":
		r.prefixes = append(r.prefixes, value)
	case "want":
		r.wants = appendID(r.wants, value)
	case "have":
		r.haves = appendID(r.haves, value)
	case "shallow":
		r.shallows = appendID(r.shallows, value)
	case "deepen", "deepen-since", "deepen-not":
		r.deepens = true
	case "filter":
		r.omitsBlobs = value == "blob:none" || value == "tree:0"
	}
}

// appendID appends the ID that value starts with. In the legacy protocol, capabilities follow the first.
func appendID(ids []object.ID, value string) []object.ID {
	name, _, _ := strings.Cut(value, " ")
	if id, err := object.ParseID(name); err == nil {
		return append(ids, id)
	}
	return ids
}

// isFarewell reports whether the client has hung up, or said that it has nothing more to ask.
func (r request) isFarewell() bool { return len(r.raw) == 0 || string(r.raw) == "0000" }

// before returns r as it came, and then rest.
func (r request) before(rest io.Reader) io.Reader {
	return io.MultiReader(bytes.NewReader(r.raw), rest)
}

func (s *Store) askedBy(r request) Asked {
	asked := Asked{Prefixes: r.prefixes, All: r.listsRefs && len(r.prefixes) == 0, Missing: make(map[object.ID]bool)}
	for _, id := range r.wants {
		if _, err := s.Find(id); errors.Is(err, object.ErrMissing) {
			asked.Missing[id] = true
		}
	}
	return asked
}
