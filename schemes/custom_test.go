package schemes_test

import (
	"strings"
	"testing"

	"yoi/llm"
	"yoi/schemes/openairesponses"
)

var (
	withCustomTools = must(openairesponses.New(openairesponses.Options{CustomTools: true}))

	grammarTool = llm.Tool{
		Name: "f", Description: "Says.", Grammar: `start: "a"`,
		InputSchema: `{"type":"object","properties":{"input":{"type":"string"}},"required":["input"]}`,
	}
)

func TestAGrammarChangesOnlyARequestWithCustomTools(t *testing.T) {
	with, without := request(), request()
	with.Tools = []llm.Tool{grammarTool, {Name: "g", InputSchema: "{}"}}
	without.Tools = []llm.Tool{{Name: "f", Description: "Says.", InputSchema: grammarTool.InputSchema}, with.Tools[1]}
	for name, scheme := range schemes {
		if got, want := encode(scheme, with), encode(scheme, without); got != want {
			t.Errorf("%s: got %s\nwant %s", name, got, want)
		}
	}
	contains(t, encode(withCustomTools, with),
		`"tools":[{"type":"custom","name":"f","description":"Says.","format":{"type":"grammar","syntax":"lark","definition":"start: \"a\""}},{"type":"function","name":"g"`)
	if got, want := with.Tokens()-without.Tokens(), llm.TextTokens(grammarTool.Grammar); got != want {
		t.Errorf("the grammar counts as %d tokens, want %d", got, want)
	}
}

func TestACallGoesBackInTheFormOfItsTool(t *testing.T) {
	const text = `{"input":"a\n\"b\""}`
	for _, c := range []struct {
		name            string
		scheme          llm.Scheme
		tool, id, input string
		want            string
	}{
		{"its own call", withCustomTools, "f", "ctc_1", text, `{"type":"custom_tool_call","id":"ctc_1","call_id":"c","name":"f","input":"a\n\"b\""}`},
		{"another model's call", withCustomTools, "f", "", `{ "input": "" }`, `{"type":"custom_tool_call","call_id":"c","name":"f","input":""}`},
		{"once a function", withCustomTools, "f", "fc_1", text, `{"type":"custom_tool_call","call_id":"c"`},
		{"now a function", responses, "f", "ctc_1", text, `{"type":"function_call","call_id":"c","name":"f","arguments":"{\"input\":`},
		{"no longer offered", withCustomTools, "g", "ctc_1", text, `{"type":"function_call","call_id":"c"`},
		{"no input", withCustomTools, "f", "ctc_1", `{}`, `{"type":"function_call","call_id":"c"`},
		{"null", withCustomTools, "f", "", `{"input":null}`, `{"type":"function_call","call_id":"c"`},
		{"a number", withCustomTools, "f", "", `{"input":1}`, `{"type":"function_call","call_id":"c"`},
		{"more members", withCustomTools, "f", "fc_1", `{"input":"a","b":"c"}`, `{"type":"function_call","id":"fc_1","call_id":"c"`},
	} {
		t.Run(c.name, func(t *testing.T) {
			use := llm.Block{Type: llm.BlockToolUse, ToolCallID: "c", Name: c.tool, Input: c.input, Opaque: `{"id":"` + c.id + `"}`}
			thinking := llm.Block{Type: llm.BlockThinking, Opaque: `{"id":"rs_1","encrypted_content":"E"}`}
			req := request(user(llm.Text("hi")), assistant(thinking, use, call("d")), results(result("c", llm.Text("ok")), result("d", llm.Text("no"))))
			req.Tools = []llm.Tool{grammarTool}
			typ := strings.Split(c.want, `"`)[3]
			contains(t, encode(c.scheme, req), c.want, `{"type":"`+typ+`_output","call_id":"c","output":"ok"},{"type":"function_call_output","call_id":"d"`)
		})
	}
}
