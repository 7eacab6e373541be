package store

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"

	"github.com/go-git/go-git/v5/plumbing/format/pktline"

	"lonca.dev/lonca/internal/git/gitcmd"
)

// Fetch is one client's clone or fetch.
type Fetch struct {
	In  io.Reader
	Out io.Writer
	// Legacy is for a client that does not speak version 2 of Git's protocol.
	Legacy bool
	// Unlanded, if set, says what the client may get beside the store. What it takes is written out in Scratch.
	Unlanded func(Asked) (Unlanded, error)
	Scratch  string
}

// The versions of Git's protocol.
const (
	legacyProtocol  = "version=0"
	currentProtocol = "version=2"
)

// UploadPack serves f with stock git upload-pack. It may leave a read of f.In waiting.
func (s *Store) UploadPack(ctx context.Context, f Fetch) (err error) {
	if f.Legacy {
		return s.serveLegacy(ctx, f)
	}
	start := func() (*uploadPack, error) { return startUploadPack(s.dir, currentProtocol) }
	// The next is started afterwards, so that it takes no core from this fetch.
	defer s.spare.replace(start)
	server := s.spare.take()
	if server == nil {
		if server, err = start(); err != nil {
			return err
		}
	}
	defer server.stop()
	capabilities, err := server.readSection()
	if err != nil {
		return err
	}
	if err := writeSection(f.Out, capabilities); err != nil {
		return err
	}
	return s.serveCurrent(ctx, f, server)
}

func (s *Store) serveCurrent(ctx context.Context, f Fetch, server *uploadPack) error {
	r, err := server.awaitRequest(ctx, f.In)
	if err != nil {
		return err
	}
	asked := s.askedBy(r)
	u, err := f.unlanded(asked)
	switch {
	case err != nil:
		return err
	case len(u.Refs) == 0:
		f.In = r.before(f.In)
		return server.serve(ctx, f)
	case !r.listsRefs:
		return s.serveUnlanded(ctx, f, u, r)
	}
	if _, err := server.in.Write(r.raw); err != nil {
		return fmt.Errorf("ask git upload-pack for its refs: %w", err)
	}
	return s.serveListed(ctx, f, server, u, asked)
}

func (s *Store) serveLegacy(ctx context.Context, f Fetch) error {
	asked := Asked{Own: true}
	u, err := f.unlanded(asked)
	if err != nil {
		return err
	}
	server, err := startUploadPack(s.dir, legacyProtocol)
	if err != nil {
		return err
	}
	defer server.stop()
	if len(u.Refs) == 0 {
		return server.serve(ctx, f)
	}
	return s.serveListed(ctx, f, server, u, asked)
}

// serveListed adds u's refs to the list that server is about to give, and serves whatever the client then asks for.
func (s *Store) serveListed(ctx context.Context, f Fetch, server *uploadPack, u Unlanded, asked Asked) error {
	defer context.AfterFunc(ctx, server.stop)()
	if err := server.listWith(f.Out, u.Refs, asked); err != nil {
		return err
	}
	r, err := server.awaitRequest(ctx, f.In)
	if err != nil || r.isFarewell() {
		return err
	}
	server.stop()
	return s.serveUnlanded(ctx, f, u, r)
}

func (f Fetch) protocol() string {
	if f.Legacy {
		return legacyProtocol
	}
	return currentProtocol
}

// unlanded calls f.Unlanded, and tells the client of its error.
func (f Fetch) unlanded(asked Asked) (Unlanded, error) {
	if f.Unlanded == nil {
		return Unlanded{}, nil
	}
	u, err := f.Unlanded(asked)
	if err != nil {
		return Unlanded{}, f.refuse(err)
	}
	return u, nil
}

// refuse tells the client of err, and returns it.
func (f Fetch) refuse(err error) error {
	_ = pktline.NewEncoder(f.Out).Encodef("ERR %.1000s\n", err) // a client that has gone needs no reason
	return err
}

// uploadPack is a running git upload-pack.
type uploadPack struct {
	cmd    *exec.Cmd
	in     io.WriteCloser
	pipe   *os.File
	out    *bufio.Reader
	stderr strings.Builder
	// exited is closed once err and stderr are final.
	exited chan struct{}
	err    error
}

func startUploadPack(dir, protocol string) (*uploadPack, error) {
	u := &uploadPack{exited: make(chan struct{})}
	u.cmd = gitcmd.Sealed(dir).With("GIT_PROTOCOL="+protocol).Command(context.Background(), "upload-pack",
		"--strict", "--timeout=600", dir)
	// The pipe that StdoutPipe makes is closed when Git exits, with whatever is still in it.
	out, theirs, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	u.pipe = out
	u.out = bufio.NewReader(out)
	u.cmd.Stdout = theirs
	u.cmd.Stderr = &u.stderr
	if u.in, err = u.cmd.StdinPipe(); err == nil {
		err = u.cmd.Start()
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("start git upload-pack: %w", err), out.Close())
	}
	go func() {
		u.err = u.cmd.Wait()
		close(u.exited)
	}()
	return u, nil
}

// readSection returns what u says up to its next flush: its capabilities, or a list of refs.
func (u *uploadPack) readSection() ([]string, error) {
	var lines []string
	for packets := pktline.NewScanner(u.out); packets.Scan(); {
		if len(packets.Bytes()) == 0 {
			return lines, nil
		}
		lines = append(lines, string(packets.Bytes()))
	}
	u.stop()
	<-u.exited
	return nil, fmt.Errorf("git upload-pack did not answer: %s", strings.TrimSpace(u.stderr.String()))
}

// awaitRequest is readRequest, for as long as the fetch and u last.
func (u *uploadPack) awaitRequest(ctx context.Context, in io.Reader) (request, error) {
	read := make(chan request, 1)
	go func() { read <- readRequest(in) }()
	select {
	case r := <-read:
		return r, nil
	case <-u.exited:
		return request{}, errors.New("git upload-pack has ended before the client asked for anything")
	case <-ctx.Done():
		return request{}, context.Cause(ctx)
	}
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
	_ = u.pipe.Close()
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
