package tests

import (
	"fmt"
	"maps"
	"strings"

	"github.com/tidwall/gjson"
)

// The error codes of ACP.
const (
	acpLoginNeeded   = -32000
	acpNotFound      = -32002
	acpNoMethod      = -32601
	acpInvalidParams = -32602
	acpInternal      = -32603
)

// An acpEditor is the editor's end of `yoi-server acp`.
type acpEditor struct {
	*server
	// session is the one that it last opened.
	session string
}

// acp starts the agent for an editor with the capabilities.
func (w *world) acp(capabilities obj) *acpEditor {
	w.t.Helper()
	m := newMonitor(w.t)
	m.schema = nil // it knows only the native protocol; the tests in clients/acp hold ACP to its schema
	e := &acpEditor{server: w.spawnUnder(m, w.command("acp"))}
	w.t.Cleanup(func() {
		if !w.t.Failed() { // after a failure, a turn may still hang
			e.finish()
		}
	})
	e.call("initialize", obj{"protocolVersion": 1, "clientCapabilities": capabilities})
	return e
}

// acpSession starts the agent, and a session in the project.
func (w *world) acpSession(capabilities obj) *acpEditor {
	w.t.Helper()
	e := w.acp(capabilities)
	e.newSession(nil)
	return e
}

func (e *acpEditor) newSession(more obj) gjson.Result {
	e.t.Helper()
	result := e.call("session/new", e.params(more))
	e.session = result.Get("sessionId").Str
	return result
}

// reopen loads or resumes a session.
func (e *acpEditor) reopen(method, session string) gjson.Result {
	e.t.Helper()
	e.session = session
	return e.call(method, e.params(nil))
}

// params has what most methods need. Each ignores the rest.
func (e *acpEditor) params(more obj) obj {
	params := obj{"sessionId": e.session, "cwd": e.cwd, "mcpServers": []obj{}}
	maps.Copy(params, more)
	return params
}

// refused returns the error of a request, which must have the code.
func (e *acpEditor) refused(code int, method string, more obj) gjson.Result {
	e.t.Helper()
	m := e.reply(e.post(method, e.params(more)))
	has(e.t, m, "error.code", fmt.Sprint(code))
	return m.Get("error")
}

func promptOf(text string, attached ...obj) obj {
	return obj{"prompt": append([]obj{textPart(text)}, attached...)}
}

func (e *acpEditor) beginPrompt(text string, attached ...obj) int {
	return e.post("session/prompt", e.params(promptOf(text, attached...)))
}

// prompt runs a turn, which must end by itself, and returns the text that it showed.
func (e *acpEditor) prompt(text string, attached ...obj) string {
	e.t.Helper()
	before := e.shown("agent_message_chunk")
	has(e.t, e.result(e.beginPrompt(text, attached...)), "stopReason", `"end_turn"`)
	return strings.TrimPrefix(e.shown("agent_message_chunk"), before)
}

func (e *acpEditor) cancel() {
	e.writeJSON(obj{"jsonrpc": "2.0", "method": "session/cancel", "params": obj{"sessionId": e.session}})
}

// setOption returns all the options as they then are.
func (e *acpEditor) setOption(id, value string) gjson.Result {
	e.t.Helper()
	return e.call("session/set_config_option", e.params(obj{"configId": id, "value": value})).Get("configOptions")
}

// choose answers each request for permission with the option of a kind.
func (e *acpEditor) choose(kind string) {
	e.on("session/request_permission", func(p gjson.Result) any {
		return obj{"outcome": obj{"outcome": "selected", "optionId": p.Get(`options.#(kind=="` + kind + `").optionId`).Str}}
	})
}

// updates returns all so far of one kind, as an array.
func (e *acpEditor) updates(kind string) gjson.Result {
	return e.seen("session/update").Get(`#(update.sessionUpdate=="` + kind + `")#.update`)
}

// awaitUpdate returns the next update of a kind.
func (e *acpEditor) awaitUpdate(kind string) gjson.Result {
	e.t.Helper()
	for {
		if update := e.await("session/update").Get("params.update"); update.Get("sessionUpdate").Str == kind {
			return update
		}
	}
}

// shown joins the text of the chunks of a kind.
func (e *acpEditor) shown(kind string) (text string) {
	for _, chunk := range e.updates(kind).Array() {
		text += chunk.Get("content.text").Str
	}
	return text
}

// notes returns the server's own remarks, which it quotes among the model's words.
func (e *acpEditor) notes() (notes []string) {
	for line := range strings.Lines(e.shown("agent_message_chunk")) {
		if strings.HasPrefix(line, "> ") {
			notes = append(notes, line)
		}
	}
	return notes
}

// onlyNote returns the one remark that there must be.
func (e *acpEditor) onlyNote() string {
	e.t.Helper()
	notes := e.notes()
	if len(notes) != 1 {
		e.t.Fatalf("want one note, got %q", notes)
	}
	return notes[0]
}

// toolCalls returns the calls as an editor has them after all their updates, each with the "statuses" that it went through.
func (e *acpEditor) toolCalls() gjson.Result {
	e.t.Helper()
	calls, byID := []obj{}, map[string]obj{}
	for _, update := range e.seen("session/update").Get("#.update").Array() {
		id := update.Get("toolCallId").Str
		if id == "" {
			continue
		}
		if announces := update.Get("sessionUpdate").Str == "tool_call"; announces != (byID[id] == nil) {
			e.t.Fatalf("a tool call must be announced first, and once: %s", update.Raw)
		} else if announces {
			byID[id] = obj{"statuses": []string{}}
			calls = append(calls, byID[id])
		}
		call := byID[id]
		maps.Copy(call, update.Value().(obj))
		if status := update.Get("status"); status.Exists() {
			call["statuses"] = append(call["statuses"].([]string), status.Str)
		}
	}
	return gjson.Parse(jsonOf(calls))
}
