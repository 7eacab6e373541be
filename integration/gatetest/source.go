package gatetest

import (
	"fmt"
	"strings"
)

// Functions returns a Go file of n functions, of which those in values return that and the rest 0.
func Functions(n int, values map[int]int) string {
	var src strings.Builder
	src.WriteString("package shop\n")
	for i := range n {
		fmt.Fprintf(&src, "\n// F%[1]d is a price.\nfunc F%[1]d() int {\n\treturn %[2]d\n}\n", i, values[i])
	}
	return src.String()
}
