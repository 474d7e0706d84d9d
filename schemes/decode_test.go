package schemes_test

import (
	"io"
	"strings"
	"testing"

	"yoi/llm"
	"yoi/schemes/openaichat"
)

func chatDelta(delta string) string { return `{"choices":[{"delta":` + delta + "}]}\n" }
func chatCall(call string) string   { return chatDelta(`{"tool_calls":[` + call + `]}`) }
func chatEnd(reason string) string  { return `{"choices":[{"finish_reason":"` + reason + "\"}]}\n" }
func geminiParts(parts string) string {
	return `{"candidates":[{"content":{"parts":[` + parts + "]}}]}\n"
}
func geminiEnd(reason string) string { return `{"candidates":[{"finishReason":"` + reason + "\"}]}\n" }
func customDeltas(deltas ...string) (lines string) {
	for _, delta := range deltas {
		lines += `{"type":"response.custom_tool_call_input.delta","delta":"` + delta + "\"}\n"
	}
	return lines
}
func customDone(members string) string {
	return `{"type":"response.output_item.done","item":{"type":"custom_tool_call","call_id":"a","name":"f",` + members + "}}\n"
}
func claudeEnd(reason string) string {
	return `{"type":"message_delta","delta":{"stop_reason":"` + reason + "\"}}\n" + `{"type":"message_stop"}`
}

const (
	claudeTool      = `{"type":"content_block_start","index":0,"content_block":{"type":"tool_use","id":"a","name":"f","input":{}}}` + "\n"
	claudeStop      = `{"type":"content_block_stop","index":0}` + "\n"
	responsesTool   = `{"type":"response.output_item.added","item":{"type":"function_call","call_id":"a","name":"f"}}` + "\n"
	responsesCustom = `{"type":"response.output_item.added","item":{"type":"custom_tool_call","call_id":"a","name":"f","input":""}}` + "\n"
	responsesLimit  = `{"type":"response.incomplete","response":{"incomplete_details":{"reason":"max_output_tokens"}}}`
	responsesEnd    = `{"type":"response.completed","response":{}}`
)

// say gives each scheme's event for a text delta, and its ending.
var say = map[llm.Scheme]struct{ before, after, end string }{
	claude:    {`{"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"`, "\"}}\n", claudeEnd("end_turn")},
	chat:      {`{"choices":[{"delta":{"content":"`, "\"}}]}\n", chatEnd("stop")},
	google:    {`{"candidates":[{"content":{"parts":[{"text":"`, "\"}]}}]}\n", geminiEnd("STOP")},
	responses: {`{"type":"response.output_text.delta","delta":"`, "\"}\n", responsesEnd},
}

func text(s llm.Scheme, deltas ...string) (lines string) {
	for _, delta := range deltas {
		lines += say[s].before + delta + say[s].after
	}
	return lines
}

var streams = []struct {
	name         string
	scheme       llm.Scheme
	events, want string
}{
	{"refusal", claude, text(claude, "a") + claudeEnd("refusal"), "text(a) content_filter"},
	{"full window", claude, text(claude, "a") + claudeEnd("model_context_window_exceeded"), "text(a)! error:context_overflow"},
	{"error event", claude, text(claude, "a") + `{"type":"error","error":{"type":"overloaded_error","message":"x"}}`, "text(a)! error:overloaded"},
	{"tool without input", claude, claudeTool + claudeStop + claudeEnd("tool_use"), "f() tool_calls"},
	{"tool cut before its input", claude, claudeTool + claudeStop + claudeEnd("max_tokens"), "f()! length"},
	{"tool cut and stopped", claude, claudeTool + `{"type":"content_block_delta","delta":{"partial_json":"{\"a"}}` + "\n" + claudeStop + claudeEnd("max_tokens"), `f({"a)! length`},
	{"tool left open", claude, claudeTool + `{"type":"content_block_delta","delta":{"partial_json":"{}"}}` + "\n" + claudeEnd("max_tokens"), `f({})! length`},
	{"input in the start", claude, strings.Replace(claudeTool, "{}", `{"a":1}`, 1) + claudeStop + claudeEnd("end_turn"), `f({"a":1}) tool_calls`},
	{"provider's own tool", claude, `{"type":"content_block_start","content_block":{"type":"server_tool_use"}}
		{"type":"content_block_delta","delta":{"partial_json":"{}"}}
		{"type":"news","index":"x"}` + "\n" + claudeStop + claudeEnd("end_turn"), "stop"},
	{"Ollama's framing", claude, `{"type":"content_block_start","index":0,"content_block":{"type":"text","text":""}}` + "\n" + text(claude, "a") +
		`{"type":"content_block_start","index":0,"content_block":{"type":"thinking","thinking":""}}
		{"type":"content_block_delta","index":0,"delta":{"type":"thinking_delta","thinking":"b"}}` + "\n" + claudeStop +
		`{"type":"content_block_delta","index":1,"delta":{"type":"text_delta","text":"c"}}
		{"type":"content_block_stop","index":1}` + "\n" + claudeEnd("end_turn"), "text(a) thinking(b) text(c) stop"},

	{"custom call", responses, responsesCustom + customDeltas(`null`, `\n\"\\`, `\ud83d`, `\ude00`) + customDone(`"status":"completed","input":"ignored"`) + responsesEnd,
		`f({"input":"null\n\"\\😀"}) tool_calls`},
	{"custom call with no input", responses, responsesCustom + customDone(`"status":"completed"`) + responsesEnd, `f({"input":""}) tool_calls`},
	{"custom input without deltas", responses, responsesCustom + `{"type":"response.custom_tool_call_input.done","input":"a\tb"}` + "\n" + responsesEnd, `f({"input":"a\tb"}) tool_calls`},
	{"custom call that is only done", responses, customDone(`"input":"a"`) + responsesEnd, `f({"input":"a"}) tool_calls`},
	{"custom call in the last event", responses, `{"type":"response.completed","response":{"output":[{"type":"custom_tool_call","name":"f","input":"a"}]}}`, `f({"input":"a"}) tool_calls`},
	{"custom call cut by the stream", responses, responsesCustom + customDeltas("a"), `f({"input":"a)! error:stream`},
	{"custom call cut by the limit", responses, responsesCustom + customDeltas("a") + customDone(`"status":"incomplete"`) + responsesLimit, `f({"input":"a)! length`},
	{"custom call cut with no status", responses, responsesCustom + customDeltas("a") + customDone(`"input":"a"`) + responsesLimit, `f({"input":"a)! length`},
	{"custom call whole before the limit", responses, customDone(`"status":"completed","input":"a"`) + responsesLimit, `f({"input":"a"}) length`},
	{"custom call cut in a whole reply", responses, customDone(`"status":"incomplete","input":"a"`) + responsesEnd, `f({"input":"a) tool_calls`},

	{"filter", chat, text(chat, "a") + chatEnd("content_filter"), "text(a) content_filter"},
	{"finish error", chat, text(chat, "a") + chatEnd("error"), "text(a)! error:stream"},
	{"Groq's error", chat, `{"x_groq":{"error":"over capacity"}}`, "error:stream"},
	{"done alone", chat, "[DONE]", "error:stream"},
	{"done without a reason", chat, text(chat, "a") + "[DONE]", "text(a) stop"},
	{"done inside a call", chat, chatCall(`{"function":{"name":"f","arguments":"{"}}`) + "[DONE]", "f({)! error:stream"},
	{"broken arguments", chat, chatCall(`{"function":{"name":"f","arguments":"{"}}`) + chatEnd("tool_calls"), "f({) tool_calls"},
	{"tool_calls without calls", chat, text(chat, "a") + chatEnd("tool_calls"), "text(a) stop"},
	{"interleaved calls", chat, chatCall(`{"index":0,"id":"a","function":{"name":"f","arguments":"{"}},{"index":1,"id":"b","function":{"name":"g","arguments":"{"}}`) +
		chatCall(`{"index":0,"function":{"arguments":"}"}}`) + chatEnd("length"), "f({}) g({)! length"},
	{"reused index", chat, chatCall(`{"index":0,"id":"a","function":{"name":"f"}},{"index":0,"id":"b","function":{"name":"g"}}`) + chatEnd("stop"), "f() g() tool_calls"},
	{"repeated id and name", chat, chatCall(`{"id":"a","function":{"name":"f","arguments":"{"}},{"id":"a","function":{"name":"f","arguments":"}"}}`) + chatEnd("stop"), "f({}) tool_calls"},
	{"one id for two calls", chat, chatCall(`{"index":0,"id":"a","function":{"name":"f"}},{"index":1,"id":"a","function":{"name":"g"}}`) + chatEnd("stop"), "f() g() tool_calls"},
	{"objects without ids", chat, chatCall(`{"id":"null","function":{"name":"f","arguments":{"a":1}}},{"id":"null","function":{"name":"f","arguments":{}}}`) + chatEnd("stop"), `f({"a":1}) f({}) tool_calls`},
	{"late name", chat, chatCall(`{"id":"a","function":{"arguments":"{"}},{"function":{"name":"f","arguments":"}"}}`) + chatEnd("stop"), "f({}) tool_calls"},
	{"no name", chat, chatCall(`{"id":"a","function":{"arguments":"{}"}}`) + chatEnd("stop"), "error:stream"},

	{"filter", google, text(google, "a") + geminiEnd("SAFETY"), "text(a) content_filter"},
	{"blocked prompt", google, `{"promptFeedback":{"blockReason":"OTHER"}}`, "content_filter"},
	{"continuation", google, text(google, "a") + geminiEnd("CONTINUATION"), "text(a) length"},
	{"malformed call", google, geminiEnd("MALFORMED_FUNCTION_CALL"), "error:stream"},
	{"missing signature", google, geminiEnd("MISSING_THOUGHT_SIGNATURE"), "error:rejected"},
	{"restricted account", google, geminiEnd("PUP_LIMITED_DISABLED"), "error:auth"},
	{"call without args", google, geminiParts(`{"functionCall":{"name":"f"}},{"executableCode":{}}`) + geminiEnd("STOP"), "f({}) tool_calls"},
	{"error event", google, text(google, "a") + `{"error":{"code":503,"message":"x"}}`, "text(a)! error:overloaded"},

	{"filter", responses, text(responses, "a") + `{"type":"response.incomplete","response":{"incomplete_details":{"reason":"content_filter"}}}`, "text(a) content_filter"},
	{"interrupted", responses, text(responses, "a") + `{"type":"response.incomplete","response":{"incomplete_details":{"reason":"interrupted"}}}`, "text(a)! error:stream"},
	{"overflow", responses, `{"type":"response.failed","response":{"error":{"code":"context_length_exceeded"}}}`, "error:context_overflow"},
	{"other failure", responses, `{"type":"response.failed","response":{"error":{"code":"odd"}}}`, "error:stream"},
	{"flat error", responses, `{"type":"error","code":"slow_down","message":"x"}`, "error:rate_limit"},
	{"only the end", responses, `{"type":"response.done","response":{"output":[{"type":"web_search_call"},{"type":"message","content":[{"text":"a"}]}]}}`, "text(a) stop"},
	{"arguments only at the end", responses, responsesTool + `{"type":"response.output_item.done","item":{"type":"function_call","arguments":"{\"a\":1}"}}` + "\n" + responsesEnd, `f({"a":1}) tool_calls`},
	{"summary parts", responses, `{"type":"response.reasoning_summary_text.delta","delta":"a"}
		{"type":"codex.rate_limits","item":3}
		{"type":"response.reasoning_summary_text.delta","summary_index":1,"delta":"b"}` + "\n" + responsesEnd, "thinking(a) thinking(b) stop"},
}

func TestStreams(t *testing.T) {
	for _, c := range streams {
		if got := decodeText(t, c.scheme, stream(c.events)); got.String() != c.want {
			t.Errorf("%s: got %v (%v), want %s", c.name, got, got.err, c.want)
		}
	}
}

func TestRulesOfEveryStream(t *testing.T) {
	for name, s := range schemes {
		a, end := stream(text(s, "a")), stream(say[s].end)
		for _, c := range []struct{ name, body, want string }{
			{"empty", "", "error:stream"},
			{"web page", "<html><title>Sign in</title></html>", "error:stream"},
			{"no end", a, "text(a)! error:stream"},
			{"not JSON", a + "data: oops\n\n" + end, "text(a)! error:stream"},
			{"BOM, comments, no last newline", "\uFEFF" + a + ": hi\n\ndata:\n\n" + strings.TrimSpace(end), "text(a) stop"},
			{"CRLF", strings.ReplaceAll(a+end, "\n", "\r\n"), "text(a) stop"},
			{"CR", strings.ReplaceAll(a+end, "\n", "\r"), "text(a) stop"},
			{"data on two lines, without a space", strings.Replace(a, "data: {", "id: 1\r\ndata:{\r\ndata:", 1) + end, "text(a) stop"},
			{"error event", a + "event: error\ndata: {\"code\":429}\n\n" + end, "text(a)! error:rate_limit"},
			{"error event without data", "event: error\n\n" + a + end, "text(a) stop"},
			{"split pair", stream(text(s, `a\ud83d`, `\ude00`)) + end, "text(a😀) stop"},
			{"split UTF-8", stream(text(s, "a\xe2\x82", "\xac")) + end, "text(a€) stop"},
			{"lone surrogates", stream(text(s, `\ude00a\ud83d`, `b\ud83d`)) + end, "text(\uFFFDa\uFFFDb\uFFFD) stop"},
			{"no surrogate", stream(text(s, `\\ud83d`)) + end, `text(\ud83d) stop`},
			{"repeated name", stream(text(s, `a","x":"","x":"`)) + end, "text(a) stop"},
			{"bare error", a + "{\n \"error\": {\n  \"code\": 429\n }\n}\n" + end, "text(a)! error:rate_limit"},
			{"error as the body", `[{"error":{"code":401}}]`, "error:auth"},
			{"error line", a + `error: {"code":500}` + "\n\n", "text(a)! error:overloaded"},
		} {
			if got := decodeText(t, s, c.body); got.String() != c.want {
				t.Errorf("%s, %s: got %v (%v), want %s", name, c.name, got, got.err, c.want)
			}
		}
	}
}

func TestWhatMayComeBeforeAnAnswerThatIsNotStreamed(t *testing.T) {
	const answer = `{"choices":[{"message":{"role":"assistant","content":"a"},"finish_reason":"stop"}]}`
	for _, before := range []string{"", "\uFEFF", " \r\n\n", "\uFEFF\n"} {
		if got := decodeText(t, chat, before+answer); got.String() != "text(a) stop" {
			t.Errorf("after %q: got %v (%v)", before, got, got.err)
		}
	}
}

func TestEventLimit(t *testing.T) {
	const limit = 16 << 20
	big := strings.Repeat("x", limit-100)
	if got := decodeText(t, responses, stream(text(responses, big)+responsesEnd)); got.err != nil || got.blocks[0].Text != big {
		t.Errorf("an event within the limit was not read whole: %v", got.err)
	}
	got := decodeText(t, responses, "data: "+big+big)
	if got.err.Passing() || !strings.Contains(got.err.Message, "16 MiB") {
		t.Errorf("got %+v", got.err)
	}
}

type tripwire struct{ t *testing.T }

func (w tripwire) Read([]byte) (int, error) {
	w.t.Error("read further than it had to")
	return 0, io.EOF
}

func TestDeltaComesBeforeTheNextRead(t *testing.T) {
	for _, s := range schemes {
		for event := range s.Decode(200, nil, io.MultiReader(strings.NewReader(stream(text(s, "a"))), tripwire{t})) {
			if _, ok := event.(llm.BlockDelta); ok {
				break
			}
		}
	}
}

func TestReports(t *testing.T) {
	got := decodeText(t, claude, stream(`{"type":"message_start","message":{"model":"real","usage":{"input_tokens":7,"cache_read_input_tokens":3}}}`))
	if got.Model != "real" || *got.Usage != (llm.Usage{InputTokens: 10, CacheReadTokens: 3, TotalTokens: 10}) {
		t.Errorf("a cut reply reported %q, %+v", got.Model, got.Usage)
	}
	paid := stream(chatEnd("stop") + `{"usage":{"cost":0.25,"is_byok":true,"cost_details":{"upstream_inference_cost":1}}}`)
	if cost := decodeText(t, chat, paid).CostUSD; cost == nil || *cost != 1.25 {
		t.Errorf("cost is %v", cost)
	}
	if decodeText(t, chatWith(openaichat.Options{}), paid).CostUSD != nil {
		t.Error("a cost in an unknown unit was reported")
	}
}

func TestReasoningGoesBackAsItCame(t *testing.T) {
	replay := func(way string) llm.Scheme { return chatWith(openaichat.Options{ReasoningReplay: way}) }
	answer := text(chat, "a") + chatEnd("stop")
	for _, c := range []struct {
		scheme       llm.Scheme
		events, want string
	}{
		{replay(""), chatDelta(`{"reasoning":"r"}`) + answer, `{"role":"assistant","content":"a"}`},
		{replay("same_field"), chatDelta(`{"reasoning":"r"}`) + answer, `"content":"a","reasoning":"r"}`},
		{replay("same_field"), chatDelta(`{"reasoning_content":"r"}`) + answer, `"content":"a","reasoning_content":"r"}`},
		{replay("required"), answer, `"content":"a","reasoning_content":""}`},
		{replay("content_array"), chatDelta(`{"content":[{"type":"thinking","thinking":[{"type":"text","text":"r"}],"signature":"S"}]}`) + answer,
			`"content":[{"type":"thinking","thinking":[{"type":"text","text":"r"}],"signature":"S"},{"type":"text","text":"a"}]}`},
		{replay("thinking_blocks"), chatDelta(`{"thinking_blocks":[{"type":"thinking","thinking":"r"},{"type":"thinking","signature":"S"},{"type":"redacted_thinking","data":"D"}]}`) + answer,
			`"thinking_blocks":[{"type":"thinking","thinking":"r","signature":"S"},{"type":"redacted_thinking","data":"D"}]}`},
		{chat, chatDelta(`{"reasoning_details":[{"type":"reasoning.text","text":"r","index":0},{"type":"reasoning.text","text":"s","index":0}]}`) + text(chat, "a") +
			chatDelta(`{"reasoning_details":[{"type":"reasoning.text","signature":"S","index":0}]}`) + chatEnd("stop"),
			`"reasoning_details":[{"type":"reasoning.text","text":"rs","signature":"S","index":0}]}`},
		{replay(""), chatCall(`{"id":"a","function":{"name":"f"}},{"extra_content":{"google":{"thought_signature":"S"}}}`) + chatEnd("stop"),
			`"arguments":"{}"},"extra_content":{"google":{"thought_signature":"S"}}}]`},
		{claude, `{"type":"content_block_delta","delta":{"signature":"S"}}` + "\n" + text(claude, "a") + claudeEnd("end_turn"),
			`[{"type":"thinking","thinking":"","signature":"S"},{"type":"text","text":"a"}]`},
		{google, geminiParts(`{"text":"r","thought":true},{"text":"a","thoughtSignature":"S"},{"text":"b","thoughtSignature":"T"},{"text":"","thoughtSignature":"U"}`) + geminiEnd("STOP"),
			`"parts":[{"text":"a","thoughtSignature":"S"},{"text":"b","thoughtSignature":"T"},{"text":"","thoughtSignature":"U"}]`},
		{responses, `{"type":"response.completed","response":{"output":[{"type":"reasoning","id":"rs","encrypted_content":"E"},{"type":"function_call","id":"fc","name":"f"}]}}`,
			`{"type":"reasoning","id":"rs","summary":[],"encrypted_content":"E"},{"type":"function_call","id":"fc","call_id":"c1"`},
		{responses, `{"type":"response.completed","response":{"output":[{"type":"reasoning","id":"rs"},{"type":"message","id":"msg","phase":"commentary","content":[{"text":"a"}]}]}}`,
			`"hi"}]},{"type":"message","role":"assistant","phase":"commentary","content":[{"type":"output_text","text":"a"}]}`},
	} {
		contains(t, encode(c.scheme, decodeText(t, c.scheme, stream(c.events)).followUp()), c.want)
	}
}

func fuzz(f *testing.F, scheme llm.Scheme) {
	for _, c := range streams {
		if c.scheme == scheme {
			f.Add(stream(c.events))
		}
	}
	f.Fuzz(func(t *testing.T, body string) {
		decode(t, scheme, 400, nil, strings.NewReader(body))
		if _, err := scheme.Encode(decodeText(t, scheme, body).followUp()); err != nil {
			t.Error(err)
		}
	})
}

func FuzzAnthropic(f *testing.F) { fuzz(f, claude) }
func FuzzChat(f *testing.F)      { fuzz(f, chat) }
func FuzzGemini(f *testing.F)    { fuzz(f, google) }
func FuzzResponses(f *testing.F) { fuzz(f, responses) }
