package tests

import (
	"testing"

	"github.com/tidwall/gjson"
)

func TestACPAsksWithTheDiffBeforeItEdits(t *testing.T) {
	w := newWorld(t)
	w.write("project/a.txt", "old\n")
	w.script(use(edit("a.txt", "old", "new")...))
	e := w.acpSession(nil)
	turn := e.beginPrompt("Go")
	question := e.await("session/request_permission")
	has(t, question.Get("params"), "sessionId", jsonOf(e.session), "options.#.kind", `["allow_once","allow_always","reject_once","allow_always"]`,
		"toolCall.toolCallId", e.toolCalls().Get("0.toolCallId").Raw, "toolCall.kind", `"edit"`,
		"toolCall.rawInput.new_text", `"new"`, "toolCall.content", diffOf(w.path("project/a.txt"), "old\n", "new\n"))
	contains(t, question.Get("params.toolCall.title").Str, "a.txt")
	has(t, e.toolCalls(), "#.status", `["pending"]`)
	equal(t, w.read("project/a.txt"), "old\n")
	e.answer(question, obj{"outcome": obj{"outcome": "selected", "optionId": question.Get("params.options.0.optionId").Str}})
	e.result(turn)
	equal(t, w.read("project/a.txt"), "new\n")
}

func TestACPShowsEveryFileOfAPatchAndOffersAllEdits(t *testing.T) {
	w := newWorld(t)
	w.script(use(patch("*** Add File: a\n+1\n*** Add File: b\n+2")...), use(write("d/c", "3")...))
	e := w.acpSession(nil)
	turn := e.beginPrompt("Go")
	question := e.await("session/request_permission")
	has(t, question.Get("params.toolCall"), "title", `"Patch a, b"`, "content.#.newText", `["1\n","2\n"]`)
	e.answer(question, obj{"outcome": obj{"outcome": "selected", "optionId": "edits"}})
	e.result(turn)
	equal(t, w.read("project/d/c"), "3")
}

func TestACPPermissionOptions(t *testing.T) {
	t.Parallel()
	for kind, want := range map[string]struct{ questions, status, log string }{
		"allow_once":   {"2", "completed", "ran\nran\n"},
		"allow_always": {"1", "completed", "ran\nran\n"},
		"reject_once":  {"2", "failed", ""},
	} {
		t.Run(kind, func(t *testing.T) {
			w := newWorld(t)
			w.write("project/log", "")
			command := use("shell", `{"command":"echo ran >> log"}`)
			w.script(command, command)
			e := w.acpSession(nil)
			e.choose(kind)
			e.prompt("Twice")
			has(t, e.seen("session/request_permission"), "#", want.questions)
			has(t, e.toolCalls(), "#.status", jsonOf([]string{want.status, want.status}))
			equal(t, w.read("project/log"), want.log)
		})
	}
}

func TestACPTakesNoOtherAnswerForAYes(t *testing.T) {
	t.Parallel()
	for name, answer := range map[string]any{
		"cancelled":      obj{"outcome": obj{"outcome": "cancelled"}},
		"unknown option": obj{"outcome": obj{"outcome": "selected", "optionId": "yes"}},
		"null":           nil,
		"wrong type":     "allow",
		"error":          errorCode(acpInternal),
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.script(use(write("a.txt", "made")...))
			e := w.acpSession(nil)
			e.on("session/request_permission", func(gjson.Result) any { return answer })
			e.prompt("Go")
			has(t, e.toolCalls(), "#.statuses", `[["pending","failed"]]`)
			equal(t, w.exists("project/a.txt"), false)
		})
	}
}

func TestACPCancelWithdrawsAnOpenQuestion(t *testing.T) {
	w := newWorld(t)
	w.script(use(write("a.txt", "made")...))
	e := w.acpSession(nil)
	turn := e.beginPrompt("Go")
	question := e.await("session/request_permission")
	e.cancel()
	has(t, e.result(turn), "stopReason", `"cancelled"`)
	has(t, e.await("$/cancel_request"), "params.requestId", question.Get("id").Raw)
	equal(t, w.exists("project/a.txt"), false)
}
