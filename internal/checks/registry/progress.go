package registry

import (
	"io"
	"net/http"
	"net/url"
)

// firstTime reports whether nothing has been got from u before. Asking again for the same is no progress.
func (g *Gateway) firstTime(u *url.URL) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	first := !g.got[u.String()]
	g.got[u.String()] = true
	return first
}

// forget makes the next answer for u the first, since the last one broke off.
func (g *Gateway) forget(u *url.URL) {
	g.mu.Lock()
	defer g.mu.Unlock()
	delete(g.got, u.String())
}

// follow has Progress told of each part of an answer for u, if it is the first.
func (g *Gateway) follow(u *url.URL, response *http.Response) *http.Response {
	if g.Progress == nil || response.StatusCode != http.StatusOK || !g.firstTime(u) {
		return response
	}
	response.Body = followed{response.Body, func() {
		g.mu.Lock()
		files := len(g.got)
		g.mu.Unlock()
		g.Progress(files)
	}}
	return response
}

type followed struct {
	io.ReadCloser
	tell func()
}

func (f followed) Read(p []byte) (int, error) {
	defer f.tell()
	return f.ReadCloser.Read(p)
}
