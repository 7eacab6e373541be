package symbols

// plainTestStyles are those of languages that have no grammar here.
var plainTestStyles = []*testStyle{
	{
		extensions: []string{".bats"},
		runners:    []string{"**/*.bats", "{test,tests}/*.bats", inTestDirectory},
		declares:   anyOf(`^[ \t]*@test\b`),
		skips:      anyOf(`(^|[;{&|])[ \t]*skip\b`),
		focuses:    anyOf(`\bbats:focus\b`),
	},
	{
		extensions: []string{".sh", ".bash"},
		runners:    []string{"**/{test[_-]*,*[_.-]test.*,*_spec.sh}", inTestDirectory},
		declares:   anyOf(`^[ \t]*(function )?test\w+[ \t]*\(\)`, `^[ \t]*(It|test_expect_success) `, `\A#!`),
		skips:      anyOf(`^[ \t]*(startSkipping|Skip|Pending|xIt|skip_all=|test_expect_failure)`, `^exit 0\b`),
	},
	{
		extensions: []string{".exs"},
		runners:    []string{"**/test/**/*_test.exs"},
		declares:   anyOf(`^[ \t]*(test|property|doctest) `),
		skips:      anyOf(`@(module|describe)?tag\s+(:skip\b|skip:)`),
	},
	{
		extensions: []string{".dart"},
		runners:    []string{"**/{test,integration_test}/**/*_test.dart"},
		declares:   anyOf(`^[ \t]*(test|testWidgets)\(\s*.*`),
		skips:      anyOf(`\bskip:`, `@Skip\b`, `@TestOn\b`, `\bmarkTestSkipped\b`),
		focuses:    anyOf(`\bsolo: true`),
	},
	{
		extensions: []string{".scala", ".groovy"},
		runners:    []string{"**/src/test/**"},
		declares:   anyOf(`^[ \t]*((test|it|property)\("|def ")`, `^.*" in \{`, `@Test\b.*\s+.*`),
		skips:      anyOf(`\.ignore\b`, `@(Ignore|Disabled|PendingFeature|DoNotDiscover)`, `^[ \t]*(pending|cancel)\b`),
		focuses:    anyOf(`"\.only\b`),
	},
	{
		extensions: []string{".t"},
		runners:    []string{"**/{t,xt,test,tests}/**"},
		declares:   anyOf(`^[ \t]*(subtest|use Test2?::)`),
		skips:      anyOf(`\bskip_all\b`, `\b(SKIP|TODO):`),
	},
	{
		extensions: []string{".lua"},
		runners:    []string{"**/*_spec.lua", inTestDirectory},
		declares:   anyOf(`^[ \t]*(it|test)\(`),
		skips:      anyOf(`\bpending\(`),
	},
	{
		extensions: []string{".R", ".r"},
		runners:    []string{"**/tests/testthat/test*"},
		declares:   anyOf(`^[ \t]*test_that\(`),
		skips:      anyOf(`\bskip(_\w+)?\(`),
	},
	{
		extensions: []string{".clj", ".cljs", ".cljc"},
		runners:    []string{"**/test/**/*_test.*"},
		declares:   anyOf(`^\(deftest `),
		skips:      anyOf(`\^:(kaocha/)?(skip|pending)\b`),
	},
	{
		extensions: []string{".zig"},
		runners:    []string{"**"},
		declares:   anyOf(`^[ \t]*test ["\w{]`),
		skips:      anyOf(`\berror\.SkipZigTest\b`),
	},
	{
		extensions: []string{".feature"},
		runners:    []string{"**", "**/features/**"},
		declares:   anyOf(`^[ \t]*(Scenario( Outline| Template)?|Example):`),
		skips:      anyOf(`@(skip|ignore|wip|disabled|pending)\b`),
	},
}
