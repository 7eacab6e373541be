package daemon

import (
	"cmp"
	"context"
	"crypto/ed25519"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"strconv"
	"sync"
	"time"

	"golang.org/x/crypto/ssh"

	"lonca.dev/lonca/internal/base/disk"
	"lonca.dev/lonca/internal/base/fault"
	"lonca.dev/lonca/internal/base/rescue"
	"lonca.dev/lonca/internal/daemon/sshdoor"
	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/internal/oplog/sshsig"
	"lonca.dev/lonca/internal/store/keyring"
	"lonca.dev/lonca/internal/wire"
)

const defaultSSHAddress = "127.0.0.1:2222"

// Commands runs a command line that came through the SSH door, and returns its
// exit status. Dial connects it to the daemon, which lets it into repos.
type Commands func(ctx context.Context, dial func() net.Conn, repos, args []string, stdout, stderr io.Writer) int

func doorRoutes() []route {
	return []route{
		handle(wire.GetPushTarget, forReaders, func(c *call, _ wire.None) (wire.PushTarget, error) {
			return c.repo.PushTarget(c.caller)
		}),
		handle(wire.OpenSSH, forOwner, func(c *call, p wire.OpenSSHParams) (wire.SSHDoor, error) {
			return c.withSSH(func(saved *sshSettings) error { return c.openSSH(saved, p.Address) })
		}),
		handle(wire.CloseSSH, forOwner, func(c *call, _ wire.None) (wire.SSHDoor, error) {
			return c.withSSH(c.closeSSH)
		}),
		handle(wire.SSHStatus, forOwner, func(c *call, _ wire.None) (wire.SSHDoor, error) {
			return c.withSSH(func(*sshSettings) error { return nil })
		}),
	}
}

// doors is the listeners other than the socket.
type doors struct {
	commands Commands

	mu sync.Mutex
	// shut closes the SSH door, and is nil unless that is open. Fault is why it did not open at the start.
	shut  func()
	fault error
}

// sshSettings is the SSH door as a person last left it.
type sshSettings struct {
	Open    bool              `json:"open"`
	Address string            `json:"address"`
	HostKey ed25519.PublicKey `json:"host_key"`
}

func (s *server) sshFile() string { return s.home.Path("ssh", "door.json") }

// openDoors starts those that are configured. One that cannot open leaves the rest of the daemon running.
func (s *server) openDoors() {
	_, err := s.withSSH(func(saved *sshSettings) error {
		if saved.Open {
			s.doors.fault = s.openSSH(saved, "")
		}
		return s.doors.fault
	})
	if err != nil {
		s.log.Error("open the SSH door", "err", err)
	}
}

// withSSH runs do on the saved settings, and returns how the door then stands.
func (s *server) withSSH(do func(*sshSettings) error) (wire.SSHDoor, error) {
	s.doors.mu.Lock()
	defer s.doors.mu.Unlock()
	var saved sshSettings
	encoded, err := os.ReadFile(s.sshFile())
	if err == nil {
		err = json.Unmarshal(encoded, &saved)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return wire.SSHDoor{}, fault.Failf("read %s: %w", s.sshFile(), err).
			Hintf("restore it, or remove it to start over with a new host key")
	}
	if err := do(&saved); err != nil {
		return wire.SSHDoor{}, err
	}
	door := wire.SSHDoor{Open: s.doors.shut != nil, Address: saved.Address}
	if key, err := ssh.NewPublicKey(saved.HostKey); err == nil {
		door.HostKey = sshsig.Spell(key)
		door.Fingerprint = ssh.FingerprintSHA256(key)
	}
	if s.doors.fault != nil {
		door.Fault = s.doors.fault.Error()
	}
	return door, nil
}

func (s *server) saveSSH(saved *sshSettings) error {
	encoded, err := json.Marshal(saved)
	if err != nil {
		return err
	}
	return disk.Disk{}.Save(s.sshFile(), encoded)
}

func (s *server) openSSH(saved *sshSettings, address string) error {
	address = cmp.Or(address, saved.Address, defaultSSHAddress)
	if s.doors.shut != nil && address == saved.Address {
		return nil
	}
	if s.doors.shut != nil {
		return fault.Refusef("the SSH door is open at %s", saved.Address).Hintf("to move it, run lonca ssh stop first")
	}
	host, _, err := net.SplitHostPort(address)
	if err != nil {
		return fault.Failf("%w", err).Hintf("give HOST:PORT, as in %s, or :2222 for every interface", defaultSSHAddress)
	}
	hostKey, err := s.hostKey(saved)
	if err != nil {
		return fmt.Errorf("the SSH door's host key: %w", err)
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return fault.Failf("%w", err).Hintf("choose another address with lonca ssh start --listen HOST:PORT")
	}
	// Port 0 asks for any port, and clients need the same one after a restart.
	bound, _ := listener.Addr().(*net.TCPAddr)
	saved.Open = true
	saved.Address = net.JoinHostPort(host, strconv.Itoa(bound.Port))
	if err := s.saveSSH(saved); err != nil {
		return errors.Join(err, listener.Close())
	}
	s.serveSSH(listener, hostKey)
	s.log.Info("SSH door open", "address", saved.Address)
	return nil
}

// hostKey makes the key if there has never been one.
func (s *server) hostKey(saved *sshSettings) (_ ssh.Signer, err error) {
	keys := keyring.At(s.home.Path("ssh"))
	if saved.HostKey == nil {
		if saved.HostKey, err = keys.NewSigningKey(); err == nil {
			err = s.saveSSH(saved)
		}
		if err != nil {
			return nil, err
		}
	}
	private, err := keys.Signer(saved.HostKey)
	if err != nil {
		return nil, err
	}
	return ssh.NewSignerFromKey(private)
}

func (s *server) serveSSH(listener net.Listener, hostKey ssh.Signer) {
	ctx, cancel := context.WithCancel(s.ctx)
	s.doors.shut = func() {
		cancel()
		_ = listener.Close() // it only accepted
	}
	s.doors.fault = nil
	door := sshdoor.New(sshdoor.Config{
		HostKey: hostKey, Limits: sshdoor.DefaultLimits(), Memory: s.memory, Log: s.log,
		Names: s.home.Repos, Open: s.repos.gate, Run: s.runCommand,
	})
	s.accept(listener, func(conn net.Conn) { door.Serve(ctx, conn) })
}

func (s *server) closeSSH(saved *sshSettings) error {
	if s.doors.shut != nil {
		s.doors.shut()
		s.log.Info("SSH door closed")
	}
	s.doors.shut = nil
	s.doors.fault = nil
	if !saved.Open {
		return nil
	}
	saved.Open = false
	return s.saveSSH(saved)
}

// runCommand gives a command the same calls as a client of the socket has, over a pipe.
func (s *server) runCommand(ctx context.Context, cmd sshdoor.Command) int {
	dial := func() net.Conn {
		theirs, ours := net.Pipe()
		s.work.Go(func() {
			defer ours.Close()
			// The command may never close its end.
			defer context.AfterFunc(ctx, func() { _ = ours.SetReadDeadline(time.Now()) })()
			_ = rescue.Run(s.log, func() {
				s.serve(wire.NewConn(ours), entrance{door: oplog.DoorSSH, identify: cmd.Identify})
			})
		})
		return theirs
	}
	return s.doors.commands(ctx, dial, cmd.Repos, cmd.Args, cmd.Stdout, cmd.Stderr)
}
