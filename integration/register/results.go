package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

// outcome is how a test ended. Where packages share a test's name, the worst counts.
type outcome int

const (
	missing outcome = iota
	passed
	skipped
	failed
)

func (o outcome) String() string {
	return [...]string{"is missing", "passed", "was skipped", "failed"}[o]
}

// results has an outcome for each test's name, and under "" that of the packages.
type results map[string]outcome

// readResults also prints what go test would have without -json, and the totals.
func readResults(in io.Reader, out io.Writer) (results, error) {
	outcomes := map[string]outcome{"pass": passed, "skip": skipped, "fail": failed}
	found := make(results)
	said := make(map[string][]byte)
	var totals [failed + 1]int
	dec := json.NewDecoder(in)
	for {
		var e struct{ Action, Package, Test, Output string }
		if err := dec.Decode(&e); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, fmt.Errorf("read results: %w", err)
		}
		key, o := e.Package+" "+e.Test, outcomes[e.Action]
		if e.Test == "" {
			fmt.Fprint(out, e.Output)
		} else {
			said[key] = append(said[key], e.Output...)
			totals[o]++
		}
		found[e.Test] = max(found[e.Test], o)
		if o > passed {
			fmt.Fprintf(out, "%s", said[key])
		}
		if o != missing {
			delete(said, key)
		}
	}
	// A test that never ended, as at a timeout, has said why.
	for _, output := range said {
		fmt.Fprintf(out, "%s", output)
	}
	fmt.Fprintf(out, "%d passed, %d failed, %d skipped\n", totals[passed], totals[failed], totals[skipped])
	return found, nil
}
