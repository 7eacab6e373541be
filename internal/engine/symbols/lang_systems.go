package symbols

import "lonca.dev/lonca/internal/engine/symbols/syntax"

var golang = language{
	family: "go", extensions: []string{".go"}, grammar: syntax.Go, freeLayout: true, importsOnce: true,
	forms: []form{
		{
			types:   []string{"import_declaration"},
			kind:    Import,
			traits:  Shadowing,
			members: "import_spec_list | .",
			after:   "( | import",
		},
		{types: []string{"function_declaration", "method_elem"}, name: "name:", params: "parameters:", body: "body:"},
		{
			types:  []string{"method_declaration"},
			name:   "name:",
			owner:  "receiver: *type_identifier",
			params: "parameters:",
			body:   "body:",
		},
		{types: []string{"const_declaration"}, when: "*iota", name: "const_spec name:", entries: "."},
		{
			types:   []string{"const_declaration", "type_declaration", "var_declaration"},
			when:    "var_spec_list? (",
			members: "var_spec_list?",
		},
		{
			types: []string{"const_declaration", "type_declaration", "var_declaration"},
			inner: "const_spec,var_spec,type_spec,type_alias",
		},
		{types: []string{"type_spec"}, name: "name:", members: "struct_type field_declaration_list | interface_type"},
		{types: []string{"const_spec", "var_spec", "type_alias"}, name: "name:"},
		{types: []string{"field_declaration", "type_elem"}, name: "name: | *type_identifier"},
	},
}

var rust = language{
	family: "rust", extensions: []string{".rs"}, grammar: syntax.Rust, freeLayout: true, importsOnce: true,
	attributes: []string{"attribute_item"},
	forms: []form{
		{
			types:   []string{"use_declaration"},
			when:    "scoped_use_list",
			kind:    Import,
			traits:  Commas | Shadowing,
			members: "scoped_use_list list:",
		},
		{
			types:   []string{"use_declaration"},
			when:    "scoped_identifier",
			kind:    Import,
			traits:  Commas | Shadowing,
			members: "argument:",
			after:   "::",
		},
		{types: []string{"use_declaration"}, kind: Import, name: "argument: alias:"},
		{types: []string{"extern_crate_declaration"}, kind: Import},
		{
			types:  []string{"function_item", "function_signature_item"},
			name:   "name:",
			params: "parameters:",
			body:   "body:",
		},
		{
			types:   []string{"struct_item", "union_item"},
			name:    "name:",
			traits:  Commas,
			members: "field_declaration_list",
		},
		{types: []string{"enum_item"}, name: "name:", entries: "body:", entry: "enum_variant"},
		{types: []string{"trait_item"}, name: "name:", members: "body:"},
		{types: []string{"mod_item"}, name: "name:", traits: Open, members: "body:"},
		{
			types:   []string{"impl_item"},
			name:    "type: type:+ name:?",
			facet:   "impl",
			variant: "trait:",
			traits:  Open | Repeatable,
			members: "body:",
		},
		{types: []string{"foreign_mod_item"}, members: "body:"},
		{
			types: []string{
				"const_item", "static_item", "type_item", "associated_type", "macro_definition", "field_declaration",
			},
			name: "name:",
		},
	},
}

var plainC = language{
	family: "c", extensions: []string{".c"}, grammar: syntax.PlainC, freeLayout: true,
	sequels: cSequels, forms: cForms,
}

// Headers are read as C++, whose grammar takes nearly all of C.
var cpp = language{
	family:           "c",
	extensions:       []string{".cpp", ".cc", ".cxx", ".h", ".hpp", ".hh", ".hxx"},
	grammar:          syntax.CPP,
	freeLayout:       true,
	implicitReceiver: true,
	sequels:          cSequels,
	forms:            cForms,
	parameterName:    "*identifier",
}

var cSequels = []string{"compound_statement"}

// The routes from a C declaration, past its pointers, references and arrays.
const (
	cFunction = "pointer_declarator,reference_declarator+ function_declarator"
	cName     = "declarator: " +
		"init_declarator,pointer_declarator,reference_declarator,array_declarator," +
		"function_declarator,parenthesized_declarator+ " +
		"declarator:,identifier,field_identifier? | declarator:"
	cFunctionName = cFunction +
		" function_declarator+ " +
		"identifier,field_identifier,qualified_identifier,destructor_name,operator_name,template_function"
)

var cForms = []form{
	{types: []string{"preproc_include", "using_declaration"}, kind: Import},
	{types: []string{"preproc_def", "preproc_function_def", "alias_declaration", "concept_definition"}, name: "name:"},
	{
		types:    []string{"preproc_ifdef", "preproc_if", "preproc_elif", "preproc_elifdef"},
		traits:   Repeatable,
		unscoped: true,
		name:     "name:,condition:",
		members:  ".",
		after:    "name:,condition:",
	},
	{types: []string{"preproc_else"}, name: "#else", traits: Repeatable, unscoped: true, members: ".", after: "#else"},
	{
		types:    []string{"namespace_definition"},
		name:     "name: | namespace",
		traits:   Open | Repeatable,
		unscoped: true,
		members:  "body:",
	},
	{types: []string{"linkage_specification"}, when: "declaration_list", members: "body:"},
	{types: []string{"linkage_specification"}, inner: "body:"},
	{
		types: []string{"template_declaration"},
		inner: "function_definition,declaration,class_specifier,struct_specifier," +
			"alias_declaration,template_declaration,concept_definition",
	},
	{
		types: []string{"function_definition"}, callee: "declarator:", title: "declarator: parameters:", traits: Test,
		calls: []string{"TEST", "TEST_F", "TEST_P", "TYPED_TEST", "TYPED_TEST_P", "TEST_IMPL", "BOOST_AUTO_TEST_CASE"},
	},
	{
		types:  []string{"expression_statement"},
		callee: "call_expression function:",
		title:  "*string_literal",
		traits: Test,
		calls:  []string{"TEST_CASE", "SCENARIO"},
	},
	{
		types:   []string{"function_definition"},
		when:    "operator_cast",
		label:   "operator",
		variant: "operator_cast type:",
		params:  "*parameter_list",
		body:    "body:",
	},
	{
		types:  []string{"function_definition"},
		name:   cFunctionName + " | *identifier",
		params: cFunction + " parameters:",
		body:   "field_initializer_list,body:",
	},
	{
		types:     []string{"declaration", "field_declaration"},
		when:      cFunctionName,
		name:      cFunctionName,
		params:    cFunction + " parameters:",
		prototype: true,
	},
	{
		types: []string{"declaration", "field_declaration", "type_definition"},
		when:  "type: body:",
		name:  cName,
		inner: "type:",
	},
	{types: []string{"declaration", "field_declaration", "type_definition"}, name: cName},
	{
		types:   []string{"struct_specifier", "class_specifier", "union_specifier"},
		when:    "body:",
		name:    "name:",
		members: "body:",
	},
	{types: []string{"enum_specifier"}, name: "name: | *identifier", entries: "body:"},
}
