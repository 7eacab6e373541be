package integration

import (
	"testing"
	"time"

	"lonca.dev/lonca/integration/gatetest"
	"lonca.dev/lonca/internal/base/home"
	"lonca.dev/lonca/internal/daemon/repo"
)

const auditedFunctions = 20

// landPushes returns a mirror of a repository in which n pushes have landed, each an edit of one function.
func (w *world) landPushes(name string, n int) string {
	g := gatetest.New(w, repo.Config{Home: home.Home(w.path(name))},
		map[string]string{"shop.go": gatetest.Functions(auditedFunctions, nil)})
	agent := g.Agents(1)[0]
	values := make(map[int]int)
	for i := 1; i < n; i++ {
		values[i%auditedFunctions] = i
		agent.Pull()
		agent.Commit(map[string]string{"shop.go": gatetest.Functions(auditedFunctions, values)})
		_, err := agent.Push(w.Context())
		w.check(err)
	}
	w.check(g.Stop())
	w.run("", "git", "clone", "-q", "--mirror", g.Config.Home.Store(gatetest.Name), name+".git")
	return name + ".git"
}

// BenchmarkAudit times lonca-audit on 100 landed pushes beside one plain push, and on 10,000 beside 100.
func BenchmarkAudit(b *testing.B) {
	w := newWorld(b)
	small := w.landPushes("small", 100)
	b.Run("100-pushes", func(b *testing.B) {
		w.run("", "sh", "-c",
			"rm -rf bare.git plain && git clone -q --bare small.git bare.git && git clone -q bare.git plain")
		var audits, pushes []time.Duration
		for i := range 15 {
			w.commit("plain", "shop.go", gatetest.Functions(auditedFunctions, map[int]int{0: i + 1}))
			audits = append(audits, w.time("", "lonca-audit", "verify", small))
			pushes = append(pushes, w.time("plain", "git", "push", "-q", "origin", "HEAD:main"))
		}
		compare(b, audits, pushes)
	})
	b.Run("10000-pushes", func(b *testing.B) {
		large := w.landPushes("large", 10_000)
		var larges, smalls []time.Duration
		for range 3 {
			larges = append(larges, w.time("", "lonca-audit", "verify", large))
			smalls = append(smalls, w.time("", "lonca-audit", "verify", small))
		}
		compare(b, larges, smalls)
	})
}
