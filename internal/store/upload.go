package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"
)

// Fetch is one client's clone or fetch.
type Fetch struct {
	In  io.Reader
	Out io.Writer
	// Legacy is for a client that does not speak version 2 of Git's protocol.
	Legacy bool
}

// UploadPack serves f with stock git upload-pack. It may leave a read of f.In waiting.
func (s *Store) UploadPack(ctx context.Context, f Fetch) (err error) {
	start := func() (*uploadPack, error) { return s.startUploadPack("version=2") }
	var server *uploadPack
	if f.Legacy {
		server, err = s.startUploadPack("version=0")
	} else {
		// The next is started afterwards, so that it takes no core from this fetch.
		defer s.spare.replace(start)
		server = s.spare.take()
		if server == nil {
			server, err = start()
		}
	}
	if err != nil {
		return fmt.Errorf("start git upload-pack: %w", err)
	}
	return server.serve(ctx, f)
}

// uploadPack is a running git upload-pack.
type uploadPack struct {
	cmd    *exec.Cmd
	in     io.WriteCloser
	out    *os.File
	stderr strings.Builder
	// exited is closed once err and stderr are final.
	exited chan struct{}
	err    error
}

func (s *Store) startUploadPack(protocol string) (*uploadPack, error) {
	u := &uploadPack{exited: make(chan struct{})}
	u.cmd = s.Git().With("GIT_PROTOCOL="+protocol).Command(context.Background(), "upload-pack",
		"--strict", "--timeout=600", s.dir)
	// The pipe that StdoutPipe makes is closed when Git exits, with whatever is still in it.
	out, theirs, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	u.out = out
	u.cmd.Stdout = theirs
	u.cmd.Stderr = &u.stderr
	if u.in, err = u.cmd.StdinPipe(); err == nil {
		err = u.cmd.Start()
	}
	if err != nil {
		return nil, errors.Join(err, out.Close())
	}
	go func() {
		u.err = u.cmd.Wait()
		close(u.exited)
	}()
	return u, nil
}

func (u *uploadPack) serve(ctx context.Context, f Fetch) error {
	defer u.stop()
	defer context.AfterFunc(ctx, u.stop)()
	go func() {
		_, _ = io.Copy(u.in, f.In) // upload-pack reports a request that breaks off
		_ = u.in.Close()
	}()
	if _, err := io.Copy(f.Out, u.out); err != nil {
		return fmt.Errorf("send the pack: %w", err)
	}
	<-u.exited
	if u.err != nil {
		return fmt.Errorf("git upload-pack: %s (%w)", strings.TrimSpace(u.stderr.String()), u.err)
	}
	return nil
}

// stop fails only for a Git that has ended.
func (u *uploadPack) stop() {
	_ = u.cmd.Process.Kill()
	_ = u.out.Close()
}

// spare is an upload-pack that has been started ahead of its client. In
// version 2 it looks at no ref or object until asked, so it never goes stale.
type spare struct {
	mu    sync.Mutex
	ready *uploadPack
	// starting is set while the next is on its way, and closed once no more are wanted.
	starting, closed bool
}

// take returns the one that is ready, or nil.
func (s *spare) take() *uploadPack {
	s.mu.Lock()
	defer s.mu.Unlock()
	ready := s.ready
	s.ready = nil
	if ready == nil {
		return nil
	}
	select {
	case <-ready.exited:
		ready.stop()
		return nil
	default:
		return ready
	}
}

// replace starts another in a moment, once the client has stored its pack, unless one is ready or on its way.
func (s *spare) replace(start func() (*uploadPack, error)) {
	const moment = 10 * time.Millisecond
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ready == nil && !s.starting {
		s.starting = true
		time.AfterFunc(moment, func() { s.refill(start) })
	}
}

func (s *spare) refill(start func() (*uploadPack, error)) {
	next, _ := start() // the next fetch starts its own, and reports the error
	s.mu.Lock()
	defer s.mu.Unlock()
	s.ready = next
	s.starting = false
	if s.closed && next != nil {
		next.stop()
	}
}

func (s *spare) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	if s.ready != nil {
		s.ready.stop()
	}
}
