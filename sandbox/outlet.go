package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
)

// FreeAddress returns one on loopback that an outlet can have under any back end.
func FreeAddress() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return listener.Addr().String(), listener.Close()
}

// listenOutside serves the outlets of a command that shares the machine's addresses, until stop is called.
func listenOutside(outlets []Outlet) (stop func(), err error) {
	var listeners []net.Listener
	stop = func() {
		for _, listener := range listeners {
			_ = listener.Close() // nothing was written to it
		}
	}
	for _, o := range outlets {
		listener, err := net.Listen(o.Network, o.Address)
		if err != nil {
			stop()
			return nil, err
		}
		listeners = append(listeners, listener)
		go accept(listener, func(conn net.Conn) {
			if fromThisUser(conn) {
				o.Serve(conn)
			}
		})
	}
	return stop, nil
}

// runEntered is Run for a command whose outlets must be made in its own namespace.
func (b *Backend) runEntered(ctx context.Context, spec Spec, output io.Writer) (Outcome, error) {
	bounds := b.bound(ctx, spec)
	defer bounds.release()
	spec.Argv = bounds.wrap(`exec "$@"`, spec.Argv)
	spec.Env = slices.Concat([]string{"TMPDIR=/tmp"}, spec.Env)
	null, err := os.Open(os.DevNull)
	if err != nil {
		return Outcome{}, err
	}
	defer null.Close()
	printed, prints, err := os.Pipe()
	if err != nil {
		return Outcome{}, err
	}
	defer printed.Close()
	cmd, handed, err := b.enter(bounds, entry{Spec: spec, Mode: Closed, streams: []*os.File{null, prints, prints}})
	if err := errors.Join(err, prints.Close()); err != nil {
		return Outcome{}, errors.Join(context.Cause(ctx), fmt.Errorf("%s did not start: %w", b.Name, err))
	}
	for i, outlet := range spec.Outlets {
		defer serveOutlet(handed.files[i], outlet.Serve)()
	}
	_, _ = io.Copy(output, printed) // it ends when the sandbox's last process has
	_ = cmd.Wait()                  // its state says how it ended
	if ctx.Err() != nil {
		return Outcome{Limits: bounds.how}, context.Cause(ctx)
	}
	return bounds.outcome(cmd), nil
}
