package forgetest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"sync"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
)

// descriptionVariable names GitHub's OpenAPI description: generated/api.github.com.json of @octokit/openapi.
const descriptionVariable = "LONCA_TEST_GITHUB_API"

var description = sync.OnceValues(func() (*openapi3.T, error) {
	return openapi3.NewLoader().LoadFromFile(os.Getenv(descriptionVariable))
})

// describedBy returns what holds the exchanges of an operation to GitHub's description, or nil if that is not to hand.
// A request must be valid. An answer may leave fields out, and those that it has must be GitHub's.
func describedBy(t testing.TB, method, path string) func(*http.Request, []byte, int, []byte) {
	if os.Getenv(descriptionVariable) == "" {
		return nil
	}
	doc, err := description()
	if err != nil {
		t.Fatal(err)
	}
	item := doc.Paths.Value(path)
	route := &routers.Route{Spec: doc, Path: path, PathItem: item, Method: method, Operation: item.GetOperation(method)}
	return func(r *http.Request, sent []byte, code int, answer []byte) {
		input := &openapi3filter.RequestValidationInput{Request: r, Route: route, PathParams: make(map[string]string)}
		for _, p := range route.Operation.Parameters {
			input.PathParams[p.Value.Name] = r.PathValue(p.Value.Name)
		}
		for name := range r.URL.Query() {
			if route.Operation.Parameters.GetByInAndName("query", name) == nil {
				t.Errorf("%s %s has no parameter %s", method, path, name)
			}
		}
		r.Body = io.NopCloser(bytes.NewReader(sent))
		if err := openapi3filter.ValidateRequest(r.Context(), input); err != nil {
			t.Errorf("%s %s: %v", method, r.URL, err)
		}
		if len(sent) > 0 {
			holdTo(t, path, route.Operation.RequestBody.Value.Content, sent)
		}
		if response := route.Operation.Responses.Status(code); response == nil {
			t.Errorf("%s %s never answers %d", method, path, code)
		} else {
			holdTo(t, path, response.Value.Content, answer)
		}
	}
}

func holdTo(t testing.TB, path string, content openapi3.Content, body []byte) {
	var value any
	err := json.Unmarshal(body, &value)
	if err == nil {
		err = conform(value, content.Get("application/json").Schema.Value)
	}
	if err != nil {
		t.Errorf("%s: %v", path, err)
	}
}

// conform returns an error unless every field of value is one of the schema's, and of its type.
func conform(value any, schema *openapi3.Schema) error {
	if parts := slices.Concat(schema.AllOf, schema.OneOf, schema.AnyOf); len(parts) > 0 && len(schema.Properties) == 0 {
		return conform(value, parts[0].Value)
	}
	switch value := value.(type) {
	case map[string]any:
		for name, field := range value {
			if schema.Properties[name] == nil {
				return fmt.Errorf("there is no field %s", name)
			}
			if err := conform(field, schema.Properties[name].Value); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
		}
	case []any:
		for _, item := range value {
			if err := conform(item, schema.Items.Value); err != nil {
				return err
			}
		}
	default:
		return schema.VisitJSON(value)
	}
	return nil
}
