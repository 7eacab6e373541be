package gitcmd

import (
	"bufio"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"lonca.dev/lonca/internal/base/fault"
	"lonca.dev/lonca/internal/git/object"
)

// CatFile reads objects through git cat-file --batch, which finds them wherever they are: in alternates,
// with a promisor, or in the quarantine of a push. It is not safe for concurrent use.
type CatFile struct {
	names   io.WriteCloser
	objects *bufio.Reader
	wait    func() error
}

// StartCatFile returns without waiting for Git to be ready. The zero git
// reads the repository that Git started this process for.
func StartCatFile(ctx context.Context, git Git) (*CatFile, error) {
	cmd := git.Command(ctx, "--no-replace-objects", "cat-file", "--batch")
	cmd.Stderr = os.Stderr
	names, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	objects, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	return &CatFile{names: names, objects: bufio.NewReader(objects), wait: cmd.Wait}, cmd.Start()
}

// Close ends Git. A process that is about to end need not call it.
func (r *CatFile) Close() {
	_ = r.names.Close()
	_ = r.wait() // every answer has been checked
}

// Resolve returns the object that a revision names.
func (r *CatFile) Resolve(revision string) (object.ID, error) {
	header, err := r.ask(revision)
	if err != nil {
		return object.ID{}, err
	}
	return header.ID, header.CopyContent(io.Discard, r.objects)
}

// Read implements object.Reader.
func (r *CatFile) Read(id object.ID) (object.Object, error) {
	header, err := r.ask(id.String())
	if err != nil {
		return object.Object{}, err
	}
	data, err := header.ReadContent(r.objects)
	return object.Object{ID: id, Type: header.Type, Data: data}, err
}

func (r *CatFile) ask(name string) (object.BatchHeader, error) {
	fmt.Fprintln(r.names, name)
	line, err := r.readLine()
	if err != nil {
		return object.BatchHeader{}, err
	}
	if name, _, _ := strings.Cut(line, " "); len(name) == hex.EncodedLen(sha256.Size) &&
		!strings.HasSuffix(line, " missing\n") {
		return object.BatchHeader{}, fault.Refusef("this repository has SHA-256 object names, and Lonca's have SHA-1").
			Hintf("work in a clone of the lonca:: remote; lonca init --import converts a whole project")
	}
	return object.ParseBatchHeader(line)
}

func (r *CatFile) readLine() (string, error) {
	line, err := r.objects.ReadString('\n')
	if err != nil {
		return "", fmt.Errorf("git cat-file ended: %v", err) //nolint:errorlint // its EOF is not the daemon's
	}
	return line, nil
}

// Send writes the objects to w as Git prints them. If w fails the rest are dropped, and its reader will say why.
func (r *CatFile) Send(w io.Writer, ids []object.ID) error {
	var names strings.Builder
	for _, id := range ids {
		names.WriteString(id.String() + "\n")
	}
	// Git answers as it reads, so the two must go on together.
	go fmt.Fprint(r.names, names.String())
	out := bufio.NewWriterSize(lenient{w}, 64<<10)
	for range ids {
		if err := r.copyNext(out); err != nil {
			return err
		}
	}
	return out.Flush()
}

// copyNext copies one answer, also if it says that there is no such object.
func (r *CatFile) copyNext(w io.Writer) error {
	line, err := r.readLine()
	if err != nil {
		return err
	}
	fmt.Fprint(w, line)
	header, err := object.ParseBatchHeader(line)
	if errors.Is(err, object.ErrMissing) {
		return nil
	}
	if err != nil {
		return err
	}
	_, err = io.CopyN(w, r.objects, header.Size+1)
	return err
}

type lenient struct{ io.Writer }

func (l lenient) Write(p []byte) (int, error) {
	_, _ = l.Writer.Write(p)
	return len(p), nil
}
