package agent

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"

	"lonca.dev/lonca/internal/base/fault"
	"lonca.dev/lonca/internal/engine/symbols"
	"lonca.dev/lonca/internal/oplog"
)

// Outline is the parts of a file that can be leased.
type Outline struct {
	Symbols []Symbol `json:"symbols"`
	// Whole says why the file has no parts.
	Whole string `json:"leased_whole,omitempty"`
}

// Outline reads a file by its path from the workspace's root.
func (a Agent) Outline(file string) (Outline, error) {
	src, err := readWithin(a.Workspace.Root, file)
	if err != nil {
		return Outline{}, fault.Refusef("%w", err).Hintf("name a file in the workspace")
	}
	var o Outline
	o.Symbols, err = Symbols(file, src)
	if errors.Is(err, symbols.ErrMachine) {
		return Outline{}, err
	}
	if err != nil {
		o = Outline{Symbols: []Symbol{{ID: oplog.Symbol(oplog.PathOf(file)), Kind: "file"}}, Whole: err.Error()}
	}
	return o, nil
}

// readWithin reads a file that no link leads out of root, as far as shows that it is too large to have symbols.
func readWithin(root, file string) ([]byte, error) {
	f, err := os.OpenInRoot(root, file)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.LimitReader(f, symbols.MaxBytes+1))
}

// unknown returns those of the symbols that the workspace lacks. A file that has no parts may hold any.
func (a Agent) unknown(named []oplog.Symbol) []oplog.Symbol {
	outlines := make(map[string]Outline)
	return slices.DeleteFunc(slices.Clone(named), func(symbol oplog.Symbol) bool {
		file := symbol.Path().Raw()
		if symbol.Name() == "" {
			_, err := os.Lstat(filepath.Join(a.Workspace.Root, file))
			return err == nil
		}
		o, ok := outlines[file]
		if !ok {
			o, _ = a.Outline(file) // a file that cannot be read has no symbols
			outlines[file] = o
		}
		return o.Whole != "" || slices.ContainsFunc(o.Symbols, func(s Symbol) bool { return symbol.Covers(s.ID) })
	})
}
