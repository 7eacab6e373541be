package ledger

import (
	"fmt"

	"lonca.dev/lonca/internal/base/rescue"
	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/internal/store/journal"
)

const (
	// maxBlockLines bounds a block of routine entries.
	maxBlockLines = 2048
	// checkpointBytes of journal bring a checkpoint on. It bounds the work of a start.
	checkpointBytes = 4 << 20
)

// sync returns once the entry seq is on disk. Whoever gets here first writes
// for everyone, so that concurrent operations share one sync.
func (l *Ledger) sync(seq oplog.Seq) error {
	for {
		l.mu.Lock()
		durable, flushed, stopped := l.durable, l.flushed, l.stopped
		l.mu.Unlock()
		if durable >= seq || stopped != nil {
			return stopped
		}
		select {
		case <-flushed:
		case l.writer <- struct{}{}:
			defer l.writer.release()
			return l.flush(false, nil)
		}
	}
}

// turn is a lock that a select can wait for.
type turn chan struct{}

func (t turn) take()    { t <- struct{}{} }
func (t turn) release() { <-t }

// Publish returns once every entry so far is in a signed block that Git can see.
func (l *Ledger) Publish() error { return l.write(true) }

// write flushes as soon as it is the writer.
func (l *Ledger) write(seal bool) error {
	l.writer.take()
	defer l.writer.release()
	return l.flush(seal, nil)
}

// flush writes the pending batch. If sealed is set, it runs in the sequencer
// at the moment the batch is taken. The caller is the writer.
func (l *Ledger) flush(seal bool, sealed func()) error {
	var head oplog.Seq
	// A batch that is taken and not written would leave a gap in the log.
	err := rescue.Do(l.cfg.Log, func() (err error) {
		var batch journal.Batch
		if batch, head, err = l.takeBatch(seal, sealed); err != nil || batch.Lines == nil && batch.Refs == nil {
			return err
		}
		return l.Store.Commit(&batch)
	})
	if err != nil {
		return l.stop(err)
	}
	l.mu.Lock()
	close(l.flushed)
	l.durable = head
	l.flushed = make(chan struct{})
	l.mu.Unlock()
	if l.Store.JournalBytes() > checkpointBytes {
		select {
		case l.wake <- struct{}{}:
		default:
		}
	}
	return nil
}

func (l *Ledger) takeBatch(seal bool, sealed func()) (journal.Batch, oplog.Seq, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.stopped != nil {
		return journal.Batch{}, 0, l.stopped
	}
	if n := len(l.open.lines); n > 0 && (seal || l.open.urgent || n >= maxBlockLines) {
		if err := l.seal(); err != nil {
			return journal.Batch{}, 0, err
		}
	}
	if sealed != nil {
		sealed()
	}
	batch := l.pending
	l.pending = journal.Batch{}
	return batch, l.state.Head.Seq, nil
}

// seal signs the open block, and moves every ref to where it leaves them.
func (l *Ledger) seal() error {
	key, err := l.cfg.Signer(l.state.DaemonKey)
	if err != nil {
		return fmt.Errorf("sign the log: %w", err)
	}
	block := oplog.Block{
		Previous: l.open.previous,
		Keeps:    l.open.keeps,
		Time:     l.state.Time,
		Lines:    l.open.lines,
		Head:     l.state.Head,
	}
	block.Sign(key)
	commit := block.Object()
	if block.Previous.IsZero() {
		l.pending.Objects = append(l.pending.Objects, oplog.EmptyTree)
	}
	l.pending.Objects = append(l.pending.Objects, commit)
	l.pending.Refs = l.Store.Moved(l.state.Refs())
	l.pending.Refs[oplog.Ref] = commit.ID
	l.open = openBlock{previous: commit.ID}
	return nil
}
