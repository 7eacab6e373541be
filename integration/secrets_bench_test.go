package integration

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"lonca.dev/lonca/integration/gatetest"
)

// BenchmarkSecretScan times a push of code that is full of the rules' keywords, with the scan and without.
func BenchmarkSecretScan(b *testing.B) {
	const pushes, size = 60, 20
	source := func(version int) string {
		return strings.ReplaceAll(gatetest.Functions(size, map[int]int{0: version}), "\treturn",
			"\ttoken := auth.Key(api.Secret)\n\treturn token +")
	}
	var worlds [2]*world
	var times [2][]time.Duration
	for i := range worlds {
		worlds[i] = newWorld(b)
		worlds[i].write("src/shop.go", source(0))
		worlds[i].importSource(fmt.Sprint("secrets.off=", i == 1))
		worlds[i].agent("agent")
	}
	for version := range pushes {
		for turn := range worlds {
			i := (turn + version) % len(worlds) // each side goes first as often
			w := worlds[i]
			w.commit("agent", "shop.go", source(version+1))
			times[i] = append(times[i], w.time("agent", "git", "push", "-q", "origin", "HEAD:main"))
		}
	}
	compare(b, times[0], times[1])
}
