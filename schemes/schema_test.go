package schemes_test

import (
	"fmt"
	"strings"
	"testing"

	"yoi/llm"
	"yoi/schemes/openaichat"
)

const (
	referring = `{"$schema":"x","type":"object","properties":{"z":{"$ref":"#/$defs/n"},"a":{"const":1}},"$defs":{"n":{"type":"string","pattern":"^a"}}}`
	recursive = `{"type":"object","properties":{"next":{"$ref":"#"}}}`
	strict    = `{"type":"object","properties":{"a":{"type":"string"}},"required":["a"],"additionalProperties":false}`
	inlined   = `{"type":"object","properties":{"z":{"type":"string","description":"pattern: \"^a\""},"a":{"enum":[1]}}}`
)

func withTool(schema string) *llm.Request {
	req := request()
	req.Tools = []llm.Tool{{Name: "f", InputSchema: schema}}
	return req
}

func TestToolSchemas(t *testing.T) {
	for _, c := range []struct {
		scheme       llm.Scheme
		schema, want string
	}{
		{claude, referring, referring},
		{ollama, referring, inlined},
		{google, referring, inlined},
		{google, recursive, `"next":{"type":"object","description":"Has the same shape as #."}`},
		{ollama, `{"properties":{"a":true,"b":{"oneOf":[{"type":"null"}]}}}`, `{"properties":{"a":{},"b":{"anyOf":[{"type":"null"}]}},"type":"object"}`},
		{claude, `{"allOf":[{"properties":{"a":{}},"required":["a"]},{"properties":{"b":{}},"required":["b"]}]}`, `{"properties":{"a":{},"b":{}},"required":["a","b"],"type":"object"}`},
		{claude, `{"oneOf":[{"properties":{"k":{"const":1}}},{"properties":{"k":{"const":2}}}]}`, `{"properties":{"k":{"anyOf":[{"const":1},{"const":2}]}},"description":"oneOf: [`},
		{chat, `{"type":"object","properties":{"a":{"type":"array"}}}`, `{"type":"array","items":{}}`},
	} {
		contains(t, encode(c.scheme, withTool(c.schema)), c.want)
	}
}

func TestInliningIsBounded(t *testing.T) {
	defs := `"d0":{"type":"string"}`
	for i := range 40 {
		defs += fmt.Sprintf(`,"d%d":{"properties":{"a":{"$ref":"#/$defs/d%d"},"b":{"$ref":"#/$defs/d%[2]d"}}}`, i+1, i)
	}
	if size := len(encode(google, withTool(`{"$ref":"#/$defs/d40","$defs":{`+defs+`}}`))); size > 1<<20 {
		t.Errorf("the body has %d bytes", size)
	}
}

func TestFormats(t *testing.T) {
	object, grammar := llm.ResponseFormat{Type: llm.FormatJSONObject}, llm.ResponseFormat{Type: llm.FormatGrammar, Grammar: "g"}
	of := func(schema string) llm.ResponseFormat {
		return llm.ResponseFormat{Type: llm.FormatJSONSchema, Schema: schema}
	}
	const prompted = `It must match this JSON Schema:\n{`
	for _, c := range []struct {
		scheme llm.Scheme
		format llm.ResponseFormat
		want   string
	}{
		{claude, of(strict), `"format":{"type":"json_schema","schema":` + strict},
		{claude, of(`{"type":"object","properties":{"a":{"type":"integer","minimum":1}}}`), `{"type":"integer","description":"minimum: 1"}},"additionalProperties":false}`},
		{claude, of(recursive), prompted},
		{claude, of(`{"type":"object","additionalProperties":{"type":"string"}}`), prompted},
		{responses, of(strict), `"text":{"format":{"type":"json_schema","name":"answer","strict":true,"schema":` + strict},
		{responses, of(referring), `"strict":false,"schema":` + strings.Replace(referring, `"pattern":"^a"`, `"description":"pattern: \"^a\""`, 1)},
		{responses, of(`{"type":"array"}`), prompted},
		{responses, object, `"text":{"format":{"type":"json_object"}}`},
		{chat, of(strict), `"response_format":{"type":"json_schema","json_schema":{"name":"answer","strict":true,"schema":` + strict},
		{chat, of(`{"type":"array"}`), prompted},
		{chat, object, `"response_format":{"type":"json_object"}`},
		{chat, grammar, `2000,"grammar":"g"`},
		{chatWith(openaichat.Options{GrammarField: "response_format"}), grammar, `"response_format":{"type":"grammar","grammar":"g"}`},
		{chatWith(openaichat.Options{GrammarField: "structured_outputs"}), grammar, `"structured_outputs":{"grammar":"g"}`},
		{google, of(referring), `"responseMimeType":"application/json","responseJsonSchema":` + inlined},
		{google, of(recursive), prompted},
		{google, object, `"responseMimeType":"application/json"}`},
		{oldGem, of(strict), prompted},
	} {
		req := withTool(strict)
		req.Format = &c.format
		contains(t, encode(c.scheme, req), c.want)
	}
}
