package gate

import (
	"bytes"
	"slices"
	"sync"

	"lonca.dev/lonca/internal/git/object"
	"lonca.dev/lonca/internal/oplog"
)

// maxDraftBytes bounds the drafts that are remembered. Forgetting one is safe: the queue still finds the conflict.
const maxDraftBytes = 64 << 20

// Draft is what a session's hooked edits have done to a file since it last pushed. Nil stands for no file.
type Draft struct {
	File          oplog.Path
	Before, After []byte
}

func (d Draft) size() int { return len(d.File) + len(d.Before) + len(d.After) }

// delta writes both versions to objects.
func (d Draft) delta(objects *object.Overlay) object.Delta {
	node := func(data []byte) object.Node {
		if data == nil {
			return object.Node{}
		}
		return object.Node{Mode: object.ModeFile, ID: objects.Write(object.TypeBlob, data)}
	}
	return object.Delta{Path: d.File.Raw(), Old: node(d.Before), New: node(d.After)}
}

type sessionDraft struct {
	Draft
	session oplog.SessionID
}

// drafts are the latest of all sessions, oldest first. They are kept only in memory.
type drafts struct {
	mu   sync.Mutex
	list []sessionDraft
}

// NoteDraft remembers an edit that a session has been allowed to make.
func (g *Gate) NoteDraft(session oplog.SessionID, edit Draft) {
	const most = 4096
	d := &g.drafts
	d.mu.Lock()
	defer d.mu.Unlock()
	if at := d.index(session, edit.File); at >= 0 {
		// If something else has written the file in between, what was this session's own is no longer known.
		if bytes.Equal(d.list[at].After, edit.Before) {
			edit.Before = d.list[at].Before
		}
		d.list = slices.Delete(d.list, at, at+1)
	}
	d.list = append(d.list, sessionDraft{edit, session})
	size := 0
	for at, draft := range slices.Backward(d.list) {
		size += draft.size()
		if size > maxDraftBytes || len(d.list)-at > most {
			d.list = slices.Delete(d.list, 0, at+1)
			break
		}
	}
}

func (d *drafts) index(session oplog.SessionID, file oplog.Path) int {
	return slices.IndexFunc(d.list, func(s sessionDraft) bool { return s.session == session && s.File == file })
}

func (d *drafts) find(session oplog.SessionID, file oplog.Path) (Draft, bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if at := d.index(session, file); at >= 0 {
		return d.list[at].Draft, true
	}
	return Draft{}, false
}

// forget drops a session's drafts, once its change speaks for them.
func (d *drafts) forget(session oplog.SessionID) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.list = slices.DeleteFunc(d.list, func(s sessionDraft) bool { return s.session == session })
}
