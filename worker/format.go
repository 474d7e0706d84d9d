package worker

import (
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/jsonschema-go/jsonschema"

	"yoi/llm"
)

// A Format checks that an answer is the JSON that was asked for.
type Format struct {
	schema *jsonschema.Resolved
	// Request asks for it in words, and belongs in the user's message.
	Request llm.Block
	// Unchecked lists the schema's patterns that Go cannot read, which any text passes.
	Unchecked string
}

// NewFormat returns the check for a format, which is nil for a grammar.
func NewFormat(format *llm.ResponseFormat) (*Format, error) {
	switch {
	case format == nil || format.Type == llm.FormatGrammar:
		return nil, nil
	case format.Type == llm.FormatJSONObject:
		// Even a native JSON mode needs the word in the prompt.
		schema, err := compile(`{"type":"object"}`)
		return &Format{schema: schema, Request: llm.Note("Answer with one JSON object and nothing else.")}, err
	}
	schema, unchecked, err := compileLoosely(format.Schema)
	request := llm.Note("Answer with JSON that matches this JSON Schema, and nothing else:\n" + format.Schema)
	request.Asks = llm.FormatJSONSchema
	return &Format{schema, request, strings.Join(unchecked, " and ")}, err
}

// parse returns the JSON of an answer. Models that were asked in words like to put it in a code fence.
func (f *Format) parse(answer string) (string, error) {
	value := jsontext.Value(strings.TrimSpace(answer))
	if _, rest, fenced := strings.Cut(answer, "```"); fenced && !value.IsValid() {
		if end := strings.LastIndex(rest, "```"); end >= 0 {
			value = jsontext.Value(strings.TrimPrefix(strings.TrimPrefix(rest[:end], "json"), "JSON"))
		}
	}
	if err := value.Format(); err != nil {
		return "", fmt.Errorf("it is not JSON (%w)", err)
	}
	if !shallow(value) {
		return "", errors.New("it is nested too deeply")
	}
	return string(value), validate(f.schema, string(value))
}

func compile(text string) (*jsonschema.Resolved, error) {
	schema, _, err := compileLoosely(text)
	return schema, err
}

func compileLoosely(text string) (_ *jsonschema.Resolved, unchecked []string, _ error) {
	var schema jsonschema.Schema
	if err := schema.UnmarshalJSON([]byte(text)); err != nil {
		return nil, nil, err
	}
	// The validator refuses other drafts than its two, though they differ only in corners.
	if strings.Contains(schema.Schema, "draft-0") {
		schema.Schema = "http://json-schema.org/draft-07/schema#"
	} else {
		schema.Schema = ""
	}
	resolved, err := schema.Resolve(nil)
	if err != nil {
		unchecked = dropForeignPatterns(&schema)
		resolved, err = schema.Resolve(nil)
	}
	return resolved, unchecked, err
}

func validate(schema *jsonschema.Resolved, text string) error {
	var value any
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		return err
	}
	if err := schema.Validate(value); err != nil {
		return fmt.Errorf("%.500s", strings.ReplaceAll(strings.TrimPrefix(err.Error(), "validating root: "), "<invalid reflect.Value>", "null"))
	}
	return nil
}
