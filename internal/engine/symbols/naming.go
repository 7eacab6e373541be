package symbols

import (
	"bytes"
	"strings"

	"lonca.dev/lonca/internal/engine/symbols/syntax"
)

// name gives p the name that f finds in n, if it finds one.
func (r *reader) name(p *part, n syntax.Node, f form) {
	name := n.Follow(f.name)
	title := n.Follow(f.title)
	switch {
	case name.Exists():
		p.Key = dotted(name.Text())
		p.Ident = lastWord(name.Text())
		p.name = name.Start()
		if owner := n.Follow(f.owner); owner.Exists() && owner.Start() < name.Start() {
			p.Key = compacted(owner.Text()) + "." + p.Key
		}
		if strings.Contains(p.Key, ".") {
			p.Traits |= Member
		}
	case title.Exists():
		p.Key = titleOf(title)
		if f.members != "" { // a suite often has the name of what it tests
			p.Variant = "(suite)"
		}
	default:
		p.Key = f.label
	}
	if p.Key == "" {
		return
	}
	if p.Key == "_" || p.Key == "init" && r.lang.grammar == syntax.Go && !p.Is(Member) {
		p.Traits |= Repeatable
	}
	p.prefix = p.Key + "."
	variant := compacted(n.Follow(f.variant).Text())
	if f.facet != "" {
		p.Key = p.Key + "(" + strings.TrimSpace(f.facet+" "+variant) + ")"
		p.Ident = ""
	}
	if variant != "" && f.facet != "" {
		p.inherited = "(" + variant + ")"
	} else if variant != "" {
		p.Variant = "(" + variant + ")"
	}
}

// titleOf reads a string, a Ruby symbol, or the arguments of a macro such as TEST(Suite, Name).
func titleOf(n syntax.Node) string {
	if n.Type() == "parameter_list" {
		return strings.ReplaceAll(strings.Trim(compacted(n.Text()), "()"), ",", ".")
	}
	return strings.TrimPrefix(phrase(n.Text()), ":")
}

// dotted writes a qualified name, such as List<T>::add or List.prototype.add, as List.add.
func dotted(text []byte) string {
	name := compacted(text)
	if before, rest, generic := strings.Cut(name, "<"); generic && !strings.Contains(before, "operator") &&
		before != "" {
		name = before + rest[strings.LastIndexByte(rest, '>')+1:]
	}
	name = strings.ReplaceAll(strings.ReplaceAll(name, "::", "."), ".prototype.", ".")
	return strings.Trim(name, "\"'`$")
}

// callable records the signature of the function n, which outer wraps.
func (r *reader) callable(p *part, outer, n syntax.Node, f form) {
	end := n.End()
	if body := n.Follow(f.body); body.Exists() {
		end = body.Start()
	}
	var signature compact
	r.spell(&signature, outer, end, syntax.Node{})
	p.Signature = strings.TrimRight(string(signature.text), ";:=")
	if r.lang.parameterName != "" {
		p.Variant += "(" + r.parameterTypes(n.Follow(f.params)) + ")"
	}
	if f.prototype {
		p.Variant += "(prototype)"
	}
}

func (r *reader) parameterTypes(params syntax.Node) string {
	var types []string
	for param := range params.Children() {
		if nodeType := param.Type(); strings.HasSuffix(nodeType, "parameter") ||
			strings.HasSuffix(nodeType, "parameter_declaration") {
			end := param.End()
			if initial := param.Follow("="); initial.Exists() {
				end = initial.Start()
			}
			var text compact
			r.spell(&text, param, end, param.Follow(r.lang.parameterName))
			types = append(types, strings.TrimPrefix(strings.TrimPrefix(string(text.text), "final "), ":"))
		}
	}
	return strings.Join(types, ",")
}

// spell adds the text of n before end to out, without comments, attributes and the node omit.
func (r *reader) spell(out *compact, n syntax.Node, end int, omit syntax.Node) {
	if n == omit || n.Start() >= end || isComment(n) || isAttribute(n) {
		return
	}
	at := n.Start()
	for child := range n.Children() {
		if child.Start() >= end {
			break
		}
		out.add(r.src[min(at, child.Start()):child.Start()])
		r.spell(out, child, end, omit)
		at = child.End()
	}
	end = min(end, n.End())
	out.add(r.src[min(at, end):end])
}

func isAttribute(n syntax.Node) bool {
	switch n.Type() {
	case "decorator", "annotation", "marker_annotation", "attribute_list", "attribute_item":
		return true
	case "attribute": // in Python it is a.b
		return bytes.HasPrefix(n.Text(), []byte("@"))
	}
	return false
}
