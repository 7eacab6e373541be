package remote

import (
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"lonca.dev/lonca/internal/base/text"
)

// moved returns a word for the shell that is s, with each path of the layout as it is on a worker.
// The scripts do not hold the job's own root, so that they are sent only once.
func (in *inputs) moved(s string) string {
	var pairs []string
	for _, p := range slices.Backward(in.layout.Parts) {
		pairs = append(pairs, p.Seen, "\x00/"+below(p))
	}
	pieces := strings.Split(strings.NewReplacer(pairs...).Replace(s), "\x00")
	for i, piece := range pieces {
		pieces[i] = text.Quote(piece)
	}
	return strings.Join(pieces, `"$root"`)
}

// mendScript makes the links, and puts right the paths in installed scripts.
func (in *inputs) mendScript() []byte {
	var script []byte
	for _, name := range slices.Sorted(maps.Keys(in.links)) {
		script = fmt.Appendf(script, "ln -s -- %s %s\n", in.moved(in.links[name]), text.Quote(name))
	}
	var edits []byte
	for _, p := range slices.Backward(in.layout.Parts) {
		pattern := regexp.MustCompile(`[][\\.*^$|]`).ReplaceAllString(p.Seen, `\$0`)
		edits = fmt.Appendf(edits, " -e %s%s'|g'", text.Quote("s|"+pattern+"|"), in.moved(p.Seen))
	}
	for names := range slices.Chunk(slices.Sorted(maps.Keys(in.anchored)), 200) {
		script = fmt.Appendf(script, "sed -i%s", edits)
		for _, name := range names {
			script = append(script, " "+text.Quote(name)...)
		}
		script = append(script, '\n')
	}
	return script
}

var variableName = regexp.MustCompile(`^[A-Za-z_]\w*$`)

// enterScript sets the variables and the directory. The toolchains are the worker's,
// so a place of this machine's counts only if the worker has it too, and after its own PATH.
func (in *inputs) enterScript() []byte {
	script := []byte("theirs=$(printenv PATH || true)\n")
	var search string
	for _, variable := range in.layout.Env {
		name, value, _ := strings.Cut(variable, "=")
		word := in.moved(value)
		switch {
		case name == "PATH":
			search = value
		case !variableName.MatchString(name):
		case path.IsAbs(value) && word == text.Quote(value) && !slices.Contains(in.layout.Chosen, variable):
			script = fmt.Appendf(script, "if [ -e %s ]; then export %s=%[1]s; fi\n", word, name)
		default:
			script = fmt.Appendf(script, "export %s=%s\n", name, word)
		}
	}
	var installed, machine string
	for dir := range strings.SplitSeq(search, ":") {
		if word := in.moved(dir); word != text.Quote(dir) {
			installed += word + ":"
		} else {
			machine += word + ":"
		}
	}
	return fmt.Appendf(script, `export TMPDIR="$root/tmp" PATH=%s"${theirs:+$theirs:}"%s"$PATH"`+"\ncd %s\n",
		installed, machine, in.moved(in.layout.Dir))
}
