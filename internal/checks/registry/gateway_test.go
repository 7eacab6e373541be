package registry

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// A mirror answers for the public name, over TLS, and its password goes to it alone.
func TestGatewayKeepsPasswordsToTheirRegistry(t *testing.T) {
	show := func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, r.URL.Path, " ", r.Header.Get("Authorization"))
	}
	storage := httptest.NewServer(http.HandlerFunc(show))
	defer storage.Close()
	mirror := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "moved") {
			http.Redirect(w, r, storage.URL+"/file", http.StatusFound)
		} else {
			show(w, r)
		}
	}))
	defer mirror.Close()
	for _, variable := range os.Environ() { // the machine's own settings stay out
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(strings.ToLower(name), "npm_config") {
			t.Setenv(name, "")
		}
	}
	home, trust := t.TempDir(), t.TempDir()
	t.Setenv("MADE_UP", "main")
	for name, text := range map[string]string{
		"ca.pem": string(pem.EncodeToMemory(&pem.Block{Type: certificateType, Bytes: mirror.Certificate().Raw})),
		".npmrc": strings.NewReplacer("//M", mirror.URL[len("https:"):], "HOME", home).Replace(
			"\ufeffregistry = https://M/npm\r\n//M/:_authToken=${MADE_UP}\r\ncafile=HOME/ca.pem\r\n" +
				"@shop:registry=https://M/own/\r\n//M/own/:_authToken=own\r\n"),
	} {
		if err := os.WriteFile(filepath.Join(home, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	g := must(Load(home, nil).Open(trust, Downloads(t.TempDir()), ""))
	defer g.Close()
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go func() {
				defer conn.Close()
				g.Proxy(t.Context(), conn, nil)
			}()
		}
	}()
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(read(trust, ownFile)))
	client := http.Client{Transport: &http.Transport{
		Proxy:           http.ProxyURL(&url.URL{Scheme: "http", Host: listener.Addr().String()}),
		TLSClientConfig: &tls.Config{RootCAs: roots},
	}}
	defer client.CloseIdleConnections()
	for asked, want := range map[string]string{
		npmjs + "a":             "/npm/a Bearer main",
		yarnpkg + "@shop%2fa":   "/own/@shop/a Bearer own",
		npmjs + "moved":         "/file ",
		npmjs + "%2d/whoami":    "lonca: " + npmjs + "%2d/whoami is in none of the registries that may be used",
		mirror.URL + "/account": "lonca: " + mirror.URL + "/account is in none of the registries that may be used",
	} {
		response, err := client.Get(asked)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		if got := string(must(io.ReadAll(response.Body))); got != want {
			t.Errorf("%s: got %q, want %q", asked, got, want)
		}
	}
}
