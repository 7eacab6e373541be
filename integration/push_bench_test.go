package integration

import (
	"testing"
	"time"

	"lonca.dev/lonca/integration/gatetest"
)

// BenchmarkPush times a push until it has landed and is durable, beside the
// same push to a local bare repository.
func BenchmarkPush(b *testing.B) {
	const pushes, size = 200, 20
	for _, who := range []string{"agent", "person"} {
		b.Run(who, func(b *testing.B) {
			w := newWorld(b)
			w.write("src/shop.go", gatetest.Functions(size, nil))
			w.importSource()
			if who == "agent" {
				w.agent("gated")
			} else {
				w.run("", "git", "clone", "-q", "lonca::shop", "gated")
			}
			w.run("", "sh", "-c", "git clone -q --bare src bare.git && git clone -q bare.git plain")
			var gated, plain []time.Duration
			for i := range pushes {
				edited := gatetest.Functions(size, map[int]int{0: i + 1})
				w.commit("gated", "shop.go", edited)
				w.commit("plain", "shop.go", edited)
				gated = append(gated, w.time("gated", "git", "push", "-q", "origin", "HEAD:main"))
				plain = append(plain, w.time("plain", "git", "push", "-q", "origin", "HEAD:main"))
			}
			compare(b, gated, plain)
		})
	}
}
