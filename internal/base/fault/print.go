package fault

import (
	"fmt"
	"io"
	"strings"

	"lonca.dev/lonca/internal/base/text"
)

// Print writes err and its hint for a terminal, under the program's name.
func Print(w io.Writer, program string, err error) {
	e := From(err)
	// Later lines are indented so that quoted text cannot pass for ours.
	fmt.Fprintf(w, "%s: %s\n", program, strings.ReplaceAll(text.Block(e.Message), "\n", "\n  "))
	for hint := range strings.Lines(text.Block(e.Hint)) {
		fmt.Fprintf(w, "hint: %s\n", strings.TrimSuffix(hint, "\n"))
	}
}
