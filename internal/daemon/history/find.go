package history

import (
	"maps"
	"slices"
	"strings"

	"lonca.dev/lonca/internal/base/fault"
	"lonca.dev/lonca/internal/base/text"
	"lonca.dev/lonca/internal/oplog"
)

// ShortestPrefix is the fewest digits that may stand for an ID.
const ShortestPrefix = 4

// FindSession returns the one session whose ID starts with prefix.
func (x *Index) FindSession(prefix oplog.SessionID) (oplog.SessionID, error) {
	return only("session", string(prefix), x.sessionsWith)
}

// FindPush returns the one push whose ID, commit or landed commit starts with prefix.
func (x *Index) FindPush(prefix string) (Push, error) { return only("change", prefix, x.pushesWith) }

// NamesPush reports whether FindPush would find any.
func (x *Index) NamesPush(prefix string) bool {
	return len(prefix) >= ShortestPrefix && len(x.pushesWith(prefix)) > 0
}

// FindChange is FindPush by IDs alone. A commit can be pushed again, and a signature must not follow it.
func (x *Index) FindChange(prefix oplog.ChangeID) (Push, error) {
	return only("change", string(prefix), func(prefix string) []Push {
		return slices.DeleteFunc(x.pushesWith(prefix), func(p Push) bool {
			return !strings.HasPrefix(string(p.ID), prefix)
		})
	})
}

// only returns the one thing that find gives for prefix.
func only[T any](noun, prefix string, find func(string) []T) (T, error) {
	var found []T
	if len(prefix) >= ShortestPrefix {
		found = find(prefix)
	}
	var none T
	switch len(found) {
	case 0:
		return none, fault.Refusef("there is no %s %.40q", noun, prefix).WithCode("unknown_"+noun).
			Hintf("lonca status and lonca log list them; give at least %d digits of an id", ShortestPrefix)
	case 1:
		return found[0], nil
	default:
		return none, fault.Refusef("%s start with %s", text.Count(len(found), noun), prefix).Hintf("give more digits")
	}
}

// sessionsWith returns the IDs that start with prefix.
func (x *Index) sessionsWith(prefix string) []oplog.SessionID {
	x.mu.RLock()
	defer x.mu.RUnlock()
	return slices.DeleteFunc(slices.Collect(maps.Keys(x.sessions)), func(id oplog.SessionID) bool {
		return !strings.HasPrefix(string(id), prefix)
	})
}

// pushesWith returns the pushes whose ID, commit or landed commit starts with
// prefix. Of those that pushed one commit, it returns the latest.
func (x *Index) pushesWith(prefix string) []Push {
	x.mu.RLock()
	defer x.mu.RUnlock()
	if i, ok := x.changes[oplog.ChangeID(prefix)]; ok {
		return []Push{x.pushes[i]}
	}
	var found []Push
	for _, p := range slices.Backward(x.pushes) {
		again := slices.ContainsFunc(found, func(later Push) bool { return later.Commit == p.Commit })
		if strings.HasPrefix(string(p.ID), prefix) || !again && strings.HasPrefix(p.Commit.String(), prefix) ||
			!p.Landed.IsZero() && strings.HasPrefix(p.Landed.String(), prefix) {
			found = append(found, p)
		}
	}
	return found
}

// PushesOf returns those of each session, oldest first.
func (x *Index) PushesOf(sessions []oplog.SessionID) map[oplog.SessionID][]Push {
	pushes := make(map[oplog.SessionID][]Push, len(sessions))
	for _, id := range sessions {
		pushes[id] = nil
	}
	x.mu.RLock()
	defer x.mu.RUnlock()
	for _, p := range x.pushes {
		if own, wanted := pushes[p.Session]; wanted {
			pushes[p.Session] = append(own, p)
		}
	}
	return pushes
}

// Landed returns the pushes that have landed, in the order that they did.
func (x *Index) Landed() []Push {
	x.mu.RLock()
	defer x.mu.RUnlock()
	landed := make([]Push, len(x.order))
	for i, position := range x.order {
		landed[i] = x.pushes[position]
	}
	return landed
}

// Under reports whether a session, or one of its ancestors, matches.
func (x *Index) Under(id oplog.SessionID, match func(Session) bool) bool {
	for s := x.Session(id); s.ID != ""; s = x.Session(s.Parent) {
		if match(s) {
			return true
		}
	}
	return false
}
