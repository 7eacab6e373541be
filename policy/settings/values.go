package settings

import (
	"maps"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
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
	const width = 110
	if short := (Value{Decoded: items}).String(); len(short) <= width {
		return short
	}
	lines := []string{" "}
	for _, item := range items {
		written := " " + Value{Decoded: item}.String() + ","
		if len(lines[len(lines)-1])+len(written) > width {
			lines = append(lines, " ")
		}
		lines[len(lines)-1] += written
	}
	return "[\n" + strings.Join(lines, "\n") + "\n]"
}

// SetIn returns text with v in it, and all else as it was. A key that is new there brings its comment.
func (v Value) SetIn(text string) string { return assign(text, v.assignment) }
