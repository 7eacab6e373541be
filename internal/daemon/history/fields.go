package history

import (
	"reflect"
	"sync"

	"lonca.dev/lonca/internal/oplog"
)

// Fields returns every value of type T within op that is not zero. The types
// of an operation's fields say what it concerns, whatever its kind.
func Fields[T any](op oplog.Op) []T {
	var found []T
	var walk func(v reflect.Value)
	walk = func(v reflect.Value) {
		switch kind := v.Kind(); {
		case !v.IsValid() || !v.CanInterface() || v.IsZero():
		case v.Type() == reflect.TypeFor[T]():
			value, _ := reflect.TypeAssert[T](v)
			found = append(found, value)
		case !mayHold(v.Type(), reflect.TypeFor[T]()):
		case kind == reflect.Pointer:
			walk(v.Elem())
		case kind == reflect.Struct:
			for _, field := range v.Fields() {
				walk(field)
			}
		case kind == reflect.Slice:
			for i := range v.Len() {
				walk(v.Index(i))
			}
		}
	}
	walk(reflect.ValueOf(op))
	return found
}

// holders has the answers of mayHold, by its two types.
var holders sync.Map

// mayHold reports whether a value of one type can have one of another within it.
// That spares a search the facts of a change, which may be of many thousand files.
func mayHold(outer, inner reflect.Type) bool {
	key := [2]reflect.Type{outer, inner}
	if answer, known := holders.Load(key); known {
		return answer == true
	}
	holds := outer == inner
	if kind := outer.Kind(); kind == reflect.Pointer || kind == reflect.Slice {
		holds = holds || mayHold(outer.Elem(), inner)
	} else if kind == reflect.Struct {
		for field := range outer.Fields() {
			holds = holds || field.IsExported() && mayHold(field.Type, inner)
		}
	}
	holders.Store(key, holds)
	return holds
}
