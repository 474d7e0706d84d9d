package tests

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"yoi/tests/fake"
)

func TestACPListsSessionsThatHaveAFolder(t *testing.T) {
	w := newWorld(t)
	s := w.open(obj{"title": "No folder"})
	s.call("session/create", obj{"sessionId": "other", "cwd": w.path("tmp"), "title": "Elsewhere"})
	e := w.acpSession(nil)
	e.prompt("Here")
	all := e.call("session/list", obj{})
	has(t, all, "nextCursor", "", "sessions.#.[sessionId,title,cwd]", jsonOf([][]string{{e.session, "Here", w.cwd}, {"other", "Elsewhere", w.path("tmp")}}))
	_, err := time.Parse(time.RFC3339, all.Get("sessions.0.updatedAt").Str)
	must(t, err)
	has(t, e.call("session/list", obj{"cwd": w.path("tmp")}), "sessions.#.sessionId", `["other"]`)
	has(t, e.call("session/list", obj{"cwd": w.root}), "sessions", "[]")
}

func TestACPListsInPages(t *testing.T) {
	w := newWorld(t)
	s := w.start()
	for i := range 51 {
		s.call("session/create", obj{"sessionId": fmt.Sprint(i), "cwd": "."})
	}
	e := w.acp(nil)
	first := e.call("session/list", nil)
	has(t, first, "sessions.#", "50")
	has(t, e.call("session/list", obj{"cursor": first.Get("nextCursor").Str}), "sessions.#.sessionId", `["0"]`, "nextCursor", "")
}

func TestACPLoadReplaysANativeSession(t *testing.T) {
	w := newWorld(t)
	w.write("project/a b.txt", "old\n")
	work := use(append(edit("a b.txt", "old", "new"), "read", `{"path":"absent"}`)...)
	work.Thinking = "Easy."
	w.script(work, fake.Reply{Text: "Done.", Usage: &fake.Usage{Input: 900, Output: 100}})
	s := w.open(obj{"cwd": ".", "permissionMode": "full", "title": "Repairs"})
	image, path := imagePart(pngData(2)), w.path("project/a b.txt")
	cost := s.send([]obj{textPart("Fix it"), image, {"type": "file", "path": path}}).Get("costUsd")
	s.finish()

	e := w.acp(nil)
	has(t, e.reopen("session/load", "s"), "modes.currentModeId", `"full"`)
	has(t, e.seen("session/update"), `#(update.sessionUpdate!="available_commands_update")#.update.sessionUpdate`, `["user_message_chunk",
		"user_message_chunk","user_message_chunk","agent_thought_chunk","tool_call","tool_call","agent_message_chunk","session_info_update","usage_update"]`)
	has(t, e.updates("user_message_chunk"), "#.content", jsonOf([]obj{
		textPart("Fix it"),
		{"type": "image", "mimeType": "image/png", "data": image["data"]},
		{"type": "resource_link", "name": "a b.txt", "uri": "file://" + w.cwd + "/a%20b.txt"},
	}))
	equal(t, e.shown("agent_thought_chunk"), "Easy.")
	equal(t, e.shown("agent_message_chunk"), "Done.")
	has(t, e.toolCalls(), "#.[kind,title,status]", `[["edit","edit a b.txt","completed"],["read","read absent","failed"]]`,
		"0.content", diffOf(path, "old\n", "new\n"), "0.locations.#.path", jsonOf([]string{path}), "1.rawInput", `{"path":"absent"}`)
	has(t, e.updates("session_info_update"), "0.title", `"Repairs"`)
	has(t, e.updates("usage_update"), "0.used", "1000", "0.cost.amount", cost.Raw)
	e.prompt("And now?")
	contains(t, w.last().Body, "Fix it", "Done.", "And now?")
}

func TestACPLoadShowsNoticesAndWhyATurnEnded(t *testing.T) {
	w := newWorld(t)
	w.configure("fallback = [\"t-gemini/m\"]\n")
	look := use("glob", `{"pattern":"*"}`)
	look.Text = "Looking."
	w.script(fake.Reply{Error: &fake.Error{Status: 400, Message: "No such luck"}}, look, refuse(fake.Quota), say("Whole."))
	e := w.acpSession(nil)
	e.refused(acpInternal, "session/prompt", promptOf("One"))
	e.prompt("Two")
	e.finish()

	other := w.acp(nil)
	other.reopen("session/load", e.session)
	notes := other.notes()
	equal(t, len(notes), 2)
	contains(t, notes[0], "No such luck")
	contains(t, notes[1], "Trying t-gemini/m")
	var shown []string
	for _, text := range other.seen("session/update").Get("#.update.content.text").Array() {
		shown = append(shown, strings.Fields(text.Str)[0])
	}
	equal(t, shown, []string{"One", ">", "Two", "Looking.", ">", "Whole."})
}

func TestACPLoadPairsCallsAndResultsAcrossPages(t *testing.T) {
	w := newWorld(t)
	w.write("project/a.txt", "text")
	for i := range 110 {
		w.script(use("read", `{"path":"a.txt"}`, "read", jsonOf(obj{"path": "a.txt", "limit": i + 1})))
	}
	w.script(say("Done."))
	s := w.open(obj{"cwd": ".", "maxSteps": 200})
	s.send("Read on")
	s.finish()
	e := w.acp(nil)
	e.reopen("session/load", "s")
	has(t, e.toolCalls(), "#", "220", `#(status!="completed")#`, "[]")
	equal(t, e.shown("agent_message_chunk"), "Done.")
}

func TestACPResumeShowsNothingAndKeepsTheHistory(t *testing.T) {
	w := newWorld(t)
	first := w.acpSession(nil)
	first.prompt("Earlier")
	first.finish()
	e := w.acp(nil)
	e.session = first.session
	e.refused(acpNotFound, "session/prompt", promptOf("Not open yet"))
	has(t, e.reopen("session/resume", first.session), "modes.currentModeId", `"ask"`, "configOptions.#.id", `["mode","model"]`)
	has(t, e.seen("session/update"), `#(update.sessionUpdate!="available_commands_update")#`, "[]")
	e.prompt("Later")
	contains(t, w.last().Body, "Earlier", "Later")
}

func TestACPSaysWhenASessionWorksInAnotherFolder(t *testing.T) {
	w := newWorld(t)
	w.open(obj{"cwd": w.path("tmp")}).finish()
	e := w.acp(nil)
	e.reopen("session/resume", "s")
	contains(t, e.onlyNote(), w.path("tmp"))
}

func TestACPCloseCancelsTheTurnAndFreesTheSession(t *testing.T) {
	w := newWorld(t)
	w.script(hang("Half"))
	e, second := w.acpSession(nil), w.acp(nil)
	turn := e.beginPrompt("First")
	e.awaitUpdate("agent_message_chunk")
	has(t, second.refused(acpInternal, "session/load", obj{"sessionId": e.session}), "data.kind", `"session_in_use"`)
	e.call("session/close", e.params(nil))
	has(t, e.result(turn), "stopReason", `"cancelled"`)
	second.reopen("session/load", e.session)
	equal(t, second.shown("agent_message_chunk"), "Half\n\n> **Yoi:** Stopped: cancelled.\n\n")
	e.refused(acpNotFound, "session/prompt", promptOf("Closed"))
}

func TestACPDeleteErasesASession(t *testing.T) {
	e := newWorld(t).acpSession(nil)
	e.prompt("Hi")
	e.call("session/delete", e.params(nil))
	has(t, e.call("session/list", nil), "sessions", "[]")
	has(t, e.refused(acpNotFound, "session/load", nil), "data.kind", `"session_not_found"`)
}

// Editors drop an update about a session that they do not know yet, and some need a moment more.
func TestACPOffersTheCommandsAfterTheReplyAndOnceMore(t *testing.T) {
	e := newWorld(t).acpSession(nil)
	for range 2 {
		has(t, e.awaitUpdate("available_commands_update"), "availableCommands.#.name", `["compact","undo","redo","retry","usage"]`)
	}
	first := func(path string) int {
		return slices.IndexFunc(e.all(), func(m gjson.Result) bool { return m.Get(path).Str == e.session })
	}
	equal(t, first("result.sessionId") < first("params.sessionId"), true)
}

// An MCP server's env and headers are not stored, so they must come from the editor each time.
func TestACPStartsTheEditorsMCPServersAfterALoadToo(t *testing.T) {
	w := newWorld(t)
	var header atomic.Value
	remote := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		header.Store(r.Header.Get("X-Token"))
		out.WriteHeader(http.StatusForbidden)
	}))
	t.Cleanup(remote.Close)
	// A server that failed is started again in the background, which must not empty the file while it is read.
	const script = `printf %s "$TOKEN" > new && mv new token`
	session := ""
	for _, method := range []string{"session/new", "session/load"} {
		e := w.acp(nil)
		opened := e.call(method, e.params(obj{"sessionId": session, "mcpServers": []obj{
			{"name": "local", "command": "sh", "args": []string{"-c", script}, "env": []obj{{"name": "TOKEN", "value": method}}},
			{"type": "http", "name": "remote", "url": remote.URL, "headers": []obj{{"name": "X-Token", "value": method}}},
		}}))
		session += opened.Get("sessionId").Str
		e.session = session
		e.prompt("Hi")
		equal(t, w.read("project/token"), method)
		equal(t, header.Load(), any(method))
		e.finish()
	}
}
