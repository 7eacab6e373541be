// Package endpoint says how to reach a Remote Execution service. It is apart from
// package remote so that the command which sets one need not link gRPC.
package endpoint

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"regexp"
	"strings"
)

// Endpoint is private: the log holds only its digest.
type Endpoint struct {
	URL      string `json:"url"`
	Instance string `json:"instance,omitempty"`
	// Headers go with each call, and Platform says which workers will do. Each is NAME=value.
	Headers  []string `json:"headers,omitempty"`
	Platform []string `json:"platform,omitempty"`
	// CA, Certificate and Key are in PEM.
	CA          string `json:"ca,omitempty"`
	Certificate string `json:"certificate,omitempty"`
	Key         string `json:"key,omitempty"`
}

var header = regexp.MustCompile(`^[\w.-]+=[ -~]+$`)

// Target returns the host and port to dial, and the TLS to speak, which is nil for none. Its error is for a person.
func (e Endpoint) Target() (string, *tls.Config, error) {
	u, err := url.Parse(e.URL)
	if err != nil || u.Scheme != "grpc" && u.Scheme != "grpcs" || u.Hostname() == "" || u.User != nil ||
		strings.Trim(u.Path, "/")+u.RawQuery+u.Fragment != "" {
		return "", nil, errors.New("an executor's address is grpcs://HOST:PORT, or grpc://HOST:PORT without TLS")
	}
	if err := e.checkLists(); err != nil {
		return "", nil, err
	}
	if u.Scheme == "grpcs" {
		config, err := e.tls()
		return net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), "443")), config, err
	}
	address, _ := netip.ParseAddr(u.Hostname()) // a name is no address
	switch {
	case e.CA+e.Certificate+e.Key != "":
		return "", nil, errors.New("certificates need an address that starts with grpcs://")
	case len(e.Headers) > 0 && !address.IsLoopback() && u.Hostname() != "localhost":
		return "", nil, errors.New("headers would cross the network in the clear: use grpcs://")
	}
	return net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), "80")), nil, nil
}

func (e Endpoint) checkLists() error {
	for i, h := range e.Headers {
		if !header.MatchString(h) {
			return fmt.Errorf("header %d is not NAME=value in plain ASCII", i+1) // it may be a secret
		}
	}
	for _, property := range e.Platform {
		if strings.IndexByte(property, '=') < 1 {
			return fmt.Errorf("write the platform property %.80q as NAME=value", property)
		}
	}
	return nil
}

func (e Endpoint) tls() (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if e.CA != "" {
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM([]byte(e.CA)) {
			return nil, errors.New("the file of certificates to trust holds none in PEM")
		}
	}
	if e.Certificate+e.Key != "" {
		pair, err := tls.X509KeyPair([]byte(e.Certificate), []byte(e.Key))
		if err != nil {
			return nil, fmt.Errorf("the client's certificate and key: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}
