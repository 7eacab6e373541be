package agent

import (
	"lonca.dev/lonca/internal/engine/outline"
	"lonca.dev/lonca/internal/engine/symbols"
	"lonca.dev/lonca/internal/git/object"
	"lonca.dev/lonca/internal/oplog"
)

// Symbol is one leasable part of a file.
type Symbol struct {
	ID   oplog.Symbol `json:"id"`
	Kind string       `json:"kind"`
	// Line and EndLine are its first and last lines, counting from 1.
	Line      int    `json:"line"`
	EndLine   int    `json:"end_line"`
	Signature string `json:"signature,omitempty"`
	Test      bool   `json:"test,omitempty"`
}

// Symbols lists the parts of the file at path, which holds src. The error says
// why it has none and is leased whole.
func Symbols(path string, src []byte) ([]Symbol, error) {
	outlines := outline.NewCache()
	defer outlines.Close()
	root, err := outlines.Outline(path, object.New(object.TypeBlob, src))
	if err != nil {
		return nil, err
	}
	list := []Symbol{}
	for u := range root.All() {
		list = append(list, Symbol{
			ID: oplog.PathOf(path).Symbol(u.Name), Kind: u.Kind.String(), Line: u.Line, EndLine: u.EndLine,
			Signature: u.Signature, Test: symbols.IsTest(path, u),
		})
	}
	return list, nil
}
