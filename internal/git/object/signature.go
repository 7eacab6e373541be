package object

import (
	"bytes"
	"slices"
)

const signatureHeader = "gpgsig "

// Signed returns a commit with an armoured signature of it as its last header, where Git puts one.
func Signed(commit Object, armoured []byte) Object {
	head, message, _ := bytes.Cut(commit.Data, []byte("\n\n"))
	folded := bytes.ReplaceAll(bytes.TrimSpace(armoured), []byte("\n"), []byte("\n "))
	return New(TypeCommit, slices.Concat(head, []byte("\n"+signatureHeader), folded, []byte("\n\n"), message))
}

// Unsigned undoes Signed. It returns any other commit as it is.
func Unsigned(commit Object) Object {
	head, message, _ := bytes.Cut(commit.Data, []byte("\n\n"))
	before, signature, ok := bytes.Cut(head, []byte("\n"+signatureHeader))
	if !ok || bytes.Count(signature, []byte("\n")) != bytes.Count(signature, []byte("\n ")) {
		return commit
	}
	return New(TypeCommit, slices.Concat(before, []byte("\n\n"), message))
}
