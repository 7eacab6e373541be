package settings_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"lonca.dev/lonca/policy/settings"
)

func TestABadValueIsNamed(t *testing.T) {
	for key, value := range map[string]string{
		"isolation.env":        `["=x"]`,
		"isolation.memory_mib": "-1",
		"isolation.read_only":  `["relative"]`,
		"leases.max_rounds":    "-1",
		"verification.retries": "99",
		"verification.checks":  `[{ name = "test", run = "true" }]`,
		"verification.env":     `["NAME"]`,
		"queue.lanes":          "100000",
	} {
		table, _, _ := strings.Cut(key, ".")
		_, err := settings.Set(settings.Default(), key, value)
		if err == nil || !strings.HasPrefix(err.Error(), "set "+key+": "+table) {
			t.Errorf("%s = %s: %v", key, value, err)
		}
	}
	if _, err := settings.Parse(strings.Repeat("\n", settings.MaxBytes+1)); err == nil ||
		!strings.Contains(err.Error(), "larger") {
		t.Errorf("a huge file: %v", err)
	}
}

func TestALongListIsWrittenAsItReads(t *testing.T) {
	var items []any
	for n := range 100 {
		items = append(items, fmt.Sprintf(`it's "%d"\`, n))
	}
	text := settings.Value{Key: "a.list"}.With(items).SetIn("")
	values, err := settings.Values(text)
	if err != nil || !reflect.DeepEqual(values[0].Decoded, items) || strings.Count(text, "\n") < 10 {
		t.Errorf("%v:\n%s", err, text)
	}
}
