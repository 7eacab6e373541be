package shell

import (
	"errors"
	"io"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

func (r *reader) config() *expand.Config {
	return &expand.Config{
		Env: environ{r},
		CmdSubst: func(w io.Writer, n *syntax.CmdSubst) error {
			_, err := io.WriteString(w, r.output(n.Stmts))
			return err
		},
		ProcSubst: func(*syntax.ProcSubst) (string, error) { return Unknown, nil },
	}
}

// output returns what is known of what a command substitution prints.
func (r *reader) output(statements []*syntax.Stmt) string {
	if len(statements) != 1 {
		return Unknown
	}
	call, simple := statements[0].Cmd.(*syntax.CallExpr)
	if !simple || len(call.Args) == 0 {
		return Unknown
	}
	last := call.Args[len(call.Args)-1].Lit()
	switch call.Args[0].Lit() {
	case "pwd":
		return r.variable("PWD")
	case "mktemp":
		return Unknown + "/tmp"
	case "which", "command":
		if last != "" && len(call.Args) > 1 && (call.Args[0].Lit() == "which" || call.Args[1].Lit() == "-v") {
			return Unknown + "/" + last
		}
	}
	return Unknown
}

// cannotExpand reports whether word takes an element of an array that is not known,
// or replaces text within a variable, which can make it grow without bound.
func (r *reader) cannotExpand(word *syntax.Word) (found bool) {
	syntax.Walk(word, func(node syntax.Node) bool {
		param, _ := node.(*syntax.ParamExp)
		_, statement := node.(*syntax.Stmt)
		if param != nil && param.Param != nil {
			_, known := r.lists[param.Param.Value]
			found = found || param.Repl != nil || param.Index != nil && !known
		}
		return !found && !statement
	})
	return found
}

// expandWith returns word as one string, or Unknown.
func (r *reader) expandWith(how func(*expand.Config, *syntax.Word) (string, error), word *syntax.Word) string {
	if word == nil {
		return ""
	}
	if r.cannotExpand(word) {
		return Unknown
	}
	text, err := how(r.config(), word)
	if err != nil {
		return Unknown
	}
	return text
}

func (r *reader) literal(word *syntax.Word) string { return r.expandWith(expand.Literal, word) }

func (r *reader) document(word *syntax.Word) string {
	if text := word.Lit(); text != "" {
		return text
	}
	return r.expandWith(expand.Document, word)
}

func (r *reader) expand(words ...*syntax.Word) []Word {
	var expanded []Word
	for _, word := range words {
		var unquoted strings.Builder
		for _, part := range word.Parts {
			if lit, ok := part.(*syntax.Lit); ok {
				unquoted.WriteString(lit.Value)
			}
		}
		fields := []string{Unknown}
		if explodes(unquoted.String()) || r.cannotExpand(word) {
			fields = []string{r.literal(word)}
		} else if all, err := expand.Fields(r.config(), word); err == nil {
			fields = all
		}
		r.words += len(fields)
		if r.words > maxWords {
			r.fail(errors.New("it has too many words"))
			return nil
		}
		for _, field := range fields {
			expanded = append(expanded, Word{field, strings.ContainsAny(unquoted.String(), "*?[")})
		}
	}
	return expanded
}

// explodes reports whether the braces in text could stand for more words than there is memory for.
func explodes(text string) bool {
	const maxCommas = 32
	braces := strings.Count(text, "{")
	return braces > maxBraces || braces > 1 && strings.Count(text, ",") > maxCommas ||
		braces > 0 && strings.Count(text, "..") > strings.Count(text, "../")
}
