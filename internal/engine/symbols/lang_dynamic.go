package symbols

import "lonca.dev/lonca/internal/engine/symbols/syntax"

var python = language{
	family: "python", extensions: []string{".py", ".pyi"}, grammar: syntax.Python, hashComments: true,
	wrappers: []string{"block"},
	forms: []form{
		{types: []string{"import_statement"}, kind: Import, name: "name:"},
		{types: []string{"import_from_statement"}, when: "wildcard_import", kind: Import},
		{
			types:   []string{"import_from_statement"},
			kind:    Import,
			traits:  Commas | Open | Shadowing,
			members: ".",
			after:   "( | import",
		},
		{
			types:      []string{"future_import_statement"},
			kind:       Import,
			traits:     Commas | Open,
			precedence: 2,
			members:    ".",
			after:      "( | import",
		},
		{types: []string{"decorated_definition"}, inner: "definition:"},
		{types: []string{"function_definition"}, name: "name:", params: "parameters:", body: ":"},
		{types: []string{"class_definition"}, name: "name:", members: ".", after: ":"},
		{types: []string{"expression_statement"}, when: "assignment right:", name: "assignment identifier"},
		// In a dataclass, a field without a default cannot follow one that has one.
		{
			types:      []string{"expression_statement"},
			when:       "assignment identifier",
			name:       "assignment identifier",
			precedence: 1,
		},
		{types: []string{"expression_statement"}, when: "string", kind: Code, precedence: 3}, // a docstring
		{types: []string{"type_alias_statement"}, name: "*identifier"},
	},
}

// rubyTitle leads from a call to its first argument.
const rubyTitle = "arguments: string,simple_symbol,constant,scope_resolution"

var ruby = language{
	family:           "ruby",
	extensions:       []string{".rb", ".rake", ".gemspec"},
	grammar:          syntax.Ruby,
	freeLayout:       true,
	implicitReceiver: true,
	hashComments:     true,
	wrappers:         []string{"body_statement", "block_body"},
	sequels:          []string{"heredoc_body"},
	forms: []form{
		{types: []string{"call"}, callee: ".", calls: []string{"require", "require_relative"}, kind: Import},
		{types: []string{"class", "module"}, name: "name:", traits: Open, members: ".", after: "superclass: | name:"},
		{types: []string{"singleton_class"}, label: "self", traits: Open | Repeatable, members: ".", after: "value:"},
		{
			types:   []string{"method", "singleton_method"},
			name:    "name:",
			variant: "object:",
			params:  "parameters:",
			body:    "body:,end",
		},
		{types: []string{"assignment"}, name: "constant"},
		{
			types:   []string{"call"},
			callee:  ".",
			calls:   []string{"describe", "xdescribe", "context", "xcontext", "feature", "namespace"},
			title:   rubyTitle,
			traits:  Open | Repeatable,
			members: "block:",
			after:   "parameters: | do,{",
		},
		{
			types:  []string{"call"},
			callee: "method:",
			calls:  []string{"it", "xit", "specify", "should", "test", "scenario"},
			when:   rubyTitle,
			title:  rubyTitle,
			traits: Test,
		},
		{
			types:  []string{"call"},
			callee: "method:",
			calls:  []string{"it", "xit", "specify"},
			label:  "it",
			traits: Test | Repeatable,
		},
		{
			types: []string{"call"}, callee: "method:", title: rubyTitle, traits: Repeatable,
			calls: []string{"attr_reader", "attr_writer", "attr_accessor", "autoload", "let", "task", "alias_method"},
		},
	},
}

var php = language{
	family: "php", extensions: []string{".php"}, grammar: syntax.PHP, freeLayout: true, importsOnce: true,
	forms: []form{
		{
			types:   []string{"namespace_use_declaration"},
			kind:    Import,
			name:    "namespace_use_clause",
			traits:  Commas | Shadowing,
			members: "namespace_use_group",
		},
		{
			types:    []string{"namespace_definition"},
			when:     "body:",
			name:     "name: | namespace",
			traits:   Open | Repeatable,
			unscoped: true,
			members:  "body:",
		},
		{
			types: []string{"class_declaration", "interface_declaration", "trait_declaration", "enum_declaration"},
			name:  "name:", members: "body:", entries: "body:", entry: "enum_case",
		},
		{
			types:  []string{"function_definition", "method_declaration"},
			name:   "name:",
			params: "parameters:",
			body:   "body:",
		},
		{
			types:   []string{"property_declaration"},
			name:    "property_element variable_name",
			variant: "property_element variable_name $",
		},
		{types: []string{"const_declaration", "enum_case"}, name: "const_element? name"},
		{types: []string{"use_declaration"}, kind: Import},
	},
}

var (
	javascript = language{
		family: "js", extensions: []string{".js", ".jsx", ".mjs", ".cjs"}, grammar: syntax.JavaScript, freeLayout: true,
		attributes: jsAttributes, forms: jsForms, importsOnce: true,
	}
	typescript = language{
		family: "js", extensions: []string{".ts", ".mts", ".cts"}, grammar: syntax.TypeScript, freeLayout: true,
		attributes: jsAttributes, forms: jsForms, importsOnce: true,
	}
	tsx = language{
		family: "js", extensions: []string{".tsx"}, grammar: syntax.TSX, freeLayout: true,
		attributes: jsAttributes, forms: jsForms, importsOnce: true,
	}
)

var jsAttributes = []string{"decorator"}

// jsCallback leads from a call to the body of the function that it is given.
const jsCallback = "arguments: arrow_function,function_expression statement_block"

var jsForms = []form{
	{
		types: []string{"import_statement"}, kind: Import, traits: Commas | Shadowing,
		name: "import_clause identifier,namespace_import", members: "import_clause named_imports",
	},
	{
		types:   []string{"export_statement"},
		when:    "source: | export_clause",
		kind:    Import,
		traits:  Commas,
		members: "export_clause",
	},
	{types: []string{"export_statement"}, when: "value:", label: "default", inner: "value:"},
	{types: []string{"export_statement"}, inner: "declaration:"},
	{
		types: []string{"ambient_declaration"},
		inner: "module,function_signature,class_declaration,lexical_declaration,variable_declaration,internal_module",
	},
	{types: []string{"lexical_declaration", "variable_declaration"}, inner: "variable_declarator"},
	{
		types: []string{"variable_declarator", "public_field_definition", "field_definition"},
		name:  "name:,property:",
		inner: "value:",
	},
	{types: []string{"pair"}, name: "key:", inner: "value:"},
	{types: []string{"shorthand_property_identifier"}, name: "."},
	{
		types: []string{"expression_statement"},
		inner: "assignment_expression,call_expression,internal_module,parenthesized_expression,unary_expression",
	},
	{types: []string{"assignment_expression"}, name: "member_expression", inner: "right:"},
	{
		types: []string{"parenthesized_expression", "unary_expression", "as_expression", "satisfies_expression"},
		inner: "call_expression,object",
	},

	{
		types:  []string{"function_declaration", "generator_function_declaration"},
		name:   "name:",
		params: "parameters:",
		body:   "body:",
	},
	{
		types:   []string{"method_definition"},
		name:    "name:",
		variant: "get,set,static",
		params:  "parameters:",
		body:    "body:",
	},
	{
		types:  []string{"function_signature", "method_signature", "abstract_method_signature"},
		name:   "name:",
		traits: Repeatable,
		params: "parameters:",
	},
	{
		types:  []string{"arrow_function", "function_expression", "generator_function"},
		params: "parameters:,parameter:",
		body:   "body:",
	},
	{types: []string{"class_declaration", "abstract_class_declaration", "class"}, name: "name:", members: "body:"},
	{types: []string{"interface_declaration", "internal_module", "module"}, name: "name:", members: "body:"},
	{types: []string{"type_alias_declaration"}, name: "name:", variant: "type", members: "object_type"},
	{types: []string{"property_signature"}, name: "name:"},
	{types: []string{"enum_declaration"}, name: "name:", entries: "body:"},
	{types: []string{"object"}, traits: Commas, members: "."},

	{types: []string{"call_expression"}, callee: "function:", calls: []string{"require"}, kind: Import},
	{
		types:   []string{"call_expression"},
		callee:  "function:",
		calls:   []string{"describe", "xdescribe", "fdescribe", "suite", "context"},
		when:    jsCallback,
		title:   "arguments: string,template_string",
		traits:  Open | Repeatable,
		members: jsCallback,
	},
	{
		types: []string{"call_expression"}, callee: "function:", calls: []string{"it", "xit", "fit", "test", "xtest"},
		when: "arguments: arrow_function,function_expression", title: "arguments: string,template_string", traits: Test,
	},
	// A function that is called at once, or that a loader is given, holds a module.
	{
		types:   []string{"call_expression"},
		when:    "function: arrow_function,function_expression | function_expression",
		members: jsCallback + " | *statement_block",
	},
	{types: []string{"call_expression"}, callee: "function:", calls: []string{"define"}, members: jsCallback},
	{
		types:   []string{"call_expression"},
		kind:    Code,
		when:    "arguments: object",
		traits:  Commas,
		members: "arguments: object",
	},
}
