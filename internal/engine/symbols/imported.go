package symbols

import (
	"bytes"
	"path"
	"strings"
)

// Only the first maxImports of a module are read, and the first maxImportBytes of each.
const (
	maxImports     = 64
	maxImportBytes = 8 << 10
)

// imports is what a file takes from a target's module.
type imports struct {
	// aliases are its own names for the module.
	aliases []string
	// named is whether it lists the target.
	named bool
}

// importsIn reads the places where text, which is from file, names t's module.
func (t Target) importsIn(file string, text []byte) (found imports) {
	read := importAfter
	if Family(file) == javascript.family || Family(file) == golang.family {
		read = importBefore
	}
	stem, dir := t.modules()
	for _, module := range []string{stem, dir} {
		for at, count := 0, 0; module != "" && module != "." && count < maxImports; at += len(module) {
			next := bytes.Index(text[at:], []byte(module))
			if next < 0 {
				break
			}
			at += next
			switch alias, names := read(text, at, module); {
			case alias != "":
				found.aliases = append(found.aliases, alias)
				count++
			case names != nil:
				found.named = found.named || Mentioned(file, names, t.Ident)
				count++
			}
		}
	}
	return found
}

// importAfter reads what follows a module's name, as in "cart as c", "cart import fee" and "cart::{fee}".
func importAfter(text []byte, at int, module string) (alias string, names []byte) {
	if at > 0 && isWordByte(text[at-1]) || wordEnd(text, at) != at+len(module) {
		return "", nil
	}
	rest := text[at+len(module):]
	rest = bytes.TrimLeft(rest[:min(len(rest), maxImportBytes)], " \t")
	keyword := rest[:wordEnd(rest, 0)]
	rest = bytes.TrimLeft(rest[len(keyword):], " \t\\\r\n")
	switch {
	case string(keyword) == "as":
		alias = string(rest[:wordEnd(rest, 0)])
	case string(keyword) == "import" && hasPrefixAt(rest, 0, "("):
		names, _, _ = bytes.Cut(rest, []byte(")"))
	case string(keyword) == "import":
		names = continuedLine(rest)
	case len(keyword) == 0 && hasPrefixAt(rest, 0, "::{"):
		names, _, _ = bytes.Cut(rest, []byte("}"))
	}
	return alias, names
}

// continuedLine returns the first line of text, and those that backslashes join to it.
func continuedLine(text []byte) []byte {
	end := 0
	for line := range bytes.Lines(text) {
		end += len(line)
		if !bytes.HasSuffix(bytes.TrimSpace(line), []byte(`\`)) {
			break
		}
	}
	return text[:end]
}

// importBefore reads what comes before a quoted path to a module, as
// in `* as c from "./cart"`, `{ fee } = require("./cart.js")` and `c "shop/cart"`.
func importBefore(text []byte, at int, module string) (alias string, names []byte) {
	const quotes, longestPath = `"'`, 256
	from := max(0, at-longestPath)
	open := from + bytes.LastIndexAny(text[from:at], quotes)
	length := bytes.IndexAny(text[at:min(len(text), at+longestPath)], quotes)
	if open < from || length < 0 {
		return "", nil
	}
	if base := path.Base(string(text[open+1 : at+length])); strings.TrimSuffix(base, path.Ext(base)) != module &&
		base != module {
		return "", nil
	}
	head := text[max(0, open-maxImportBytes):open]
	for _, link := range []string{"from", "(", "require", "import", "await", "="} {
		head = bytes.TrimSuffix(bytes.TrimSpace(head), []byte(link))
	}
	head = bytes.TrimSpace(head)
	if bytes.HasSuffix(head, []byte("}")) {
		return "", head[bytes.LastIndexByte(head, '{')+1:]
	}
	return trailingWord(head), nil
}
