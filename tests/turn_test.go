package tests

import (
	"bytes"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"yoi/llm"
	"yoi/tests/fake"
)

func TestToolsRunInParallelAndResultsKeepTheirOrder(t *testing.T) {
	eachFormat(t, func(t *testing.T, w *world, model string) {
		w.script(use("lookup", `{"q":"a"}`, "lookup", `{"q":"b"}`), say("Both"))
		s := w.open(obj{"model": model, "tools": lookup})
		id := s.begin("Go")
		calls := map[string]gjson.Result{}
		for range 2 {
			call := s.await("tool/call")
			calls[call.Get("params.input.q").Str] = call
		}
		s.answer(calls["b"], obj{"content": []obj{textPart("second"), imagePart(pngData(2))}})
		s.await("tool/end")
		s.writeJSON(obj{"jsonrpc": "2.0", "id": calls["a"].Get("id").Value(), "error": obj{"code": 1, "message": "first failed"}})
		has(t, s.result(id), "text", `"Both"`, "calls.#.finishReason", `["tool_calls","stop"]`)
		results := w.last().Blocks("tool_result")
		contains(t, results[0].Text, "first failed")
		contains(t, results[1].Text, "second")
		equal(t, len(w.last().Blocks("image")), 1)
	})
}

func TestABadToolCallGoesBackToTheModel(t *testing.T) {
	w := newWorld(t)
	w.script(use("lookup", `{"q":[7]}`, "lookup", `{"q":`, "no such tool", `{}`, "lookup", `[1]`), say("Sorry"))
	s := w.open(obj{"tools": lookup})
	s.send("Go")
	results := w.last().Blocks("tool_result")
	for i, want := range []string{"does not match the tool's schema", "not a valid JSON object", "The tools are: lookup", "not a valid JSON object"} {
		contains(t, results[i].Text, want)
		equal(t, results[i].IsError, true)
	}
	has(t, s.seen("tool/call"), "#", "0")
}

func TestARunawayLoopIsStopped(t *testing.T) {
	w := newWorld(t)
	w.respond(func(fake.Request) fake.Reply { return use("lookup", `{}`) })
	s := w.open(obj{"tools": lookup})
	s.answerTools("the same")
	has(t, s.result(s.begin("Go")), "stopReason", `"max_steps"`, "calls.#", "5")
	contains(t, s.warnings(), "repeated_call")

	s.on("tool/call", func(p gjson.Result) any { return obj{"content": p.Get("toolCallId").Str} })
	s.set(obj{"maxSteps": 7})
	has(t, s.result(s.begin("Go")), "stopReason", `"max_steps"`, "calls.#", "7")
	w.script(say("Still here"))
	s.send("Hello")
}

func TestCancelDuringAToolWithdrawsItAndLeavesALegalHistory(t *testing.T) {
	eachFormat(t, func(t *testing.T, w *world, model string) {
		w.script(use("lookup", `{}`))
		s := w.open(obj{"model": model, "tools": lookup})
		id := s.begin("Go")
		call := s.await("tool/call")
		s.call("session/cancel", about())
		has(t, s.result(id), "stopReason", `"cancelled"`)
		has(t, s.seen("$/cancelRequest"), "0.id", call.Get("id").Raw)
		has(t, s.seen("tool/end"), "#.status", `["cancelled"]`)
		s.answer(call, obj{"content": "too late"})
		s.send("Next")
		lacks(t, w.last().Body, "too late")
		has(t, s.seen("tool/call"), "#", "1")
	})
}

func TestNothingEmptyIsSentBack(t *testing.T) {
	eachFormat(t, func(t *testing.T, w *world, model string) {
		w.script(fake.Reply{Fault: fake.Silence}, fake.Reply{Thinking: "Only a thought."}, say(" \n"), use("lookup", ``), say("Fine"))
		s := w.open(obj{"model": model, "tools": lookup, "system": " "})
		s.answerTools("")
		id := s.begin("One")
		w.request(1)
		s.call("session/cancel", about())
		has(t, s.result(id), "stopReason", `"cancelled"`, "text", `""`)
		s.send("Two")
		s.send([]obj{textPart(""), textPart("Three")})
		s.send("Four")
		contains(t, w.last().Blocks("tool_result")[0].Text, "(no output)")
		lacks(t, w.last().Body, "Only a thought")
	})
}

func TestABadImageIsRefusedAndTheSessionGoesOn(t *testing.T) {
	w := newWorld(t)
	w.write("project/x.png", "just text")
	w.write("project/blob.png", "\x00\x01\xff")
	w.write("project/real.png", string(pngData(3)))
	s := w.open()
	for want, part := range map[string]obj{
		"not a PNG":          imagePart([]byte("just text")),
		"cannot be scaled":   imagePart(append(pngData(1)[:40], bytes.Repeat([]byte{0}, llm.MaxImageBytes)...)),
		"must be base64":     {"type": "image", "mediaType": "image/png", "data": "data:image/png;base64,AA"},
		"is not UTF-8 text":  {"type": "file", "path": "blob.png"},
		"missing.txt":        {"type": "file", "path": "missing.txt"},
		"is past the end of": {"type": "file", "path": "x.png", "startLine": 9},
	} {
		contains(t, s.failSend("", []obj{part}).Raw, want)
	}
	mislabelled := imagePart(pngData(2))
	mislabelled["mediaType"] = "image/jpeg"
	s.send([]obj{mislabelled, {"type": "file", "path": "real.png"}, {"type": "file", "path": "x.png"}})
	equal(t, strings.Count(w.last().Body, `"image/png"`), 2)
	contains(t, w.last().LastUserText(), `<file path="x.png">`+"\njust text\n")
}

func TestASelectionIsReadFromAFileAsPeopleSaveIt(t *testing.T) {
	w := newWorld(t)
	w.write("project/a.txt", "\uFEFFone\r\ntwo\r\nthree")
	w.open().send([]obj{{"type": "file", "path": "a.txt", "startLine": 1, "endLine": 2}})
	equal(t, w.last().LastUserText(), "<file path=\"a.txt\" lines=\"1-2\">\none\r\ntwo\r\n</file>")
}

func TestABrokenStreamIsRetriedAndItsTextAppearsOnce(t *testing.T) {
	eachFormat(t, func(t *testing.T, w *world, model string) {
		for _, fault := range []fake.Fault{fake.Cut, fake.Drop, fake.StreamError} {
			w.script(fake.Reply{Thinking: "Hm.", Text: "Alpha beta gamma", Fault: fault, After: 2})
		}
		w.script(say("Alpha beta gamma"))
		s := w.open(obj{"model": model})
		has(t, s.send("Go"), "text", `"Alpha beta gamma"`, "calls.#.finishReason", `["error","error","error","stop"]`)
		has(t, s.seen("call/retry"), "#.discardedBlockIds.#", "[2,2,2]")
		s.send("Next")
		equal(t, strings.Count(w.last().Body, "Alpha"), 1)
	})
}

func TestRetriesEndWithTheProvidersWords(t *testing.T) {
	w := newWorld(t)
	w.respond(func(fake.Request) fake.Reply {
		return fake.Reply{Error: &fake.Error{Name: fake.Overloaded, Message: "Too busy today"}}
	})
	s := w.open()
	failure := s.failSend("overloaded", "Go")
	has(t, failure, "data.provider", `"t-anthropic"`, "data.status", "529")
	contains(t, failure.Raw, "Too busy today")
	equal(t, len(w.fake.Requests()), 4)
	has(t, s.seen("turn/end"), "0.error", failure.Raw)
	has(t, s.get(), "turns.0.stopReason", `"error"`, "turns.0.error", failure.Raw, "costUsd", "0")
}

func TestRetryAfterIsAnnouncedAndCancellable(t *testing.T) {
	w := newWorld(t)
	limited := func(seconds float64) fake.Reply {
		return fake.Reply{Error: &fake.Error{Name: fake.RateLimit, RetryAfter: seconds}}
	}
	w.script(limited(50), limited(3600))
	s := w.open()
	id := s.begin("Go")
	has(t, s.await("call/retry"), "params.reason", `"rate_limit"`, "params.delayMs", "50000")
	s.call("session/cancel", about())
	has(t, s.result(id), "stopReason", `"cancelled"`)
	s.set(obj{"model": "t-openai_chat/m"}) // the first provider is still owed its 50 seconds
	has(t, s.failSend("rate_limit", "Go"), "data.retryAfterMs", "3600000")
}

func TestAStallAndASlowStartHaveLimitsOfTheirOwn(t *testing.T) {
	w := newWorld(t)
	w.configure("[retry]\nattempts = 1\n[timeouts]\nstall_seconds = 0.3\n")
	release := make(chan struct{})
	w.script(fake.Reply{Fault: fake.Silence, Release: release, Error: &fake.Error{Message: "Worth the wait"}}, hang("One "))
	s := w.open()
	slow := s.begin("Slow to begin")
	w.request(1)
	s.call("session/create", obj{"sessionId": "stalls"})
	contains(t, s.fail("timeout", "session/send", obj{"sessionId": "stalls", "content": "Go"}).Raw, "stall_seconds")
	close(release)
	lacks(t, s.reply(slow).Raw, "first_byte_seconds")
	equal(t, w.request(1).Left, false)

	w.configure("[retry]\nattempts = 1\n[timeouts]\nfirst_byte_seconds = 0.05\n")
	w.script(fake.Reply{Fault: fake.Silence})
	contains(t, s.failSend("timeout", "Go").Raw, "first_byte_seconds")
}

func TestAToolCallCutForLengthIsNotRun(t *testing.T) {
	t.Parallel()
	for _, format := range []string{fake.Anthropic, fake.Chat, fake.Responses} {
		t.Run(format, func(t *testing.T) {
			w := newWorld(t)
			cut := use("lookup", `{"q":"whole"}`, "lookup", `{"q":"cut sh`)
			cut.Finish = "length"
			w.script(cut, cut)
			s := w.open(obj{"model": "t-" + format + "/m", "tools": lookup})
			has(t, s.result(s.begin("Go")), "stopReason", `"length"`, "calls.#", "2")
			has(t, s.seen("tool/call"), "#", "0")
			contains(t, w.last().Body, "cut off by the output length limit")
			lacks(t, w.last().Body, "cut sh")
		})
	}
}

func TestAFilteredReplyHasItsOwnStopReason(t *testing.T) {
	eachFormat(t, func(t *testing.T, w *world, model string) {
		w.script(fake.Reply{Text: "No", Finish: "content_filter"})
		s := w.open(obj{"model": model})
		has(t, s.result(s.begin("Go")), "stopReason", `"content_filter"`)
	})
}

func TestASteerJoinsTheRunningTurn(t *testing.T) {
	w := newWorld(t)
	release := make(chan struct{})
	w.script(fake.Reply{Text: "First answer", Fault: fake.Hang, After: 1, Release: release})
	s := w.open()
	has(t, s.call("session/steer", about(obj{"content": "Idle"})), "accepted", "false")
	id := s.begin("Go")
	s.await("block/delta")
	has(t, s.call("session/steer", about(obj{"content": "Left"})), "accepted", "true")
	close(release)
	has(t, s.result(id), "text", `"Left"`, "calls.#", "2")
	has(t, s.get(), "messages.#.content.0.text", `["Go","First answer","Left","Left"]`, "turns.#", "1")

	// One that is sent right behind its turn does not outrun it.
	w.script(hang("Wait "))
	s.begin("Again")
	has(t, s.call("session/steer", about(obj{"content": "Right"})), "accepted", "true")
}

func TestJSONIsValidatedAndRepairedOnce(t *testing.T) {
	w := newWorld(t)
	format := obj{"type": "json_schema", "schema": obj{"type": "object", "properties": obj{"n": obj{"type": "integer"}}, "required": []string{"n"}}}
	asked := about(obj{"content": "Count", "responseFormat": format})
	w.script(say(`{"n":"one"}`), say("Here:\n```json\n{\"n\": 12345678901234567890}\n```"), say("no"), say("still no"), say("[1]"), say("{}"))
	s := w.open(obj{"model": "ollama/model"})
	result := s.call("session/send", asked)
	equal(t, result.Get("output").Raw, `{"n":12345678901234567890}`)
	contains(t, w.request(1).LastUserText(), "JSON Schema", `"required"`)
	contains(t, w.request(2).LastUserText(), "invalid", "integer")
	s.fail("invalid_output", "session/send", asked)
	has(t, s.call("session/send", about(obj{"content": "Any", "responseFormat": obj{"type": "json_object"}})), "output", "{}", "calls.#", "2")
	s.fail("unsupported", "session/send", about(obj{"content": "Any", "responseFormat": obj{"type": "grammar", "grammar": `root ::= "a"`}}))
	s.fail("", "session/send", about(obj{"content": "Any", "responseFormat": obj{"type": "json_schema", "schema": obj{"type": 7}}}))
}

func TestNativeJSONIsNotAskedForInWords(t *testing.T) {
	w := newWorld(t)
	w.builtin("openai")
	w.script(say(`{"n":1}`))
	schema := obj{"type": "object", "properties": obj{"n": obj{"type": "integer"}}, "required": []string{"n"}, "additionalProperties": false}
	w.open(obj{"model": "openai/gpt-5.4"}).call("session/send", about(obj{"content": "Count", "responseFormat": obj{"type": "json_schema", "schema": schema}}))
	has(t, gjson.Parse(w.last().Body), "text.format.type", `"json_schema"`)
	equal(t, w.last().LastUserText(), "Count")
}

func TestAnImageThatTheProviderRefusesIsNotSentAgain(t *testing.T) {
	w := newWorld(t)
	w.script(fake.Reply{Error: &fake.Error{Message: "Could not process image"}})
	s := w.open()
	s.failSend("rejected", []obj{textPart("Look"), imagePart(pngData(50)[:40])})
	s.send("Never mind")
	equal(t, len(w.last().Blocks("image")), 0)
	contains(t, w.last().Body, "Look")
	equal(t, s.warnings(), `["withheld"]`)
}

func TestASteerJoinsARetriedCall(t *testing.T) {
	w := newWorld(t)
	release := make(chan struct{})
	w.script(fake.Reply{Fault: fake.Silence, Release: release, Error: &fake.Error{Name: fake.Overloaded}})
	s := w.open()
	id := s.begin("Go")
	w.request(1)
	s.post("session/create", about()) // fails in its turn, and holds nothing up meanwhile
	has(t, s.call("session/steer", about(obj{"content": "Left"})), "accepted", "true")
	close(release)
	has(t, s.result(id), "calls.#.finishReason", `["error","stop"]`, "text", `"Left"`)
}

func TestOnlyUnansweredImagesAreWithheldAndOnlyForTheirOwnFault(t *testing.T) {
	w := newWorld(t)
	refusal := func(words string) fake.Reply { return fake.Reply{Error: &fake.Error{Message: words}} }
	w.script(say("Seen"), refusal("temperature: unsupported value"), refusal("Could not process image"))
	s := w.open()
	s.send([]obj{imagePart(pngData(2))})
	s.failSend("rejected", []obj{imagePart(pngData(3))})
	s.failSend("rejected", "Again")
	equal(t, len(w.last().Blocks("image")), 2)
	s.send("And again")
	equal(t, len(w.last().Blocks("image")), 1)
}

func TestAGarbledLineDoesNotDropWordsSilently(t *testing.T) {
	w := newWorld(t)
	w.fake.Handle("POST /garbled/chat/completions", func(out http.ResponseWriter, _ *http.Request) {
		const event = `%s: {"choices":[{"delta":{"content":%q},"finish_reason":%s}]}` + "\n\n"
		fmt.Fprintf(out, event+event+event, "data", "Do ", "null", "Eata", "not ", "null", "data", "delete", `"stop"`)
	})
	w.providers(fmt.Sprintf("[[provider]]\nid = \"g\"\nscheme = \"openai_chat\"\nbase_url = %q\n", w.fake.URL+"/garbled"))
	contains(t, w.open(obj{"model": "g/m"}).failSend("stream", "Go").Raw, "garbled")
}
