// Package gitremote reaches a Git remote from the daemon. Nothing comes from the
// user's configuration, which an agent could write: all that is needed to get
// there and to be let in is in the Remote that a person signed for.
package gitremote

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"path/filepath"
	"strings"
	"unicode"
)

// Remote is the private payload of a mirror, as JSON.
type Remote struct {
	// URL holds no secret.
	URL string `json:"url"`
	// User and Password are for HTTP.
	User     string `json:"user,omitempty"`
	Password string `json:"password,omitempty"`
	// CA is the certificates that an HTTPS server is held to, if not the system's.
	CA string `json:"ca,omitempty"`
	// SSHKey is a private key in OpenSSH's format.
	SSHKey string `json:"ssh_key,omitempty"`
	// KnownHosts are the lines of known_hosts for the server. Without any, its first key is trusted.
	KnownHosts string `json:"known_hosts,omitempty"`
}

// Transport is one of Git's protocols.
type Transport string

// The transports that a remote may use.
const (
	File  Transport = "file"
	SSH   Transport = "ssh"
	HTTP  Transport = "http"
	HTTPS Transport = "https"
	Git   Transport = "git"
)

// Place is what a URL says of where a remote is.
type Place struct {
	Transport  Transport
	Host, Port string
	Path       string
}

// Parse reads a URL or a path as git clone would, and moves any credentials
// out of it. Its errors do not repeat them.
func Parse(address string) (Remote, error) {
	r := Remote{URL: address}
	place, err := r.Place()
	switch {
	case err != nil:
		return Remote{}, err
	case place.Transport == File:
		r.URL, err = filepath.Abs(place.Path)
	case place.Transport == HTTP || place.Transport == HTTPS:
		u, _ := url.Parse(address) // Place has parsed it
		r.User = u.User.Username()
		r.Password, _ = u.User.Password()
		u.User = nil
		r.URL = u.String()
	}
	return r, err
}

// Place returns where r is, or why it cannot be used.
func (r Remote) Place() (Place, error) {
	before, after, colon := strings.Cut(r.URL, ":")
	switch {
	case r.URL == "" || r.URL[0] == '-' || strings.ContainsFunc(r.URL, unicode.IsControl):
		return Place{}, errors.New("the URL is empty, starts with a dash or holds a control character")
	case !colon || strings.Contains(before, "/"):
		return Place{Transport: File, Path: r.URL}, nil
	case strings.HasPrefix(after, ":") && !strings.Contains(before, "["):
		return Place{}, fmt.Errorf("a remote cannot be reached through the remote helper %.40q", before)
	case !strings.HasPrefix(after, "//"):
		return scpPlace(r.URL)
	}
	u, err := url.Parse(r.URL)
	if err != nil || u.RawQuery != "" || u.Fragment != "" {
		return Place{}, errors.New(
			"the URL is malformed, or has a query or a fragment; percent-encode what is special in a password")
	}
	p := Place{Transport: Transport(before), Host: u.Hostname(), Port: u.Port(), Path: u.Path}
	_, password := u.User.Password()
	switch p.Transport {
	case File:
		if p.Host != "" || !filepath.IsAbs(p.Path) {
			return Place{}, errors.New("a file URL starts with file:///")
		}
		return p, nil
	case SSH, Git:
		if password {
			return Place{}, fmt.Errorf("%s takes no password", p.Transport)
		}
	case HTTP, HTTPS:
	default:
		return Place{}, fmt.Errorf("a remote is reached by ssh, https, http, git or a path, and not by %.20q", before)
	}
	return p, p.checkHost()
}

// scpPlace reads [user@]host:path, where the host may be in brackets.
func scpPlace(address string) (Place, error) {
	host, path, _ := strings.Cut(address, ":")
	if strings.Contains(host, "[") {
		host, path, _ = strings.Cut(address, "]:")
	}
	p := Place{Transport: SSH, Host: strings.TrimPrefix(host[strings.LastIndexByte(host, '@')+1:], "["), Path: path}
	return p, p.checkHost()
}

func (p Place) checkHost() error {
	if p.Host == "" || p.Host[0] == '-' {
		return errors.New("the URL names no host")
	}
	return nil
}

// Check returns why r cannot be used, or nil.
func (r Remote) Check() error {
	p, err := r.Place()
	secret := r.User != "" || r.Password != ""
	switch {
	case err != nil:
		return err
	case strings.ContainsFunc(r.User+r.Password, unicode.IsControl):
		return errors.New("the user name or the token holds a control character")
	case secret && p.Transport != HTTPS && p.Transport != HTTP:
		return errors.New("a token is for an https URL")
	case r.CA != "" && p.Transport != HTTPS:
		return errors.New("certificates are for an https URL")
	case secret && p.Transport == HTTP && !p.isLoopback():
		return errors.New("http would send the credentials unencrypted: use https")
	case (r.SSHKey != "") != (p.Transport == SSH):
		return errors.New("an SSH URL needs an SSH key, and no other takes one")
	}
	return nil
}

// IsLocal reports whether p is on this machine.
func (p Place) IsLocal() bool { return p.Transport == File || p.isLoopback() }

func (p Place) isLoopback() bool {
	addr, err := netip.ParseAddr(p.Host)
	return p.Host == "localhost" || err == nil && addr.IsLoopback()
}

// KnownAs returns the server's name in known_hosts.
func (p Place) KnownAs() string {
	if p.Port == "" || p.Port == "22" {
		return p.Host
	}
	return "[" + p.Host + "]:" + p.Port
}

// origin returns the scheme and the server of an HTTP remote.
func (p Place) origin() string {
	return string(p.Transport) + "://" + strings.TrimSuffix(net.JoinHostPort(p.Host, p.Port), ":")
}
