package symbols

import (
	"bytes"

	"lonca.dev/lonca/internal/engine/symbols/syntax"
)

var java = language{
	family:           "jvm",
	extensions:       []string{".java"},
	grammar:          syntax.Java,
	freeLayout:       true,
	implicitReceiver: true,
	parameterName:    "name: | variable_declarator",
	forms: []form{
		{types: []string{"import_declaration"}, when: "asterisk", kind: Import},
		{types: []string{"import_declaration"}, when: "static", kind: Import, name: "scoped_identifier"},
		{types: []string{"import_declaration"}, kind: Import, traits: Shadowing, name: "scoped_identifier"},
		{
			types: []string{
				"class_declaration", "interface_declaration", "record_declaration", "annotation_type_declaration",
			},
			name: "name:", members: "body:",
		},
		{
			types: []string{"enum_declaration"}, name: "name:", entries: "body:", entry: "enum_constant",
			members: "body: enum_body_declarations", after: ";",
		},
		{
			types:  []string{"method_declaration", "constructor_declaration"},
			name:   "name:",
			params: "parameters:",
			body:   "body:",
		},
		{types: []string{"field_declaration", "constant_declaration"}, name: "declarator: name:"},
		{types: []string{"compact_constructor_declaration", "annotation_type_element_declaration"}, name: "name:"},
	},
}

var kotlin = language{
	family:           "jvm",
	extensions:       []string{".kt", ".kts"},
	grammar:          syntax.Kotlin,
	freeLayout:       true,
	implicitReceiver: true,
	wrappers:         []string{"import_list"},
	sequels:          []string{"getter", "setter"},
	parameterName:    "simple_identifier",
	disguise:         plainKotlinStrings,
	importsOnce:      true,
	forms: []form{
		{types: []string{"import_header"}, when: "wildcard_import", kind: Import},
		{types: []string{"import_header"}, kind: Import, name: "import_alias | identifier"},
		{
			types: []string{"class_declaration"}, when: "enum_class_body", name: "type_identifier",
			entries: "enum_class_body", entry: "enum_entry", members: "enum_class_body", after: ";",
		},
		{
			types:   []string{"class_declaration", "object_declaration", "type_alias"},
			name:    "type_identifier",
			members: "class_body",
		},
		{types: []string{"companion_object"}, name: "type_identifier", label: "Companion", members: "class_body"},
		{
			types: []string{"function_declaration"}, name: "simple_identifier", owner: "user_type,nullable_type",
			params: "function_value_parameters", body: "function_body",
		},
		{
			types:  []string{"secondary_constructor"},
			label:  "constructor",
			params: "function_value_parameters",
			body:   ":,{",
		},
		{
			types: []string{"property_declaration"},
			name:  "variable_declaration simple_identifier",
			owner: "user_type,nullable_type",
		},
	},
}

// plainKotlinStrings makes an ordinary string, with no templates, of each $$"...".
func plainKotlinStrings(src []byte) []byte {
	if !bytes.Contains(src, []byte(`$"`)) {
		return src
	}
	plain := bytes.Clone(src)
	var end int
	for at := 0; at < len(src); at = end {
		end = max(at+1, commentEnd(src, at, false))
		if src[at] != '"' && src[at] != '\'' {
			continue
		}
		end = stringEnd(src, at)
		if start := len(bytes.TrimRight(src[:at], "$")); start < at {
			// The quote moves up, so that the string begins where it did.
			quotes := 1
			if hasPrefixAt(src, at, `"""`) {
				quotes = 3
			}
			copy(plain[start:end], bytes.ReplaceAll(src[start:end], []byte("$"), []byte("_")))
			copy(plain[at:], "___"[:quotes])
			copy(plain[start:], `"""`[:quotes])
		}
	}
	return plain
}

var csharp = language{
	family:           "csharp",
	extensions:       []string{".cs"},
	grammar:          syntax.CSharp,
	freeLayout:       true,
	implicitReceiver: true,
	parameterName:    "name:",
	forms: []form{
		{types: []string{"using_directive"}, kind: Import, name: "name:"},
		{
			types:    []string{"namespace_declaration"},
			name:     "name:",
			traits:   Open | Repeatable,
			unscoped: true,
			members:  "body:",
		},
		{
			types:    []string{"preproc_if", "preproc_elif"},
			name:     "condition:",
			traits:   Repeatable,
			unscoped: true,
			members:  ".",
			after:    "condition:",
		},
		{
			types:    []string{"preproc_else"},
			name:     "#else",
			traits:   Repeatable,
			unscoped: true,
			members:  ".",
			after:    "#else",
		},
		{
			types: []string{"class_declaration", "struct_declaration", "interface_declaration", "record_declaration"},
			name:  "name:", variant: "type_parameter_list", members: "body:",
		},
		{types: []string{"enum_declaration"}, name: "name:", entries: "body:"},
		{
			types:   []string{"method_declaration", "constructor_declaration", "delegate_declaration"},
			name:    "name:",
			variant: "explicit_interface_specifier,type_parameter_list",
			params:  "parameters:",
			body:    "constructor_initializer,body:",
		},
		{
			types:   []string{"operator_declaration", "conversion_operator_declaration"},
			label:   "operator",
			variant: "operator: | type:",
			params:  "parameters:",
			body:    "body:",
		},
		{types: []string{"indexer_declaration"}, label: "this", params: "parameters:", body: "accessors:,value:"},
		{types: []string{"destructor_declaration"}, label: "Finalize"},
		{
			types:   []string{"property_declaration", "event_declaration"},
			name:    "name:",
			variant: "explicit_interface_specifier",
		},
		{
			types: []string{"field_declaration", "event_field_declaration"},
			name:  "variable_declaration variable_declarator name:",
		},
	},
}

var swift = language{
	family: "swift", extensions: []string{".swift"}, grammar: syntax.Swift, freeLayout: true, implicitReceiver: true,
	// Labels are part of a Swift function's name, so nothing is left out.
	parameterName: "default_value:",
	forms: []form{
		{types: []string{"import_declaration"}, kind: Import},
		{
			types: []string{"class_declaration"}, when: "extension", name: "name:", facet: "extension",
			variant: "inheritance_specifier,type_constraints", traits: Repeatable, members: "body:",
		},
		{
			types:   []string{"class_declaration", "protocol_declaration"},
			name:    "name:",
			members: "body:",
			entries: "body:",
			entry:   "enum_entry",
		},
		{
			types:  []string{"function_declaration", "protocol_function_declaration", "init_declaration"},
			name:   "name:",
			params: ".",
			body:   "body:",
		},
		{types: []string{"subscript_declaration"}, label: "subscript", params: ".", body: "computed_property"},
		{types: []string{"deinit_declaration"}, label: "deinit"},
		{types: []string{"property_declaration", "protocol_property_declaration"}, name: "name: *simple_identifier"},
		{types: []string{"typealias_declaration", "associatedtype_declaration", "enum_entry"}, name: "name:"},
	},
}
