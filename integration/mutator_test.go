package integration

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"

	"lonca.dev/lonca/internal/audit"
	"lonca.dev/lonca/internal/engine/outline"
	"lonca.dev/lonca/internal/git/object"
	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/internal/store/keyring"
)

// mutator forges the end of a store's log.
type mutator struct {
	*forgery
	repo     *audit.Copy
	outlines *outline.Cache
	// values are those that fields of each type have in the log, which make the likeliest lies.
	values map[reflect.Type][]reflect.Value
}

// site is one entry, with all that is needed to put another in its place.
type site struct {
	block *oplog.Block
	index int
	// before is the audit of the blocks before, and nil in the first.
	before *audit.Checkpoint
	// signer is the key in force after the entry.
	signer []byte
}

func (s site) entry() *oplog.Entry {
	e, _ := oplog.Parse(s.block.Lines[s.index]) // forge has read it
	return e
}

func newMutator(w *world) *mutator {
	m := &mutator{forgery: w.forge(), outlines: outline.NewCache(), values: make(map[reflect.Type][]reflect.Value)}
	w.Cleanup(m.outlines.Close)
	var err error
	m.repo, err = audit.Open(w.Context(), w.store())
	w.check(err)
	w.Cleanup(func() { w.check(m.repo.Close()) })
	for _, e := range m.entries {
		visit("", reflect.ValueOf(e).Elem(), func(_ string, v reflect.Value) {
			known := m.values[v.Type()]
			if isLeaf(v) && v.Type().PkgPath() != "" && !slices.ContainsFunc(known, func(k reflect.Value) bool {
				return reflect.DeepEqual(k.Interface(), v.Interface())
			}) {
				m.values[v.Type()] = append(known, v)
			}
		})
	}
	return m
}

func (m *mutator) kinds() []oplog.Kind {
	kinds := make(map[oplog.Kind]bool)
	for _, e := range m.entries {
		kinds[e.Op.Kind()] = true
	}
	return slices.Sorted(maps.Keys(kinds))
}

func (m *mutator) sites() (sites []site) {
	tip, err := m.repo.Ref(oplog.Ref)
	m.check(err)
	var s site
	for block, err := range oplog.Forward(m.repo, tip, 0) {
		m.check(err)
		for i := range block.Lines {
			s.block = block.Block
			s.index = i
			switch op := s.entry().Op.(type) {
			case *oplog.Genesis:
				s.signer = op.DaemonKey
			case *oplog.RotateDaemonKey:
				s.signer = op.Key
			case *oplog.RecoverDaemonKey:
				s.signer = op.Key
			}
			sites = append(sites, s)
		}
		report := m.audit(s, block.Lines[s.index])
		saved, err := report.Checkpoint()
		if err != nil {
			m.Fatal(report.Findings)
		}
		s.before, err = audit.ParseCheckpoint(saved)
		m.check(err)
	}
	return sites
}

// audit ends the log with line in place of the entry at s. The refs are left out, since a forger moves them to match.
func (m *mutator) audit(s site, line []byte) audit.Report {
	block := oplog.Block{Previous: s.block.Previous, Lines: append(slices.Clone(s.block.Lines[:s.index]), line)}
	if s.before != nil {
		block.Head = s.before.Head
	}
	for _, line := range block.Lines {
		block.Head = block.Head.Next(line)
		if e, err := oplog.Parse(line); err == nil {
			block.Time = e.Time
			if slices.Contains([]oplog.Kind{"change.land", "upstream.follow", "upstream.reset"}, e.Op.Kind()) {
				block.Keeps = s.block.Keeps
			}
		}
	}
	key, err := keyring.At(m.path("lonca", "keys", "shop")).Signer(s.signer)
	m.check(err)
	block.Sign(key)
	forged := forgedLog{object.NewOverlay(m.repo, block.Object()), block.Object().ID}
	report, err := audit.Verify(forged, audit.Options{
		Outliner: m.outlines,
		Private:  m.repo.Options.Private,
		From:     s.before,
		LogOnly:  true,
	})
	m.check(err)
	return report
}

type forgedLog struct {
	object.Reader
	tip object.ID
}

func (f forgedLog) Ref(string) (object.ID, error) { return f.tip, nil }

// alteration is an entry with one field changed.
type alteration struct {
	field string
	entry *oplog.Entry
	line  []byte
}

func (m *mutator) alterations(s site) (all []alteration) {
	e := s.entry()
	seen := map[string]bool{string(e.Bytes()): true}
	visit("", reflect.ValueOf(e).Elem(), func(field string, v reflect.Value) {
		was := reflect.New(v.Type()).Elem()
		was.Set(v)
		for _, other := range m.others(was) {
			v.Set(other)
			if line := e.Bytes(); !seen[string(line)] {
				seen[string(line)] = true
				altered, _ := oplog.Parse(line) // the audit refuses what this does
				all = append(all, alteration{field, cmp.Or(altered, e), line})
			}
		}
		v.Set(was)
	})
	return all
}

// others returns values to put in the place of v: none, one that is nearly
// the same, and some from elsewhere in the log.
func (m *mutator) others(v reflect.Value) []reflect.Value {
	near := reflect.New(v.Type()).Elem()
	others := []reflect.Value{reflect.Zero(v.Type()), near}
	near.Set(v)
	switch {
	case v.Kind() == reflect.Bool:
		near.SetBool(!v.Bool())
	case v.CanInt():
		near.SetInt(v.Int() + 1)
	case v.CanUint():
		near.SetUint(v.Uint() + 1)
	case v.Kind() == reflect.String:
		near.SetString(v.String() + "x")
	case v.Kind() == reflect.Array:
		near.Index(0).SetUint(v.Index(0).Uint() ^ 1)
	case isLeaf(v) && v.Len() > 0:
		near.SetBytes(append([]byte{v.Bytes()[0] ^ 1}, v.Bytes()[1:]...))
	case v.Kind() == reflect.Slice:
		added := reflect.Zero(v.Type().Elem())
		known := m.values[added.Type()]
		if v.Len() > 0 {
			added = v.Index(0)
		} else if len(known) > 0 {
			added = known[0]
		}
		near.Set(reflect.Append(v.Slice3(0, v.Len(), v.Len()), added))
	}
	known := m.values[v.Type()]
	for i := 0; i < len(known); i += 1 + len(known)/4 {
		others = append(others, known[i])
	}
	return others
}

func isLeaf(v reflect.Value) bool {
	switch v.Kind() {
	case reflect.Struct, reflect.Pointer, reflect.Interface:
		return false
	case reflect.Slice:
		return v.Type().Elem().Kind() == reflect.Uint8
	default:
		return true
	}
}

// visit calls f with every field within v, named by its path.
func visit(field string, v reflect.Value, f func(string, reflect.Value)) {
	switch v.Kind() {
	case reflect.Interface:
		visit(field, v.Elem().Elem(), f)
	case reflect.Struct:
		for i := range v.NumField() {
			if member := v.Type().Field(i); member.IsExported() {
				visit(strings.TrimPrefix(field+"."+member.Name, "."), v.Field(i), f)
			}
		}
	case reflect.Pointer:
		f(field, v)
		if !v.IsNil() {
			visit(field, v.Elem(), f)
		}
	default:
		f(field, v)
		for i := 0; v.Kind() == reflect.Slice && !isLeaf(v) && i < v.Len(); i++ {
			visit(field, v.Index(i), f)
		}
	}
}

// shape names the fields that an entry sets.
func shape(e *oplog.Entry) (fields []string) {
	visit("", reflect.ValueOf(e).Elem(), func(field string, v reflect.Value) {
		if !v.IsZero() && !slices.Contains(fields, field) {
			fields = append(fields, field)
		}
	})
	return fields
}
