package text_test

import (
	"encoding/json"
	"testing"
	"time"

	"lonca.dev/lonca/internal/base/text"
)

func TestJSONStaysText(t *testing.T) {
	const said = "a\u202eb\u009b\x7f\x1b <güzel> 日本語"
	got, err := text.JSON(said, "")
	if want := `"a\u202eb\u009b\u007f\u001b <güzel> 日本語"` + "\n"; err != nil || string(got) != want {
		t.Errorf("got %s (%v), want %s", got, err, want)
	}
	var read string
	if err := json.Unmarshal(got, &read); err != nil || read != said {
		t.Errorf("it reads back as %q (%v)", read, err)
	}
}

func TestJSONHasNoNullList(t *testing.T) {
	type inner struct{ Names []string }
	type outer struct {
		inner
		Rows    []inner
		Next    *inner
		Omitted []int     `json:",omitempty"`
		Time    time.Time `json:",omitzero"`
	}
	v := outer{Rows: []inner{{}}, Next: &inner{}}
	got, err := text.JSON(v, "")
	if want := `{"Names":[],"Rows":[{"Names":[]}],"Next":{"Names":[]}}` + "\n"; err != nil || string(got) != want {
		t.Errorf("got %s (%v), want %s", got, err, want)
	}
	if v.Rows[0].Names != nil || v.Next.Names != nil {
		t.Error("the caller's value was changed")
	}
}
