package object

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/filemode"
)

// Mode is the kind of a tree entry.
type Mode = filemode.FileMode

// The modes that Git writes.
const (
	ModeDir        = filemode.Dir
	ModeFile       = filemode.Regular
	ModeExecutable = filemode.Executable
	ModeSymlink    = filemode.Symlink
	ModeSubmodule  = filemode.Submodule
)

// Node is what a name in a tree stands for. The zero Node is an absent file.
type Node struct {
	Mode Mode
	ID   ID
}

// Exists reports whether n is a file, link, submodule or directory.
func (n Node) Exists() bool { return n.Mode != 0 }

// IsDir reports whether n is a tree.
func (n Node) IsDir() bool { return n.Mode == ModeDir }

// IsRegular reports whether n is an ordinary file, executable or not.
func (n Node) IsRegular() bool { return n.Mode == ModeFile || n.Mode == ModeExecutable }

// Entry is one name in a tree.
type Entry struct {
	Name string
	Node
}

// Tree is a directory, in Git's order.
type Tree []Entry

// ReadTree reads and parses the tree id. The zero ID is the empty tree.
func ReadTree(r Reader, id ID) (Tree, error) {
	if id.IsZero() {
		return nil, nil
	}
	data, err := Read(r, TypeTree, id)
	if err != nil {
		return nil, err
	}
	t, err := ParseTree(data)
	if err != nil {
		return nil, fmt.Errorf("tree %s: %w", id.Short(), err)
	}
	return t, nil
}

// ParseTree is as lenient as old histories need. See Check for new trees.
func ParseTree(data []byte) (Tree, error) {
	const typicalEntry = 36
	t := make(Tree, 0, len(data)/typicalEntry+1)
	for rest := string(data); rest != ""; rest = rest[entrySize(rest):] {
		e, err := firstEntry(rest)
		if err != nil {
			return nil, err
		}
		t = append(t, e)
	}
	return t, nil
}

// entrySize returns how much of the content of a tree its first entry takes, if that is whole.
func entrySize(content string) int { return strings.IndexByte(content, 0) + 1 + len(ID{}) }

func firstEntry(content string) (Entry, error) {
	label, tail, _ := strings.Cut(content, "\x00")
	digits, name, _ := strings.Cut(label, " ")
	mode, err := strconv.ParseUint(digits, 8, 32)
	if err != nil || mode == 0 || name == "" || len(tail) < len(ID{}) {
		return Entry{}, errors.New("malformed entry")
	}
	e := Entry{Name: name, Node: Node{Mode: Mode(mode)}}
	if e.Mode == filemode.Deprecated {
		e.Mode = ModeFile
	}
	copy(e.ID[:], tail)
	return e, nil
}

// Object encodes t, which it first sorts.
func (t Tree) Object() Object { return New(TypeTree, t.encode()) }

func (t Tree) encode() []byte {
	slices.SortFunc(t, compareEntries)
	var b bytes.Buffer
	for _, e := range t {
		b.Write(strconv.AppendUint(b.AvailableBuffer(), uint64(e.Mode), 8))
		b.WriteByte(' ')
		b.WriteString(e.Name)
		b.WriteByte(0)
		b.Write(e.ID[:])
	}
	return b.Bytes()
}

// compareEntries is Git's order, in which a directory's name ends in a slash.
func compareEntries(a, b Entry) int {
	n := min(len(a.Name), len(b.Name))
	return cmp.Or(strings.Compare(a.Name[:n], b.Name[:n]), cmp.Compare(a.byteAt(n), b.byteAt(n)))
}

func (e Entry) byteAt(i int) byte {
	switch {
	case i < len(e.Name):
		return e.Name[i]
	case e.IsDir():
		return '/'
	default:
		return 0
	}
}
