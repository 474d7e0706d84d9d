package tests

import (
	"strings"
	"testing"
	"time"

	"yoi/tests/fake"
)

func TestARetryRepeatsTheRequestThatFailed(t *testing.T) {
	eachFormat(t, func(t *testing.T, w *world, model string) {
		w.script(refuse(fake.Auth), refuse(fake.Auth), say("3776"))
		format := obj{"responseFormat": obj{"type": "json_schema", "schema": obj{"type": "integer"}}}
		s := w.open(obj{"model": model, "cwd": "."})
		s.fail("auth", "session/send", about(format, obj{"content": "How tall?", "turnId": "one"}))
		s = s.restart()
		s.fail("auth", "session/retry", about(format, obj{"turnId": "two"}))
		has(t, s.call("session/retry", about(format, obj{"turnId": "three"})), "output", "3776")
		equal(t, w.last().Body, w.request(1).Body)
		has(t, s.seen("turn/start"), "#.retries", `["one","two"]`, "#.content", `[[],[]]`)
		has(t, s.get(), "messages.#.role", `["user","assistant"]`, "turns.#.stopReason", `["error","error","stop"]`, "turns.2.retries", `"two"`)

		contains(t, s.fail("", "session/retry", about()).Raw, "no turn that failed")
		has(t, s.call("session/rewind", about(obj{"turnId": "three"})), "content", `[]`)
		has(t, s.call("session/rewind", about()), "turnId", `"one"`, "content.0.text", `"How tall?"`)
		has(t, s.seen("session/rewound"), "#.turnIds", `[["three"],["one","two"]]`)
		s.fail("", "session/retry", about())
	})
}

func TestARetryGoesOnAfterAStop(t *testing.T) {
	eachFormat(t, func(t *testing.T, w *world, model string) {
		w.script(use(write("a.txt", "a")...), hang("Half "), use(write("b.txt", "b")...), say("Done"))
		s := w.open(obj{"model": model, "cwd": ".", "permissionMode": "workspace", "maxSteps": 1})
		has(t, s.result(s.begin("Write both")), "stopReason", `"max_steps"`)
		s.set(obj{"maxSteps": 5})
		id := s.post("session/retry", about())
		for s.await("block/delta").Get("params.delta").Str != "Half " {
			continue
		}
		lacks(t, w.last().Body, "go on from where")
		s.call("session/cancel", about())
		has(t, s.result(id), "stopReason", `"cancelled"`)
		has(t, s.call("session/retry", about()), "text", `"Done"`)
		contains(t, w.last().Body, "Half", "go on from where")
		equal(t, strings.Count(w.last().Body, "Write both"), 1)
		has(t, s.call("session/changes", about()), "diffs.#.newText", `["a","b"]`)
		has(t, s.call("session/rewind", about(obj{"files": true})), "restored.#", "2")
	})
}

func TestARetrySendsAgainWhatWasWithheld(t *testing.T) {
	w := newWorld(t)
	w.script(refuse(fake.Overflow), refuse(fake.Overflow), refuse(fake.Auth), say("Next"), refuse(fake.Overflow), say("Fits"), say("Still here"))
	s, long := w.open(), strings.Repeat("long words ", 500)
	s.failSend("context_overflow", long+"first")
	s.fail("context_overflow", "session/retry", about())
	contains(t, w.last().Body, "words first")
	s.fail("auth", "session/retry", about())
	s.send("Never mind")
	lacks(t, w.last().Body, "words first")

	s = w.open(obj{"sessionId": "other"})
	s.fail("context_overflow", "session/send", obj{"sessionId": "other", "content": long + "second"})
	s.call("session/configure", obj{"sessionId": "other", "model": "t-gemini/m"})
	s.call("session/retry", obj{"sessionId": "other"})
	s.call("session/send", obj{"sessionId": "other", "content": "And?"})
	contains(t, w.last().Body, "words second")
}

func TestARetryDoesNotPassOverANewerMessage(t *testing.T) {
	w := newWorld(t)
	w.script(refuse(fake.Auth))
	s := w.open()
	s.fail("auth", "session/send", about(obj{"content": "Delete everything", "turnId": "one"}))
	w.write(configFile, "typo = 1")
	s.failSend("config", "No, only list it")
	w.configure("")
	contains(t, s.fail("unsent_message", "session/retry", about()).Raw, "send it again")
	contains(t, s.fail("", "session/retry", about(obj{"retries": "two"})).Raw, "not the session's last turn")
	equal(t, len(w.fake.Requests()), 1)
	has(t, s.call("session/retry", about(obj{"retries": "one"})), "stopReason", `"stop"`)
}

func TestARetryAfterACompactionStillHasTheQuestion(t *testing.T) {
	w := newWorld(t)
	w.script(say(strings.Repeat("Old words ", 500)), refuse(fake.Auth), say("In short"), refuse(fake.Auth), say("3,776 metres"))
	s := w.open()
	s.send("Hello")
	s.failSend("auth", "How tall is Mount Fuji?")
	has(t, s.call("session/compact", about()), "compacted", "true")
	s.fail("auth", "session/retry", about())
	s.call("session/retry", about())
	equal(t, strings.Count(w.last().Body, "How tall is Mount Fuji?"), 1)
}

func TestAReopenedSessionSaysWhoAnsweredAndWhy(t *testing.T) {
	w := newWorld(t)
	w.signIn(time.Hour)
	w.script(refuse(fake.Overloaded), say("On the plan"), refuse(fake.Quota), say("Paid for"), hang("Cut "))
	began := time.Now().Truncate(time.Millisecond)
	s := w.open(obj{"model": codex, "fallback": []string{"t-gemini/unpriced", paid}, "budget": obj{"maxUsd": 5}})
	s.send("One")
	s.send("Two")
	s.begin("Three")
	reader := w.start()
	for reader.get().Get("running.blocks.0.text").Str != "Cut " { // until it is saved
		must(t, t.Context().Err())
	}
	for _, process := range []*server{s, reader} {
		has(t, process.get(), "running.notices.#.type", `["warning","fallback"]`)
	}
	s.kill()

	got := reader.get()
	has(t, got, "messages.#.model", jsonOf([]string{codex, paid, paid}), "turns.#.stopReason", `["stop","stop","interrupted"]`,
		"turns.#.notices.#.type", `[["retry"],["warning","fallback"],["warning","fallback"]]`,
		"turns.1.notices.#.code", `["fallback_skipped","quota"]`, "turns.1.notices.1.model", jsonOf(paid))
	for _, message := range got.Get("messages").Array() {
		at := message.Get("createdAt").Time()
		equal(t, at.Before(began) || at.After(time.Now()), false)
		began = at
	}
	exported, _, _ := w.run("", "sessions", "--export", "s")
	contains(t, exported, "## Assistant\n\nOn the plan", "## Assistant ("+paid+")\n\nPaid for")
	has(t, reader.call("session/get", about(obj{"limit": 3})), "turns.0.notices.#", "2")
	reader.call("session/fork", about(obj{"newSessionId": "fork"}))
	reader.call("session/create", obj{"sessionId": "import", "messages": got.Get("messages").Value()})
	for _, id := range []string{"fork", "import"} {
		has(t, reader.call("session/get", obj{"sessionId": id}), "messages", got.Get("messages").Raw)
	}
}
