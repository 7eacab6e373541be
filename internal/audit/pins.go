package audit

import (
	"slices"

	"lonca.dev/lonca/internal/git/object"
	"lonca.dev/lonca/internal/oplog"
)

// checkPins holds a log that is whole in itself to what was known of it before.
func (a *auditor) checkPins() {
	geneses := []oplog.Digest{a.Genesis}
	heads := slices.Clone(a.Heads)
	if a.From != nil {
		geneses = append(geneses, a.From.Genesis)
		heads = append(heads, a.From.Head)
	}
	a.report.Compared = len(heads)+len(a.Blocks) > 0
	for _, pin := range geneses {
		if !a.checkGenesis(pin) {
			return
		}
	}
	a.checkSeen()
	for _, pin := range heads {
		a.checkHead(pin)
	}
	for _, pin := range a.Blocks {
		a.checkBlock(pin)
	}
	if a.DaemonKey != nil && !a.DaemonKey.Equal(a.state.DaemonKey) {
		a.findf("the daemon's key is %x: expected %x", []byte(a.state.DaemonKey), []byte(a.DaemonKey))
	}
}

// checkSeen holds the log to the last audit of its place, unless that was of another than the one asked for.
func (a *auditor) checkSeen() {
	if a.Seen == nil || !a.Genesis.IsZero() && a.Genesis != a.Seen.Genesis {
		return
	}
	// A person who restores the store on their own machine means to go back.
	restored := slices.ContainsFunc(a.report.Recoveries, func(r Recovery) bool { return r.Time.After(a.Seen.Time) })
	if restored && a.Private != nil && a.Seen.Genesis == a.state.Genesis {
		a.notef("this store has been restored since its last audit, which saw the head %s", a.Seen.Head)
		return
	}
	a.report.Compared = true
	if !a.checkGenesis(a.Seen.Genesis) || !a.checkHead(a.Seen.Head) {
		a.notef("that is what the last audit of this place saw; " +
			"if you restored an older copy there, or made the repository again, give --forget once")
	}
}

func (a *auditor) checkGenesis(pin oplog.Digest) bool {
	same := pin.IsZero() || pin == a.state.Genesis
	if !same {
		a.findf("this is another repository's log: its genesis is %s, expected %s", a.state.Genesis, pin)
	}
	return same
}

func (a *auditor) checkHead(pin oplog.Head) bool {
	if pin.Seq > a.state.Head.Seq {
		a.findf("the log has been cut short: it ends at entry %d, expected entry %d at least",
			a.state.Head.Seq, pin.Seq)
		return false
	}
	found, err := headAt(a.repo, a.tip, pin.Seq)
	if err != nil {
		a.findf("the log cannot be read back to entry %d: %v", pin.Seq, err)
	} else if found != pin {
		a.findf("the log has been rewritten or forked at or before entry %d: its head there is %s, expected %s",
			pin.Seq, found, pin)
	}
	return found == pin
}

func (a *auditor) checkBlock(pin object.ID) {
	block, err := oplog.ReadBlock(a.repo, pin)
	if err != nil {
		a.findf("%s was at %s, which is no part of this log: %v", oplog.Ref, pin, err)
	} else if a.checkHead(block.Head) {
		if found, _, _ := blockAt(a.repo, a.tip, block.Head.Seq); found != pin { // checkHead has read it
			a.findf("entry %d is in the log commit %s: expected %s, as seen before", block.Head.Seq, found, pin)
		}
	}
}

// blockAt returns the block that holds the entry seq, or the last if the log ends before that.
func blockAt(r object.Reader, tip object.ID, seq oplog.Seq) (object.ID, *oplog.Block, error) {
	id := tip
	for {
		block, err := oplog.ReadBlock(r, id)
		if err != nil || block.First() <= seq || block.Previous.IsZero() {
			return id, block, err
		}
		id = block.Previous
	}
}

// headAt returns the head after the entry seq of a log that has been replayed.
func headAt(r object.Reader, tip object.ID, seq oplog.Seq) (head oplog.Head, err error) {
	_, block, err := blockAt(r, tip, seq)
	if err != nil {
		return head, err
	}
	if !block.Previous.IsZero() {
		previous, err := oplog.ReadBlock(r, block.Previous)
		if err != nil {
			return head, err
		}
		head = previous.Head
	}
	for _, line := range block.Lines {
		if head.Seq < seq {
			head = head.Next(line)
		}
	}
	return head, nil
}
