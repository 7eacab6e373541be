package forge

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
)

const (
	// maxAnswer is above a page of a hundred of the longest comments.
	maxAnswer = 32 << 20
	// The answers that are kept, to be asked for again on condition, are bounded in number and in size.
	keptAnswers, maxKeptAnswer = 128, 1 << 20
)

// transport is all that the three clients have in common. It gives the token to the API's own server alone, repeats
// a read that met a passing fault, asks for what it has had before only if that has changed, keeps quiet for as long
// as the forge has asked, and turns every refusal into a *StatusError.
type transport struct {
	next          http.RoundTripper
	api           *url.URL
	authorization string
	timeout       time.Duration
	kept          *lru.Cache[string, answer]
	// limited is the forge's last word that it has had too many calls.
	limited *StatusError
}

// answer is a response that has been read whole.
type answer struct {
	status int
	header http.Header
	body   []byte
}

func newHTTPClient(cfg Config, api, scheme string) (*http.Client, error) {
	next := &http.Transport{Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true, IdleConnTimeout: 2 * time.Minute}
	if cfg.CA != "" {
		next.TLSClientConfig = &tls.Config{RootCAs: x509.NewCertPool()}
		if !next.TLSClientConfig.RootCAs.AppendCertsFromPEM([]byte(cfg.CA)) {
			return nil, errors.New("the certificates cannot be read")
		}
	}
	t := &transport{next: next, authorization: scheme + " " + cfg.Token, timeout: cfg.Timeout}
	t.kept, _ = lru.New[string, answer](keptAnswers) // the size is positive
	var err error
	t.api, err = url.Parse(api)
	return &http.Client{Transport: t}, err
}

// RoundTrip implements http.RoundTripper.
func (t *transport) RoundTrip(req *http.Request) (*http.Response, error) {
	if t.limited != nil && time.Now().Before(t.limited.Until) {
		return nil, t.limited
	}
	got, err := t.persist(req)
	if err != nil {
		return nil, err
	}
	if got.status >= http.StatusBadRequest {
		refusal := refusalOf(got, time.Now())
		if !refusal.Until.IsZero() {
			t.limited = refusal
		}
		return nil, refusal
	}
	// Go would follow these with a GET, whose success would pass for that of the write.
	if req.Method != http.MethodGet && got.status >= http.StatusMovedPermanently && got.status <= http.StatusSeeOther {
		return nil, &StatusError{Status: got.status, Message: "the repository has moved"}
	}
	return &http.Response{
		Status: http.StatusText(got.status), StatusCode: got.status, Header: got.header.Clone(), Request: req,
		Body: io.NopCloser(bytes.NewReader(got.body)), ContentLength: int64(len(got.body)),
	}, nil
}

// persist repeats only reads: a write that got no answer may have happened.
func (t *transport) persist(req *http.Request) (answer, error) {
	const tries, firstRest = 3, 200 * time.Millisecond
	for try := 1; ; try++ {
		got, err := t.once(req)
		passing := err == nil && got.status >= http.StatusInternalServerError && got.header.Get("Retry-After") == ""
		if !passing || try == tries || req.Method != http.MethodGet {
			return got, err
		}
		select {
		case <-time.After(firstRest << (try - 1)):
		case <-req.Context().Done():
			return answer{}, context.Cause(req.Context())
		}
	}
}

func (t *transport) once(req *http.Request) (answer, error) {
	slow := fmt.Errorf("the forge did not answer within %s", t.timeout)
	ctx, cancel := context.WithTimeoutCause(req.Context(), t.timeout, slow)
	defer cancel()
	req = req.Clone(ctx)
	req.Header.Set("User-Agent", "lonca")
	if req.URL.Scheme == t.api.Scheme && req.URL.Host == t.api.Host {
		req.Header.Set("Authorization", t.authorization)
	}
	key := req.Method + " " + req.URL.String()
	earlier, known := t.kept.Get(key)
	if known {
		req.Header.Set("If-None-Match", earlier.header.Get("ETag"))
	}
	got, err := t.read(req)
	switch {
	case err != nil:
		return answer{}, cmp.Or(context.Cause(ctx), err)
	case known && got.status == http.StatusNotModified:
		return earlier, nil
	case req.Method == http.MethodGet && got.status == http.StatusOK && got.header.Get("ETag") != "" &&
		len(got.body) <= maxKeptAnswer:
		t.kept.Add(key, got)
	}
	return got, nil
}

func (t *transport) read(req *http.Request) (answer, error) {
	resp, err := t.next.RoundTrip(req)
	if err != nil {
		return answer{}, err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(io.LimitReader(resp.Body, maxAnswer+1))
	if len(body) > maxAnswer {
		err = fmt.Errorf("the forge's answer is longer than %d bytes", maxAnswer)
	}
	return answer{status: resp.StatusCode, header: resp.Header, body: body}, err
}
