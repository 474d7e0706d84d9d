package tests

import (
	"os"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"yoi/tests/fake"
)

// filler is text that the server takes for so many tokens.
func filler(tokens int) string { return strings.Repeat("the ", tokens) }

func TestACountFarBelowOursIsTakenForTruncation(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		model         string
		sent, counted int
		warnings      string
	}{
		"most of it unread":             {"ollama/model", 2600, 1200, `["context_truncated"]`},
		"a thriftier tokenizer":         {"ollama/model", 2600, 1400, `[]`},
		"far from the window":           {"ollama/model", 1900, 100, `[]`},
		"a provider that refuses first": {"t-anthropic/narrow", 2600, 1200, `[]`},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.narrow(4096, func(fake.Request) fake.Reply {
				return fake.Reply{Text: "Fine", Usage: &fake.Usage{Input: c.counted, Output: 1}}
			})
			s := w.open(obj{"model": c.model})
			has(t, s.send(filler(c.sent)), "text", `"Fine"`)
			equal(t, s.warnings(), c.warnings)
			has(t, s.get(), "messages.#", "2")
		})
	}
}

func TestTruncationIsReportedOnceAndTheSessionGoesOn(t *testing.T) {
	w := newWorld(t)
	w.narrow(4096, func(fake.Request) fake.Reply {
		return fake.Reply{Text: "Fine", Usage: &fake.Usage{Input: 777, Output: 1}}
	})
	s := w.open(obj{"model": "ollama/model"})
	s.send(filler(2200))
	s.send(filler(1500)) // 777 and this make over half the window again
	equal(t, s.warnings(), `["context_truncated"]`)
	contains(t, s.seen("session/warning").Get("0.message").Str, "777", "4096")
	equal(t, len(w.last().Messages), 3)
}

func TestATurnThatStillFitsGoesOnAfterAFailedCompaction(t *testing.T) {
	t.Parallel()
	for name, failures := range map[string][]fake.Reply{
		"empty":    {say(" ")},
		"rejected": {{Error: &fake.Error{Status: 400, Message: "No such luck"}}},
		"overflow": {refuse(fake.Overflow), refuse(fake.Overflow), refuse(fake.Overflow)},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.narrow(4096, func(fake.Request) fake.Reply { return say("Fine") })
			// This is over 80% of the window, and leaves room for an answer.
			s := w.open(obj{"messages": []obj{{"role": "user", "content": "Zanzibar " + filler(3500)}, {"role": "assistant", "content": "Read"}}})
			w.script(failures...)
			has(t, s.send("Go"), "text", `"Fine"`)
			equal(t, s.warnings(), `["compacting","compaction_failed","window_small"]`)
			equal(t, len(w.fake.Requests()), len(failures)+1)
			contains(t, w.last().Body, "Zanzibar")
			has(t, s.seen("session/compacted"), "#", "0")

			s.send("Again")
			equal(t, s.warnings(), `["compacting","compaction_failed","window_small","compacting"]`)
			has(t, s.seen("session/compacted"), "#", "1")
			lacks(t, w.last().Body, "Zanzibar")
		})
	}
}

func TestAFileThatCannotBeRestoredDoesNotStopARewind(t *testing.T) {
	w := newWorld(t)
	names := []string{"blocked", "changed", "plain"}
	for _, name := range names {
		w.write("project/"+name, "old")
		w.script(use(edit(name, "old", "new")...))
	}
	s := w.open(obj{"cwd": ".", "permissionMode": "workspace"})
	s.send("Go")
	blocked, changed, plain := w.path("project/blocked"), w.path("project/changed"), w.path("project/plain")
	must(t, os.Chmod(blocked, 0o400))
	w.write("project/changed", "the user's own") // a conflict, but no failure

	has(t, s.call("session/rewind", about(obj{"files": true})), "restored", jsonOf([]string{plain}), "conflicts", jsonOf([]string{blocked, changed}))
	equal(t, s.warnings(), `["restore_failed"]`)
	contains(t, s.seen("session/warning").Get("0.message").Str, blocked)
	equal(t, w.read("project/blocked"), "new")
	equal(t, w.read("project/plain"), "old")
	has(t, s.get(), "messages", "[]")
}

func TestToolsAreDroppedForAModelThatCallsNone(t *testing.T) {
	w := newWorld(t)
	w.fake.Configure(func(o *fake.Options) { o.Models = []fake.Model{{ID: "plain", Capabilities: []string{"completion"}}} })
	s := w.open(obj{"model": "ollama/plain", "tools": lookup})
	s.send("One")
	s.send("Two")
	equal(t, s.warnings(), `["tools_dropped"]`)
	equal(t, len(w.last().Tools), 0)
	s.set(obj{"model": "t-anthropic/m"})
	s.send("Three")
	equal(t, w.last().Tools, []string{"lookup"})
}

func TestATemperatureIsLoweredToTheModelsHighest(t *testing.T) {
	w := newWorld(t)
	s := w.open(obj{"model": "t-openai_chat/m", "temperature": 1.5})
	s.send("One")
	has(t, gjson.Parse(w.last().Body), "temperature", "1.5")
	equal(t, s.warnings(), `[]`)
	s.set(obj{"model": "t-anthropic/m"})
	s.send("Two")
	has(t, gjson.Parse(w.last().Body), "temperature", "1")
	equal(t, s.warnings(), `["temperature_adjusted"]`)
}

func TestACutToolCallIsReportedAndMayBeMadeAgain(t *testing.T) {
	w := newWorld(t)
	cut := use("lookup", `{"q":"cut sh`)
	cut.Finish = "length"
	w.script(cut, use("lookup", `{"q":"short"}`))
	s := w.open(obj{"tools": lookup})
	s.answerTools("found")
	s.send("Go")
	equal(t, s.warnings(), `["tool_call_cut"]`)
	has(t, s.seen("tool/call"), "#.input.q", `["short"]`)
}

func TestTheRepairOfAnInvalidAnswerIsReported(t *testing.T) {
	w := newWorld(t)
	w.script(say("no JSON"), say(`{"n":1}`))
	s := w.open()
	has(t, s.call("session/send", about(obj{"content": "Count", "responseFormat": obj{"type": "json_object"}})), "output", `{"n":1}`, "calls.#", "2")
	equal(t, s.warnings(), `["output_repair"]`)
}
