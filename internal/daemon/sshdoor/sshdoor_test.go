package sshdoor_test

import (
	"context"
	"crypto/ed25519"
	"io"
	"log/slog"
	"net"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"

	"lonca.dev/lonca/integration/gatetest"
	"lonca.dev/lonca/internal/daemon/gate"
	"lonca.dev/lonca/internal/daemon/quarantine"
	"lonca.dev/lonca/internal/daemon/repo"
	"lonca.dev/lonca/internal/daemon/sshdoor"
)

// door is a door on loopback, to a repository whose person holds key.
type door struct {
	*gatetest.Gate
	address      string
	hostKey, key ssh.Signer
}

// open opens a door whose limits are out of reach, but for what adjust does to them.
func open(t *testing.T, adjust func(*sshdoor.Limits)) *door {
	t.Parallel()
	d := &door{Gate: gatetest.New(t, repo.Config{}, map[string]string{"a.txt": "a\n"})}
	pem, err := os.ReadFile(d.Config.Home.PersonKey())
	d.Check(err)
	d.key, err = ssh.ParsePrivateKey(pem)
	d.Check(err)
	d.hostKey, err = ssh.NewSignerFromKey(ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)))
	d.Check(err)
	limits := sshdoor.Limits{Connections: 100, Anonymous: 100, Commands: 100, Login: time.Hour, Idle: time.Hour}
	adjust(&limits)
	server := sshdoor.New(sshdoor.Config{
		HostKey: d.hostKey, Limits: limits, Memory: quarantine.NewMemory(), Log: slog.New(slog.DiscardHandler),
		Names: d.Config.Home.Repos, Open: func(string) (*gate.Gate, error) { return d.Gate.Gate, nil },
		Run: func(context.Context, sshdoor.Command) int { return 0 },
	})
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	d.Check(err)
	d.address = listener.Addr().String()
	var serving sync.WaitGroup
	serving.Go(func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			serving.Go(func() { server.Serve(t.Context(), conn) })
		}
	})
	t.Cleanup(func() {
		_ = listener.Close()
		serving.Wait()
	})
	return d
}

// knock connects, and says nothing.
func (d *door) knock() net.Conn {
	conn, err := net.Dial("tcp", d.address)
	d.Check(err)
	d.Cleanup(func() { _ = conn.Close() })
	d.Check(conn.SetDeadline(time.Now().Add(2 * time.Minute)))
	return conn
}

func (d *door) logIn(auth ...ssh.AuthMethod) (*ssh.Client, error) {
	conn, channels, requests, err := ssh.NewClientConn(d.knock(), d.address, &ssh.ClientConfig{
		User: "git", Auth: auth, HostKeyCallback: ssh.FixedHostKey(d.hostKey.PublicKey()),
	})
	if err != nil {
		return nil, err
	}
	return ssh.NewClient(conn, channels, requests), nil
}

func (d *door) awaitHangUp(conn net.Conn) {
	d.Helper()
	_, err := io.ReadAll(conn)
	d.Check(err)
}

func TestOnlyKeysLogIn(t *testing.T) {
	d := open(t, func(*sshdoor.Limits) {})
	answerAll := ssh.KeyboardInteractive(func(_, _ string, questions []string, _ []bool) ([]string, error) {
		return make([]string, len(questions)), nil
	})
	if _, err := d.logIn(ssh.Password(""), answerAll, ssh.PublicKeys(d.hostKey)); err == nil ||
		!strings.Contains(err.Error(), "[none publickey]") {
		t.Errorf("got %v, want only the key to have been tried, in vain", err)
	}
}

func TestSlowLoginEnds(t *testing.T) {
	d := open(t, func(l *sshdoor.Limits) { l.Login = time.Millisecond })
	d.awaitHangUp(d.knock())
}

func TestIdleConnectionEnds(t *testing.T) {
	d := open(t, func(l *sshdoor.Limits) { l.Idle = time.Millisecond })
	d.awaitHangUp(d.knock())
}

func TestStrangersMakeRoom(t *testing.T) {
	d := open(t, func(l *sshdoor.Limits) { l.Anonymous = 1 })
	stranger := d.knock()
	_, err := stranger.Read(make([]byte, 1))
	d.Check(err)
	client, err := d.logIn(ssh.PublicKeys(d.key))
	d.Check(err)
	d.awaitHangUp(stranger)

	// Whoever has logged in is no stranger.
	_, err = d.knock().Read(make([]byte, 1))
	d.Check(err)
	_, err = client.NewSession()
	d.Check(err)
}

func TestOneKeyHasItsShare(t *testing.T) {
	d := open(t, func(l *sshdoor.Limits) {
		l.Connections = 1
		l.Commands = 1
	})
	client, err := d.logIn(ssh.PublicKeys(d.key))
	d.Check(err)
	if _, err := d.logIn(ssh.PublicKeys(d.key)); err == nil {
		t.Error("the key got a second connection")
	}
	_, err = client.NewSession()
	d.Check(err)
	if _, err := client.NewSession(); err == nil || !strings.Contains(err.Error(), "too many commands") {
		t.Errorf("a second command: %v", err)
	}
}
