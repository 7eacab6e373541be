package toolcall

import (
	"slices"
	"strings"

	"lonca.dev/lonca/internal/daemon/hooks/shell"
)

// language is how an interpreter is given code, and how that code would show that it connects.
type language struct {
	options, signs []string
	// quotes start text that is not run. Agents edit files with such code, and what they put there proves nothing.
	quotes string
}

func languageOf(program string) language {
	switch shell.Stem(program) {
	case "python":
		return language{[]string{"-c"}, []string{
			"urllib.request", "urlopen", "urllib3", "from requests", "import requests as",
			"requests.get(", "requests.post(", "requests.put(",
			"requests.request(", "requests.session(", "httpx", "aiohttp", "http.client", "create_connection",
		}, `"'#`}
	case "node", "deno", "bun":
		return language{[]string{"-e", "-p", "--eval"}, []string{
			"fetch(", "http.get(", "https.get(", "http.request(", "https.request(",
			"require( ).get(", "require( ).request(", "axios",
		}, "\"'`"}
	case "ruby":
		return language{options: []string{"-e"}, signs: []string{"net/http", "open-uri"}}
	case "perl":
		return language{options: []string{"-e", "-E"}, signs: []string{"lwp::", "http::tiny"}}
	case "php":
		return language{options: []string{"-r"}, signs: []string{"curl_init"}}
	}
	return language{}
}

// readCode looks in a program that is given on the command line for the paths and
// URLs that it spells out. It returns the arguments that are such code.
func (x *examination) readCode(c shell.Command) []shell.Word {
	l := languageOf(c.Program)
	if l.options == nil {
		return nil
	}
	args := shell.Values(c.Args, l.options...)
	code := c.Input + " " + texts(args)
	runs := withoutStrings(strings.ToLower(code), l.quotes)
	if slices.ContainsFunc(l.signs, func(sign string) bool { return strings.Contains(runs, sign) }) {
		x.findURLs(code)
		x.reach("", taintNetwork)
	}
	for word := range strings.FieldsFuncSeq(code, func(r rune) bool { return r == '"' || r == '\'' || r == '`' }) {
		if !strings.ContainsAny(word, " \n(") && (word[0] == '.' || strings.Contains(word, "/")) {
			x.add(use{path: x.abs(c.Dir, word), access: mayRead})
		}
	}
	return args
}

// withoutStrings returns code with a space for each string literal. A # among the quotes starts a comment.
func withoutStrings(code, quotes string) string {
	var kept strings.Builder
	for {
		start := strings.IndexAny(code, quotes)
		if start < 0 {
			return kept.String() + code
		}
		kept.WriteString(code[:start] + " ")
		end := code[start : start+1]
		if triple := strings.Repeat(end, 3); end != "#" && strings.HasPrefix(code[start:], triple) {
			end = triple
		}
		code = code[start+len(end):]
		if end == "#" {
			end = "\n"
		}
		for code != "" && !strings.HasPrefix(code, end) {
			if code[0] == '\\' && end != "\n" && len(code) > 1 {
				code = code[1:]
			}
			code = code[1:]
		}
		code = strings.TrimPrefix(code, end)
	}
}
