package forge

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// StatusError is a call that the forge turned down.
type StatusError struct {
	// Status is HTTP's, and Message the forge's own.
	Status  int
	Message string
	// Until is set if the forge wants no more calls before then.
	Until time.Time
}

func (e *StatusError) Error() string {
	switch {
	case !e.Until.IsZero():
		return "the forge's rate limit has been reached, until " + e.Until.UTC().Format(time.TimeOnly) + " UTC"
	case e.Status == http.StatusUnauthorized:
		return "the forge does not accept the token, which may have expired"
	default:
		return fmt.Sprintf("the forge answered %d: %s", e.Status, cmp.Or(e.Message, http.StatusText(e.Status)))
	}
}

// HasStatus reports whether err is a refusal with one of the given statuses, and not for the rate of calls.
func HasStatus(err error, statuses ...int) bool {
	refusal, ok := errors.AsType[*StatusError](err)
	return ok && refusal.Until.IsZero() && slices.Contains(statuses, refusal.Status)
}

func refusalOf(a answer, now time.Time) *StatusError {
	e := &StatusError{Status: a.status, Message: messageOf(a.body)}
	// GitHub answers 403 both for a limit and for a missing right, and puts an X before the names of GitLab's headers.
	header := func(name string) string { return cmp.Or(a.header.Get("X-"+name), a.header.Get(name)) }
	spent := header("RateLimit-Remaining") == "0"
	retry := a.header.Get("Retry-After")
	limited := a.status == http.StatusTooManyRequests || a.status == http.StatusServiceUnavailable && retry != "" ||
		a.status == http.StatusForbidden && (spent || retry != "" || strings.Contains(e.Message, "rate limit"))
	if !limited {
		return e
	}
	// A forge that names no time is left alone for a minute, as GitHub asks. No limit lasts longer than an hour.
	wait := time.Minute
	if seconds, err := strconv.ParseInt(retry, 10, 32); err == nil {
		wait = time.Duration(seconds) * time.Second
	} else if date, err := http.ParseTime(retry); err == nil {
		wait = date.Sub(now)
	} else if reset, err := strconv.ParseInt(header("RateLimit-Reset"), 10, 64); err == nil && spent {
		wait = time.Unix(reset, 0).Sub(now)
	}
	e.Until = now.Add(min(max(wait, time.Second), time.Hour))
	return e
}

// messageOf returns the words of a refusal, and nothing of a proxy's page.
func messageOf(body []byte) string {
	const longest = 500
	var said struct{ Message, Error, Errors any }
	_ = json.Unmarshal(body, &said)
	var parts []string
	for _, part := range []any{said.Message, said.Error, said.Errors} {
		if part != nil {
			parts = append(parts, fmt.Sprint(part))
		}
	}
	return fmt.Sprintf("%.*s", longest, strings.Join(parts, " "))
}

// merged turns the error of a merge into its result. Every forge answers 405 while its rules are not met, and 409
// if the head has moved. GitLab also has 406 and 422 for a branch that cannot be merged.
func merged(err error, also ...int) (bool, error) {
	if HasStatus(err, append(also, http.StatusMethodNotAllowed, http.StatusConflict)...) {
		return false, nil
	}
	return err == nil, err
}
