package integration

import (
	"bytes"
	"crypto/ed25519"
	"encoding/json"
	"os"
	"slices"

	"lonca.dev/lonca/internal/audit"
	"lonca.dev/lonca/internal/git/gitdir"
	"lonca.dev/lonca/internal/git/object"
	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/internal/store/keyring"
)

// forgery is a copy of a world's repository, whose log is rewritten by someone who has the daemon's key.
type forgery struct {
	*world
	// dir is the copy, and entries its log, which a test alters.
	dir     string
	entries []*oplog.Entry
	key     ed25519.PrivateKey
}

// forge copies the repository as a mirror has it, with nothing private.
func (w *world) forge() *forgery {
	w.Helper()
	dir, err := os.MkdirTemp(w.dir, "forged")
	w.check(err)
	w.run("", "env", "GIT_DEFAULT_REF_FORMAT=files", "git", "clone", "-q", "--mirror", w.store(), dir)
	f := &forgery{world: w, dir: dir}
	refs, err := gitdir.ReadRefs(dir, oplog.Ref)
	w.check(err)
	objects := gitdir.OpenObjects(dir)
	defer objects.Close()
	for block, err := range oplog.Forward(objects, refs[oplog.Ref], 0) {
		w.check(err)
		for _, line := range block.Lines {
			e, err := oplog.Parse(line)
			w.check(err)
			f.entries = append(f.entries, e)
		}
	}
	f.key, err = keyring.At(w.path("lonca", "keys", "shop")).Signer(lastOp[*oplog.Genesis](f).DaemonKey)
	w.check(err)
	return f
}

// lastIndex returns the position in f.entries of the last operation of type T.
func lastIndex[T oplog.Op](f *forgery) int {
	f.Helper()
	for i, e := range slices.Backward(f.entries) {
		if _, ok := e.Op.(T); ok {
			return i
		}
	}
	var none T
	f.Fatalf("the log has no %s", none.Kind())
	return 0
}

func lastOp[T oplog.Op](f *forgery) T {
	op, _ := f.entries[lastIndex[T](f)].Op.(T)
	return op
}

// drop removes an entry and renumbers the rest.
func (f *forgery) drop(i int) {
	f.entries = slices.Delete(f.entries, i, i+1)
	for _, e := range f.entries[i:] {
		e.Seq--
	}
}

func (f *forgery) git(args ...string) {
	f.Helper()
	f.run("", append([]string{"git", "-C", f.dir}, args...)...)
}

func (f *forgery) add(objects ...object.Object) {
	f.Helper()
	for _, o := range objects {
		cmd := f.command("", "git", "-C", f.dir, "hash-object", "-w", "--stdin", "-t", o.Type.String())
		cmd.Stdin = bytes.NewReader(o.Data)
		f.check(cmd.Run())
	}
}

// sign makes f.entries the copy's log, chained and signed.
func (f *forgery) sign() {
	f.Helper()
	var block oplog.Block
	for _, e := range f.entries {
		line := e.Bytes()
		block.Lines = append(block.Lines, line)
		block.Head = block.Head.Next(line)
		block.Time = e.Time
	}
	block.Sign(f.key)
	f.add(block.Object())
	f.git("update-ref", oplog.Ref, block.Object().ID.String())
}

// audit signs the log and returns what lonca-audit finds.
func (f *forgery) audit() []audit.Finding {
	f.Helper()
	f.sign()
	cmd := f.command("", "lonca-audit", "verify", "--json", f.dir)
	out, _ := cmd.Output() // findings are exit status 1
	var report audit.Report
	f.check(json.Unmarshal(out, &report))
	if want := min(len(report.Findings), 1); cmd.ProcessState.ExitCode() != want {
		f.Errorf("exit status %d with %d findings", cmd.ProcessState.ExitCode(), len(report.Findings))
	}
	return report.Findings
}
