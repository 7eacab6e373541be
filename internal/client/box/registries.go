package box

import (
	"context"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"lonca.dev/lonca/internal/checks/environment"
	"lonca.dev/lonca/internal/checks/registry"
	"lonca.dev/lonca/internal/client"
	"lonca.dev/lonca/internal/client/identity"
	"lonca.dev/lonca/internal/wire"
	"lonca.dev/lonca/sandbox"
)

// openRegistries puts a gateway before the box's proxy, so that package clients work as they
// do outside. What it answers does not taint: it is what the checks would install too.
func (f *furnishing) openRegistries(ctx context.Context) error {
	trust := filepath.Join(f.dir, "trust")
	if err := os.MkdirAll(trust, 0o700); err != nil {
		return err
	}
	env := (*variables)(&f.Spec.Env)
	gateway, err := registry.Load(f.user, f.settings.Registries).
		Open(trust, f.store.Downloads(), env.get("NODE_EXTRA_CA_CERTS"))
	if err != nil {
		return err
	}
	gateway.Admit = f.admitDownload
	f.Spec.Mounts = append(f.Spec.Mounts, sandbox.Mount{From: trust, At: environment.TrustPath})
	f.Spec.ReadOnly = append(f.Spec.ReadOnly, gateway.Dirs...)
	if f.backend.HasMounts() {
		trust = environment.TrustPath
	}
	proxy := &f.Spec.Outlets[slices.IndexFunc(f.Spec.Outlets,
		func(o sandbox.Outlet) bool { return o.Network == "tcp" })]
	others := proxy.Serve
	proxy.Serve = func(conn net.Conn) { gateway.Proxy(ctx, conn, others) }
	java := strings.TrimSpace(env.get("JAVA_TOOL_OPTIONS") + " " + registry.JavaTrust(trust))
	env.set(append(gateway.BoxVariables(proxy.Address, trust), "JAVA_TOOL_OPTIONS="+java)...)
	const firstFreePort = 1024
	for _, target := range gateway.Loopback() {
		if port, _ := strconv.Atoi(target.Port()); port >= firstFreePort && port != proxyPort && sandbox.OwnNamespaces {
			serve := func(conn net.Conn) { gateway.Serve(ctx, conn, target) }
			f.Spec.Outlets = append(f.Spec.Outlets,
				sandbox.Outlet{Network: "tcp", Address: "127.0.0.1:" + target.Port(), Serve: serve})
		}
	}
	return nil
}

// admitDownload has the daemon log a download, and refuse one whose URL would carry a secret out.
func (b *Box) admitDownload(ctx context.Context, url string) error {
	c, err := identity.Client(b.person.Home, b.person.Repo)
	if err != nil {
		return err
	}
	defer c.Close()
	c.Start = false // nothing that an agent does starts the daemon
	_, err = client.Call(ctx, c, wire.Download, wire.DownloadParams{Session: b.Session, URL: url})
	return err
}
