package report

import (
	"encoding/json"
	"slices"
	"strings"

	"lonca.dev/lonca/internal/base/text"

	"github.com/joshdk/go-junit"
)

var (
	junitDeclaration = text.Pattern(`^<\?xml[^>]*>`)
	junitRoot        = text.Pattern(`(</?)testsuites\b`)
)

func readJUnit(data []byte, r *Report) error {
	// Some runners put tests straight in the root, where the library looks only for suites.
	body := junitDeclaration().ReplaceAll(data, nil)
	suites, err := junit.Ingest(junitRoot().ReplaceAll(body, []byte("${1}testsuite")))
	for len(suites) > 0 {
		suite := suites[0]
		suites = append(suites[1:], suite.Suites...)
		for _, c := range suite.Tests {
			t := Test{Suite: c.Classname, Name: c.Name, Elapsed: c.Duration}
			if t.Suite == t.Name {
				t.Name = ""
			}
			if c.Error != nil {
				t.Output = strings.TrimSpace(c.Error.Error() + "\n" + c.SystemOut)
			}
			if c.Status != junit.StatusSkipped {
				r.add(t, c.Error == nil)
			}
			// An error is in what sets a test up, such as the import of its file, and other tests go with it.
			r.Cut = r.Cut || c.Error != nil && (t.Suite == "" || t.Name == "") && c.Status == junit.StatusError
		}
	}
	return err
}

// readJest reads what jest --json writes, since Jest has no JUnit reporter of its own.
func readJest(data []byte, r *Report) error {
	type assertion struct {
		FullName, Status string
		FailureMessages  []string
		Duration         float64
	}
	var results struct {
		WasInterrupted bool
		TestResults    []struct {
			Name, Status, Message string
			AssertionResults      []assertion
		}
	}
	err := json.Unmarshal(data, &results)
	r.Cut = r.Cut || results.WasInterrupted
	for _, file := range results.TestResults {
		// The path is absolute, and only its end is the same on every machine.
		suite := file.Name[strings.LastIndexByte(file.Name, '/')+1:]
		for _, a := range file.AssertionResults {
			if a.Status == "passed" || a.Status == "failed" {
				r.add(Test{
					Suite: suite, Name: a.FullName, Elapsed: seconds(a.Duration / 1000),
					Output: strings.Join(a.FailureMessages, "\n"),
				}, a.Status == "passed")
			}
		}
		if file.Status == "failed" &&
			!slices.ContainsFunc(file.AssertionResults, func(a assertion) bool { return a.Status == "failed" }) {
			r.Cut = true
			r.add(Test{Suite: suite, Output: file.Message}, false)
		}
	}
	return err
}
