package symbols

import (
	"bytes"
	"path"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// Target is a definition whose uses are looked for by name.
type Target struct {
	File string
	*Unit
}

// owner returns the name of the type that t is reached through, if there is
// one. A constructor is reached as its type is.
func (t Target) owner() string {
	name, _, _ := strings.Cut(t.Name, "(")
	outer, _, _ := strings.Cut(name[:max(0, strings.LastIndexByte(name, '.'))], "<")
	if owner := outer[strings.LastIndexByte(outer, '.')+1:]; t.Is(Member) && owner != t.Ident {
		return owner
	}
	return ""
}

// GoesWithItsType reports whether t is a member of a type that a later text of its file does not name.
// Nothing has that type then, so a member of t's name is another's.
func (t Target) GoesWithItsType(later []byte) bool {
	return t.owner() != "" && !t.isExport() && !Mentioned(t.File, later, t.owner())
}

// isExport reports whether t is a CommonJS module's, as in exports.name.
func (t Target) isExport() bool { return Family(t.File) == javascript.family && t.owner() == "exports" }

// InPackage reports whether t's name stands for it in its own directory and
// nowhere else, as at the top of a Go package.
func (t Target) InPackage() bool { return Family(t.File) == golang.family && t.owner() == "" }

// PrivateTo reports whether only the directory of file can use t.
func (t Target) PrivateTo(file string) bool {
	first, _ := utf8.DecodeRuneInString(t.Ident)
	return Family(t.File) == golang.family && !unicode.IsUpper(first) && path.Dir(file) == path.Dir(t.File)
}

// modules returns the names by which other files may know t's file.
func (t Target) modules() (stem, dir string) {
	return strings.TrimSuffix(path.Base(t.File), path.Ext(t.File)), path.Base(path.Dir(t.File))
}

// Reaches reports whether a file with the given text may know of t: it lies
// beside t's file, or names that, its directory or t's type.
func (t Target) Reaches(file string, text []byte) bool {
	if path.Dir(file) == path.Dir(t.File) {
		return true
	}
	stem, dir := t.modules()
	names := func(name string) bool { return name != "" && bytes.Contains(text, []byte(name)) }
	return !t.PrivateTo(t.File) && (dir == "." || names(stem) || names(dir) || names(t.owner()))
}

// Needs returns a test of whether a mention in text, which is from file, needs t to be there.
// Where a file imports t by name, it does whatever its shape.
func (t Target) Needs(file string, text []byte) func(Mention) bool {
	accepts := t.accepts(file, text)
	named := sync.OnceValue(func() bool { return (t.owner() == "" || t.isExport()) && t.importsIn(file, text).named })
	return func(m Mention) bool { return accepts(m) || !m.Declares && !m.Qualified && named() }
}

// accepts returns a test of whether a mention in text, which is from file, is shaped like a use of t.
func (t Target) accepts(file string, text []byte) func(Mention) bool {
	stem, dir := t.modules()
	aliases := sync.OnceValue(func() []string { return t.importsIn(file, text).aliases })
	member := t.owner() != ""
	bare := Family(file) == ruby.family
	name, _, _ := strings.Cut(t.Name, "(")
	marked := strings.HasSuffix(name, "?") || strings.HasSuffix(name, "!")
	return func(m Mention) bool {
		switch {
		case bare && (m.Quoted || m.Marked != marked):
			return false
		case m.Declares, t.Signature != "" && !m.Called && !m.Qualified && !bare:
			return false
		case member && m.InModule && Family(file) == rust.family:
			return m.Qualifier == t.owner()
		case t.isExport():
			return !m.Qualified || m.Qualifier == t.owner() || strings.EqualFold(m.Qualifier, stem) ||
				slices.Contains(aliases(), m.Qualifier)
		case member:
			return m.Qualified || file == t.File && languageOf(file).implicitReceiver
		case m.Qualified:
			return m.Qualifier == stem || m.Qualifier == dir || dir == "." && t.InPackage() && path.Dir(file) != "." ||
				slices.Contains(aliases(), m.Qualifier)
		}
		return !t.InPackage() || path.Dir(file) == path.Dir(t.File)
	}
}
