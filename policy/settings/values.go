package settings

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"lonca.dev/lonca/internal/base/text"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

// Value is one setting of a lonca.toml.
type Value struct {
	Key string
	// Decoded is a string, a number, a boolean or a []any.
	Decoded any

	assignment assignment
}

// Values returns the settings that text assigns, in its order. Those in inline tables come last.
func Values(text string) ([]Value, error) {
	var tables map[string]any
	if err := toml.Unmarshal([]byte(text), &tables); err != nil {
		return nil, describe(err)
	}
	decoded := make(map[string]any)
	flatten(decoded, "", tables)
	var values []Value
	for _, a := range assignments(text) {
		if v, ok := decoded[a.key]; ok {
			values = append(values, Value{a.key, v, a})
			delete(decoded, a.key)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(decoded)) {
		values = append(values, Value{Key: key}.With(decoded[key]))
	}
	return values, nil
}

func flatten(into map[string]any, prefix string, table map[string]any) {
	for key, value := range table {
		if inner, ok := value.(map[string]any); ok {
			flatten(into, prefix+key+".", inner)
		} else {
			into[prefix+key] = value
		}
	}
}

// With returns v with another value.
func (v Value) With(decoded any) Value {
	v.Decoded = decoded
	v.assignment.key = v.Key
	v.assignment.value = v.String()
	if items, ok := decoded.([]any); ok {
		v.assignment.value = wrapped(items)
	}
	return v
}

// String returns the value as TOML writes it on one line.
func (v Value) String() string {
	var line strings.Builder
	_ = toml.NewEncoder(&line).SetTablesInline(true).Encode(struct{ V any }{v.Decoded}) // it was decoded from TOML
	return strings.TrimSpace(strings.TrimPrefix(line.String(), "V ="))
}

// wrapped writes a list on as many lines as it needs.
func wrapped(items []any) string {
	if short := (Value{Decoded: items}).String(); len(short) <= listWidth {
		return short
	}
	return "[\n" + rows(items) + "]"
}

const listWidth = 110

// rows writes the items of a list, several to a line.
func rows(items []any) string {
	lines := []string{" "}
	for _, item := range items {
		written := " " + Value{Decoded: item}.String() + ","
		if len(lines[len(lines)-1])+len(written) > listWidth {
			lines = append(lines, " ")
		}
		lines[len(lines)-1] += written
	}
	return strings.Join(lines, "\n") + "\n"
}

// Revised returns a list without some items and with others at its end. Its comments stay where they are.
func (v Value) Revised(removed, added []any) Value {
	was, _ := v.Decoded.([]any) // an absent list has no items
	gone := func(item any) bool {
		return slices.ContainsFunc(removed, func(r any) bool { return reflect.DeepEqual(r, item) })
	}
	revised := v.With(append(slices.DeleteFunc(slices.Clone(was), gone), added...))
	const key = "k = "
	text := key + strings.TrimSpace(v.assignment.value)
	var p unstable.Parser
	p.Reset([]byte(text))
	if !strings.Contains(text, "\n") || !p.NextExpression() {
		return revised
	}
	var kept strings.Builder
	at := len(key)
	items := p.Expression().Value().Children()
	for items.Next() {
		item := items.Node()
		if item.Kind != unstable.String {
			return revised
		}
		kept.WriteString(text[at:item.Raw.Offset])
		at = int(item.Raw.Offset + item.Raw.Length)
		if !gone(string(item.Data)) {
			kept.WriteString(text[item.Raw.Offset:at] + ",")
		}
		if comma := commaAhead().FindStringSubmatch(text[at:]); comma != nil {
			kept.WriteString(strings.TrimRight(comma[1], " \t"))
			at += len(comma[0])
		}
	}
	kept.WriteString(text[at : len(text)-len("]")])
	revised.assignment.value = strings.TrimRight(kept.String(), " \t\r\n") + "\n"
	if len(added) > 0 {
		revised.assignment.value += "  # From lonca policy upgrade\n" + rows(added)
	}
	revised.assignment.value += "]"
	return revised
}

// commaAhead holds the space and comments that come before the comma after an item.
var commaAhead = text.Pattern(`^((?:\s|#.*\n)*),`)

// About returns the comment above the setting, as text.
func (v Value) About() string {
	var lines []string
	for line := range strings.Lines(v.assignment.comment) {
		lines = append(lines, strings.TrimSpace(strings.TrimPrefix(line, "#")))
	}
	return strings.Join(lines, "\n")
}

// SetIn returns text with v in it, and all else as it was. A key that is new there brings its comment.
func (v Value) SetIn(text string) string { return assign(text, v.assignment) }
