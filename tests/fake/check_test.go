package fake_test

import (
	"strings"
	"testing"

	"yoi/tests/fake"
)

// A mutation breaks a legal body. Edits are pairs of old and new text, applied to the path too.
type mutation struct {
	want  string // a part of the refusal; empty if the result is legal
	edits []string
}

func m(want string, edits ...string) mutation { return mutation{want, edits} }

func checkAll(t *testing.T, format, path, body string, mutations ...mutation) {
	for _, mutation := range append(mutations, m("")) {
		edit := strings.NewReplacer(mutation.edits...)
		path, body := edit.Replace(path), edit.Replace(body)
		model := "made-up"
		for _, name := range []string{"claude-haiku-4-5", "claude-opus-5-5", "mistral", "deepseek", "gpt-4", "gemini-2.5-pro", "gemini-4-argon"} {
			if strings.Contains(path+body, name) {
				model = name
			}
		}
		body = strings.ReplaceAll(body, "SIGNED", fake.Signature(format, model, "Hm."))
		err := fake.Check(format, path, []byte(body))
		if (err == nil) != (mutation.want == "") || err != nil && !strings.Contains(err.Error(), mutation.want) {
			t.Errorf("%q: got %v, want %q", mutation.edits, err, mutation.want)
		}
	}
}

func TestAnthropicRules(t *testing.T) {
	const marked = `{"type":"text","text":"x","cache_control":{"type":"ephemeral"}}`
	const use, result = `{"type":"tool_use","id":"t1","name":"ls","input":{}}`, `{"type":"tool_result","tool_use_id":"t1","content":"a.go"}`
	checkAll(t, fake.Anthropic, "/v1/messages", `{"model":"made-up","max_tokens":2000,"stream":true,"system":"Be brief.",
		"thinking":{"type":"enabled","budget_tokens":1024},"tools":[{"name":"ls","input_schema":{"type":"object"}}],
		"messages":[{"role":"user","content":"hi"},
		{"role":"assistant","content":[{"type":"thinking","thinking":"Hm.","signature":"SIGNED"},`+use+`]},
		{"role":"user","content":[`+result+`]}]}`,
		m("ids were found without", result, marked),
		m("ids were found without", result, marked+","+result),
		m("unexpected `tool_use_id`", result, result+","+result),
		m("must be unique", use, use+","+use),
		m("pattern", "t1", "functions.ls:0"),
		m("an object", `"input":{}`, `"input":"{}"`),
		m("non-empty", `"hi"`, `" "`),
		m("non-whitespace", `"Be brief."`, `""`),
		m("cannot be empty if", `"content":"a.go"`, `"is_error":true`),
		m("at the top level", `"type":"object"`, `"type":"object","anyOf":[]`),
		m("prefill", result+`]}`, result+`]},{"role":"assistant","content":"So"}`),
		m("", result, result+strings.Repeat(","+marked, 4)),
		m("maximum of 4", result, result+strings.Repeat(","+marked, 5)),
		m("1024", "1024", "1023"),
		m("greater than", "1024", "2000"),
		m("may only be set to 1", `"stream"`, `"temperature":0.5,"stream"`),
		m("bad_signature messages.1.content.0", "Hm.", "Changed."),
		m("bad_signature", "SIGNED", fake.Signature(fake.Anthropic, "other", "Hm.")),
		m("bad_signature", "SIGNED", fake.Signature(fake.Chat, "made-up", "Hm.")),
		m("image type", `"hi"`, `[{"type":"image","source":{"media_type":"image/bmp","data":"AAAA"}}]`),
		m("", "made-up", "claude-haiku-4-5"),
		m("not supported for this model", "made-up", "claude-opus-5-5"),
	)
}

func TestChatRules(t *testing.T) {
	const result = `{"role":"tool","tool_call_id":"abcdefghi","content":"a.go"}`
	checkAll(t, fake.Chat, "/v1/chat/completions", `{"model":"made-up","stream":true,"tools":[{"type":"function","function":{"name":"ls"}}],
		"messages":[{"role":"user","content":"hi"},
		{"role":"assistant","tool_calls":[{"id":"abcdefghi","type":"function","function":{"name":"ls","arguments":"{}"}}]},`+result+`]}`,
		m("must be followed by tool messages", result, `{"role":"user","content":"x"},`+result),
		m("must be a response", result, result+","+result),
		m("content or tool_calls", result, result+`,{"role":"assistant","content":""}`),
		m("text only", `"a.go"`, `[{"type":"image_url"}]`),
		m("JSON arguments", `"{}"`, `"{"`),
		m("word 'json'", `"stream"`, `"response_format":{"type":"json_object"},"stream"`),
		m("additionalProperties", `"stream"`, `"response_format":{"json_schema":{"strict":true,"schema":{"items":{"type":"object"}}}},"stream"`),
		m("bad_signature", `"tool_calls"`, `"reasoning_details":[{"text":"Other.","signature":"SIGNED"}],"tool_calls"`),
		m("maximum is 40", "made-up", "gpt-4", "abcdefghi", strings.Repeat("a", 41)),
		m("", "made-up", "mistral"),
		m("length of 9", "made-up", "mistral", "abcdefghi", "call_1234"),
		m("after role 'tool'", "made-up", "mistral", result, result+`,{"role":"user","content":"x"}`),
		m("extra_forbidden", `"made-up"`, `"mistral","stream_options":{}`),
		m("must be passed back", "made-up", "deepseek"),
		m("", "made-up", "deepseek", `"tool_calls"`, `"reasoning_content":"","tool_calls"`),
	)
}

func TestResponsesRules(t *testing.T) {
	const reasoning = `{"type":"reasoning","id":"rs_1","summary":[],"encrypted_content":"SIGNED"},`
	const result = `,{"type":"function_call_output","call_id":"c1","output":"a.go"}`
	checkAll(t, fake.Responses, fake.CodexPath+"/responses", `{"model":"made-up","stream":true,"store":false,
		"tools":[{"type":"function","name":"ls","strict":false,"parameters":{"type":"object"}}],
		"input":[{"role":"user","content":[{"type":"input_text","text":"hi"}]},`+reasoning+`
		{"type":"function_call","id":"fc_1_after_rs_1","call_id":"c1","name":"ls","arguments":"{}"}`+result+`]}`,
		m("No tool output", result, ""),
		m("No tool call", result, result+result),
		m("call_id", "c1", strings.Repeat("c", 65)),
		m("without its required 'reasoning'", reasoning, ""),
		m("not found", "SIGNED", ""),
		m("bad_signature", "SIGNED", "Zm9v"),
		m("summary", `"summary":[],`, ""),
		m("Invalid value", "input_text", "output_text"),
		m("additionalProperties", `"strict":false,`, ""),
		m("Store must be set to false", `"store":false,`, ""),
		m("System messages", `"user"`, `"system"`),
		m("Unsupported parameter: temperature", `"store"`, `"temperature":1,"store"`),
		m("Unsupported parameter: max_output_tokens", `"store"`, `"max_output_tokens":99,"store"`),
		m("", fake.CodexPath, "/v1", `"store"`, `"temperature":1,"max_output_tokens":99,"store"`),
	)
}

func TestCustomToolRules(t *testing.T) {
	const reasoning = `{"type":"reasoning","id":"rs_1","summary":[],"encrypted_content":"SIGNED"},`
	const result = `,{"type":"custom_tool_call_output","call_id":"c1","output":"done"}`
	checkAll(t, fake.Responses, "/v1/responses", `{"model":"made-up","stream":true,
		"tools":[{"type":"custom","name":"say","format":{"type":"grammar","syntax":"lark","definition":"start: /a/"}}],
		"input":[{"role":"user","content":"hi"},`+reasoning+`
		{"type":"custom_tool_call","id":"ctc_1_after_rs_1","call_id":"c1","name":"say","input":"a"}`+result+`]}`,
		m("No tool output found for custom", result, ""),
		m("No tool output found for custom", "custom_tool_call_output", "function_call_output"),
		m("No tool call found for custom", `"custom_tool_call"`, `"function_call"`, "ctc_", "fc_", `"input":"a"`, `"arguments":"{}"`),
		m("No tool call", result, result+result),
		m("begins with 'ctc'", "ctc_", "fc_"),
		m("begins with 'fc'", "custom_tool_call", "function_call", `"input":"a"`, `"arguments":"{}"`),
		m("without its required 'reasoning'", reasoning, ""),
		m("needs a name and an input", `"input":"a"`, `"arguments":"{}"`),
		m("Invalid format", "lark", "gbnf"),
		m("'strict'", `"format"`, `"strict":false,"format"`),
		m("'format'", `"custom"`, `"function"`),
	)
}

func TestGeminiRules(t *testing.T) {
	const first, signed = `{"role":"user","parts":[{"text":"hi"}]},`, `,"thoughtSignature":"SIGNED"`
	const result = `{"functionResponse":{"name":"ls","response":{"output":"a.go"}}}`
	checkAll(t, fake.Gemini, "/v1beta/models/made-up:streamGenerateContent?alt=sse", `{"generationConfig":{"thinkingConfig":{}},
		"contents":[`+first+`{"role":"model","parts":[{"functionCall":{"name":"ls","args":{}}`+signed+`}]},
		{"role":"user","parts":[`+result+`]}]}`,
		m("number of function response parts", result, result+","+result),
		m("number of function response parts", result, `{"text":"x"}`),
		m("comes immediately after", first, ""),
		m("ending with a model turn", result, result+`]},{"role":"model","parts":[{"text":"x"}`),
		m("ending with a model turn", result, result+`,{"text":"x"}`),
		m("initialized field", `"hi"`, `""`),
		m("missing a thought_signature", signed, ""),
		m("", signed, "", result, result+`]},{"role":"user","parts":[{"text":"next turn"}`),
		m("", signed, "", "made-up", "gemini-2.5-pro"),
		m("", "SIGNED", "skip_thought_signature_validator"),
		m("bad_signature", "SIGNED", "Zm9v"),
		m("only one of", `Config":{}`, `Config":{"thinkingBudget":200,"thinkingLevel":"LOW"}`),
		m("level is not supported", "made-up", "gemini-2.5-pro", `Config":{}`, `Config":{"thinkingLevel":"LOW"}`),
		m("budget 0 is invalid", "made-up", "gemini-2.5-pro", `Config":{}`, `Config":{"thinkingBudget":0}`),
		m("budget is not supported", "made-up", "gemini-4-argon", `Config":{}`, `Config":{"thinkingBudget":200}`),
	)
}
