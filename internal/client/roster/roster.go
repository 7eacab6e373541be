// Package roster is what this machine knows of a repository's sessions and the log does not: where each works,
// whether its agent is running, what it has printed, and what it has not pushed. It is kept among the person's
// own files, which no box can reach.
package roster

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"lonca.dev/lonca/internal/base/disk"
	"lonca.dev/lonca/internal/base/fault"
	"lonca.dev/lonca/internal/base/home"
	"lonca.dev/lonca/internal/base/text"
	"lonca.dev/lonca/internal/client/workspace"
	"lonca.dev/lonca/internal/oplog"
)

// Roster is that of one repository.
type Roster struct {
	Home home.Home
	Repo string
}

// Dir returns the directory that holds all of it.
func (r Roster) Dir() string { return r.Home.Own().Path("person", "roster", r.Repo) }

// Record is one workspace, and the session that now works in it.
type Record struct {
	Roster Roster          `json:"-"`
	ID     oplog.SessionID `json:"id"`
	// Earlier are the sessions that worked there before, oldest first.
	Earlier   []oplog.SessionID `json:"earlier,omitempty"`
	Agent     string            `json:"agent"`
	Workspace string            `json:"workspace"`
	Scratch   []string          `json:"scratch,omitempty"`
	Started   time.Time         `json:"started"`
	// Token is kept here until the workspace has it.
	Token oplog.Token `json:"token,omitempty"`
	// Unmade is set until the workspace of a task has been cloned, which is when its turn comes.
	Unmade bool `json:"unmade,omitempty"`
	Task   Task `json:"task,omitzero"`
}

// Sessions returns all that have worked in the workspace, oldest first.
func (r Record) Sessions() []oplog.SessionID { return append(slices.Clone(r.Earlier), r.ID) }

// BoxHome returns the home directory that its agent has in a box.
func (r Record) BoxHome() string { return filepath.Join(r.Roster.homes(), string(r.ID)) }

// Path returns one of the files that are kept for it.
func (r Record) Path(name string) string {
	return filepath.Join(r.Roster.Dir(), "sessions", string(r.Sessions()[0]), name)
}

const recordFile = "record.json"

// Save returns once the record is on disk.
func (r Record) Save() error { return save(r.Path(recordFile), r, disk.Disk{}.Save) }

func save[T any](path string, value T, write func(string, []byte) error) error {
	encoded, err := json.Marshal(value)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return write(path, encoded)
}

func load[T any](path string) (value T, ok bool) {
	encoded, _ := os.ReadFile(path) // a missing file is no JSON
	err := json.Unmarshal(encoded, &value)
	return value, err == nil
}

func (r Roster) read(first string) (Record, bool) {
	record, ok := load[Record](filepath.Join(r.Dir(), "sessions", first, recordFile))
	record.Roster = r
	return record, ok
}

// Of returns the record of a session, if it has one.
func (r Roster) Of(id oplog.SessionID) (Record, bool) {
	if record, ok := r.read(string(id)); ok {
		return record, true
	}
	for _, record := range r.All() {
		if slices.Contains(record.Sessions(), id) {
			return record, true
		}
	}
	return Record{}, false
}

// All returns the records, oldest first. A workspace in the default place that has none, as a sub-session's, gets one.
func (r Roster) All() []Record {
	var records []Record
	recorded := make(map[string]bool)
	entries, _ := os.ReadDir(filepath.Join(r.Dir(), "sessions")) // no directory holds none
	for _, e := range entries {
		if record, ok := r.read(e.Name()); ok {
			records = append(records, record)
			recorded[record.Workspace] = true
		}
	}
	entries, _ = os.ReadDir(r.Home.Workspace(r.Repo, ""))
	for _, e := range entries {
		dir := r.Home.Workspace(r.Repo, e.Name())
		if recorded[dir] {
			continue
		}
		if id, ok := r.sessionIn(dir); ok {
			records = append(records,
				Record{Roster: r, ID: id, Agent: strings.TrimSuffix(e.Name(), "-"+string(id)), Workspace: dir})
		}
	}
	slices.SortFunc(records, func(a, b Record) int {
		return cmp.Or(a.Started.Compare(b.Started), cmp.Compare(a.Agent, b.Agent))
	})
	return records
}

// Strays returns a record for each home of a box whose workspace is on no record.
func (r Roster) Strays() (strays []Record) {
	recorded := make(map[string]bool)
	for _, record := range r.All() {
		for _, id := range record.Sessions() {
			recorded[string(id)] = true
		}
	}
	homes, _ := os.ReadDir(r.homes()) // no directory holds none
	for _, e := range homes {
		if !recorded[e.Name()] {
			strays = append(strays, Record{Roster: r, ID: oplog.SessionID(e.Name())})
		}
	}
	return strays
}

func (r Roster) homes() string { return r.Home.Workspace(r.Repo, ".homes") }

// sessionIn returns the session of this repository that has dir for its workspace.
func (r Roster) sessionIn(dir string) (oplog.SessionID, bool) {
	s, _ := workspace.ReadSession(filepath.Join(dir, ".git")) // a broken one names none
	if s == nil || s.Repo != r.Repo {
		return "", false
	}
	return s.ID(), true
}

// HasWorkspace reports whether the workspace is there, and has not become something else or another home's.
func (r Record) HasWorkspace() bool {
	id, ok := r.Roster.sessionIn(r.Workspace)
	return ok && r.Workspace != "" && slices.Contains(r.Sessions(), id) && r.TakenBy() == ""
}

// TakenBy returns the other home that the workspace has been tied to, as after a restore, or "".
// A record that has the token is about to tie it to its own.
func (r Record) TakenBy() home.Home {
	s, _ := workspace.ReadSession(filepath.Join(r.Workspace, ".git")) // a broken one names none
	if s == nil || s.Home == "" || r.Workspace == "" || r.Token != "" {
		return ""
	}
	theirs, err := os.Stat(s.Home.Store(s.Repo))
	own, _ := os.Stat(r.Roster.Home.Store(r.Roster.Repo)) // nothing is the same as a missing file
	if err != nil || os.SameFile(theirs, own) {
		return ""
	}
	return s.Home
}

// CodeNoRecord marks the error of a name that no record has.
const CodeNoRecord = "no_record"

// Find returns the record that name is the agent of, or the start of an ID in. Of an
// agent's several it returns the one that is running, or else the latest.
func (r Roster) Find(name string) (Record, error) {
	const shortestPrefix = 4
	var found, running []Record
	for _, record := range r.All() {
		byID := len(name) >= shortestPrefix && slices.ContainsFunc(record.Sessions(),
			func(id oplog.SessionID) bool { return strings.HasPrefix(string(id), name) })
		if !byID && record.Agent != name {
			continue
		}
		found = append(found, record)
		if record.Presence().IsHeld() {
			running = append(running, record)
		}
	}
	if len(running) > 0 {
		found = running
	}
	switch {
	case len(found) == 0:
		return Record{}, fault.Refusef("there is no session %.40q on this machine", name).WithCode(CodeNoRecord).
			Hintf("lonca session list lists them; give an agent's name, or at least %d digits of an id;\n"+
				"one from before a restore is first taken up with lonca session resume", shortestPrefix)
	case len(running) > 1 || found[0].Agent != found[len(found)-1].Agent:
		ids := make([]oplog.SessionID, len(found))
		for i, record := range found {
			ids[i] = record.ID
		}
		return Record{}, fault.Refusef("%s names %d sessions: %s", name, len(ids), text.List(ids)).
			Hintf("give one of those ids")
	}
	return found[len(found)-1], nil
}
