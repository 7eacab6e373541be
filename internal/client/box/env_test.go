package box

import (
	"slices"
	"testing"

	"lonca.dev/lonca/internal/client"
	"lonca.dev/lonca/internal/wire"
)

func TestAHarnessIsKeptFromHostsUntilThePolicyListsThem(t *testing.T) {
	for want, network := range map[string]wire.Network{
		"localhost,127.0.0.1,::1,a.example,npm.b.example": {Others: "taint"},
		"localhost,127.0.0.1,::1,a.example":               {Others: "taint", Trusted: []string{"*.b.example"}},
		"npm.b.example": {
			Others:   "taint",
			Admitted: []string{"api.a.example:443", "localhost:1"},
		},
		"localhost,127.0.0.1,::1": {Others: "deny"},
	} {
		b := &Box{
			person: new(client.Client),
			Plan:   wire.BoxPlan{Env: []string{"NO_PROXY=a.example,npm.b.example"}, Network: network},
		}
		if env := b.closedEnv(nil); !slices.Contains(env, "NO_PROXY="+want) || !slices.Contains(env, "no_proxy="+want) {
			t.Errorf("want %s in %q", want, env)
		}
	}
}
