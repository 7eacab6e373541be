package registry

import (
	"cmp"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha1"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/binary"
	"encoding/pem"
	"errors"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"time"
)

// authority vouches for a gateway under the registries' names, so that clients keep their usual URLs and
// write those in lockfiles. Only one sandbox trusts it, and its key is never written down.
type authority struct {
	key  *ecdsa.PrivateKey
	cert *x509.Certificate
}

// The files that make a sandbox trust an authority: by itself, with the machine's, and the latter for Java.
const (
	ownFile    = "gateway.pem"
	bundleFile = "bundle.pem"
	javaFile   = "bundle.jks"
)

func template(name string) *x509.Certificate {
	const year = 365 * 24 * time.Hour
	return &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(year),
		KeyUsage: x509.KeyUsageDigitalSignature, BasicConstraintsValid: true,
	}
}

func newAuthority() (*authority, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	own := template("Lonca's gateway to package registries")
	own.IsCA = true
	own.KeyUsage |= x509.KeyUsageCertSign
	der, err := x509.CreateCertificate(rand.Reader, own, own, key.Public(), key)
	if err != nil {
		return nil, err
	}
	cert, err := x509.ParseCertificate(der)
	return &authority{key, cert}, err
}

// serverFor returns the TLS settings of a server named host.
func (a *authority) serverFor(host string) (*tls.Config, error) {
	leaf := template("registry")
	leaf.ExtKeyUsage = []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth}
	if ip := net.ParseIP(host); ip != nil {
		leaf.IPAddresses = []net.IP{ip}
	} else {
		leaf.DNSNames = []string{host}
	}
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	der, err := x509.CreateCertificate(rand.Reader, leaf, a.cert, key.Public(), a.key)
	return &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: key}}}, err
}

func (a *authority) write(dir, further string) error {
	machine := cmp.Or(read(os.Getenv("SSL_CERT_FILE")), read("/etc/ssl/certs/ca-certificates.crt"),
		read("/etc/pki/tls/certs/ca-bundle.crt"), read("/etc/ssl/cert.pem"))
	all := append(certificates(machine), a.cert.Raw)
	return errors.Join(
		os.WriteFile(filepath.Join(dir, ownFile), bundle(append(certificates(read(further)), a.cert.Raw)), 0o644),
		os.WriteFile(filepath.Join(dir, bundleFile), bundle(all), 0o644),
		os.WriteFile(filepath.Join(dir, javaFile), keyStore(all), 0o644))
}

const certificateType = "CERTIFICATE"

// certificates returns those in a PEM file, and so no key that it may also hold.
func certificates(text string) (certs [][]byte) {
	for block, rest := pem.Decode([]byte(text)); block != nil; block, rest = pem.Decode(rest) {
		if block.Type == certificateType {
			certs = append(certs, block.Bytes)
		}
	}
	return certs
}

func bundle(certs [][]byte) (text []byte) {
	for _, cert := range certs {
		text = append(text, pem.EncodeToMemory(&pem.Block{Type: certificateType, Bytes: cert})...)
	}
	return text
}

// keyStore returns trusted certificates in Java's JKS format, under an empty password.
func keyStore(certs [][]byte) []byte {
	const magic, version, trustedEntry = 0xfeedfeed, 2, 2
	var b []byte
	number := func(n uint32) { b = binary.BigEndian.AppendUint32(b, n) }
	text := func(s string) { b = append(binary.BigEndian.AppendUint16(b, uint16(len(s))), s...) }
	number(magic)
	number(version)
	number(uint32(len(certs)))
	for i, cert := range certs {
		number(trustedEntry)
		text(strconv.Itoa(i))
		b = binary.BigEndian.AppendUint64(b, 0) // when it was added
		text("X.509")
		number(uint32(len(cert)))
		b = append(b, cert...)
	}
	sum := sha1.Sum(append([]byte("Mighty Aphrodite"), b...)) // the format's own salt
	return append(b, sum[:]...)
}
