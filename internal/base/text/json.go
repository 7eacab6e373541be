package text

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
)

// JSON encodes v as every report is encoded, on one line if indent is empty, and ends it with a newline.
// An empty list is [] and never null, and whatever Line spells out is escaped.
func JSON[T any](v T, indent string) ([]byte, error) {
	fillLists(reflect.ValueOf(&v).Elem())
	var encoded bytes.Buffer
	enc := json.NewEncoder(&encoded)
	enc.SetIndent("", indent)
	enc.SetEscapeHTML(false)
	if err := enc.Encode(v); err != nil {
		return nil, err
	}
	safe := make([]byte, 0, encoded.Len())
	for _, r := range encoded.String() {
		// The encoder has escaped ASCII's, and the others can only be within strings.
		if r > '~' && steers(r) {
			safe = fmt.Appendf(safe, `\u%04x`, r)
		} else {
			safe = append(safe, string(r)...)
		}
	}
	return safe, nil
}

// fillLists makes the nil slices within v empty. It copies what v refers to, so the caller's value stays as it was.
func fillLists(v reflect.Value) {
	switch kind := v.Kind(); {
	case kind == reflect.Struct:
		for field, value := range v.Fields() {
			if field.IsExported() || field.Anonymous {
				fillLists(value)
			}
		}
	case !v.CanSet():
	case kind == reflect.Pointer && !v.IsNil():
		copied := reflect.New(v.Type().Elem())
		copied.Elem().Set(v.Elem())
		fillLists(copied.Elem())
		v.Set(copied)
	case kind == reflect.Slice && v.Type().Elem().Kind() != reflect.Uint8: // bytes are not encoded as a list
		v.Set(reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, v.Len()), v))
		for i := range v.Len() {
			fillLists(v.Index(i))
		}
	}
}
