package conform

import (
	"fmt"
	"slices"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/jsonschema-go/jsonschema"

	"yoi/internal/protocol"
)

var tolerant = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))

// closed forbids every member, method and notification that the schema does not name.
var closed = compile(func(s *jsonschema.Schema) {
	if s.Properties != nil {
		s.AdditionalProperties = &jsonschema.Schema{Not: &jsonschema.Schema{}}
	}
})

// lenient takes an empty list for any object, as the server does for Lua's sake.
var lenient = compile(func(s *jsonschema.Schema) {
	if s.Type == "object" {
		s.Type, s.Types, s.MaxItems = "", []string{"object", "array"}, new(0)
	}
})

func compile(adjust func(*jsonschema.Schema)) func() (*jsonschema.Resolved, error) {
	var walk func(*jsonschema.Schema)
	walk = func(s *jsonschema.Schema) {
		adjust(s)
		for _, children := range []map[string]*jsonschema.Schema{s.Defs, s.Properties} {
			for _, child := range children {
				walk(child)
			}
		}
		for _, child := range s.AnyOf {
			walk(child)
		}
	}
	return sync.OnceValues(func() (*jsonschema.Resolved, error) {
		var root jsonschema.Schema
		if err := json.Unmarshal([]byte(protocol.JSONSchema), &root); err != nil {
			return nil, err
		}
		walk(&root)
		return root.Resolve(nil)
	})
}

// checkWritten checks a value from the server against what the schema has at the path.
func checkWritten(data jsontext.Value, path ...string) error {
	var value any
	if err := json.Unmarshal(data, &value); err != nil {
		return err
	}
	return validate(closed, value, path...)
}

func checkAccepted(params jsontext.Value, method string) error {
	var value any
	if params != nil {
		if err := json.Unmarshal(params, &value, tolerant); err != nil {
			return err
		}
	}
	if value == nil {
		value = map[string]any{}
	}
	dropNulls(value)
	if err := validate(lenient, value, "methods", method, "params"); err != nil {
		return fmt.Errorf("the server took params that the schema refuses: %w", err)
	}
	return nil
}

func validate(compiled func() (*jsonschema.Resolved, error), value any, path ...string) error {
	schema, err := compiled()
	if err != nil {
		return err
	}
	for _, name := range slices.Backward(path) {
		value = map[string]any{name: value}
	}
	return schema.Validate(value)
}

// dropNulls removes null members, which the server reads as absent.
func dropNulls(value any) {
	switch value := value.(type) {
	case map[string]any:
		for name, member := range value {
			if member == nil {
				delete(value, name)
			}
			dropNulls(member)
		}
	case []any:
		for _, item := range value {
			dropNulls(item)
		}
	}
}
