package tests

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"yoi/tests/fake"
)

const responses = "t-openai_responses/m"

// transports describes each call so far: "http", "whole" on a new socket, "again" for a whole one on the last, or "new" for only what is new.
func (w *world) transports() string {
	var all []string
	last := 0
	for _, r := range w.fake.Requests() {
		switch {
		case r.Socket == 0:
			all = append(all, "http")
		case r.Previous != "":
			all = append(all, "new")
		case r.Socket == last:
			all = append(all, "again")
		default:
			all = append(all, "whole")
		}
		last = r.Socket
	}
	return strings.Join(all, " ")
}

func (w *world) openOnSocket(settings ...obj) *server {
	s := w.useSockets().open(append([]obj{{"model": responses, "tools": lookup}}, settings...)...)
	s.answerTools("found")
	return s
}

func TestOnlyWhatIsNewIsSent(t *testing.T) {
	t.Parallel()
	for _, model := range []string{responses, codex} {
		t.Run(model, func(t *testing.T) {
			w := newWorld(t)
			w.signIn(time.Hour)
			s := w.openOnSocket(obj{"model": model, "cwd": ".", "permissionMode": "full"})
			spaced := use("lookup", `{ "q": "a b" }`, "lookup", `{}`)
			spaced.Thinking, spaced.Text = "Let me think", "I will look. <é>\u2028"
			w.script(spaced, fake.Reply{Text: "Not done yet", Continues: true}, say("Done"), say("Again"))
			has(t, s.send(strings.Repeat("A long question. ", 5000)), "stopReason", `"stop"`)
			has(t, s.send("More"), "text", `"Again"`)
			equal(t, w.transports(), "whole new new new")
			for n, items := range map[int]string{2: `["function_call_output","function_call_output"]`, 3: `[]`, 4: `["message"]`} {
				has(t, gjson.Parse(w.request(n).Frame), "input.#.type", items, "store", "false", "tools.#(name==lookup).name", `"lookup"`)
			}
			contains(t, w.last().Body, "A long question.", "Let me think", "found", "Not done yet", "Done")
		})
	}
}

func TestAPatchContinuesTheThread(t *testing.T) {
	w := newWorld(t)
	w.signIn(time.Hour)
	s := w.openOnSocket(obj{"model": codex, "cwd": ".", "permissionMode": "full"})
	w.script(use("apply_patch", jsonOf(obj{"input": "*** Begin Patch\n*** Add File: a\n+<b>\n*** End Patch\n"})), say("Done"))
	s.send("Go")
	equal(t, w.transports(), "whole new")
	has(t, gjson.Parse(w.last().Frame), "input.#.type", `["custom_tool_call_output"]`)
}

func TestCallsInANamespaceContinueTheThread(t *testing.T) {
	w := newSignInWorld(t)
	w.providers(strings.Replace(w.fake.SignInProviders(), "id = \"chatgpt\"\n", "id = \"chatgpt\"\noptions = { websocket = true }\n", 1))
	w.start().signInTo("chatgpt")
	s := w.open(obj{"model": "chatgpt/gpt-5.5", "tools": lookup})
	s.answerTools("found")
	w.script(thinkAndUse(), say("Done"))
	s.send("Go")
	equal(t, w.transports(), "whole new")
}

func TestWhatTheHistoryChangedIsSentWhole(t *testing.T) {
	t.Parallel()
	for name, reply := range map[string]fake.Reply{
		"repaired arguments": use("lookup", `"{\"q\":\"a\"}"`),
		"broken arguments":   use("lookup", `{"q": unquoted}`),
		"no arguments":       use("lookup", ""),
		"a repaired name":    use("Lookup", `{}`),
		"thinking in tags":   {Text: "<think>Hm</think>Yes", ToolCalls: use("lookup", `{}`).ToolCalls},
		"blank text":         {Text: " ", ToolCalls: use("lookup", `{}`).ToolCalls},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			s := w.openOnSocket()
			w.script(reply, say("Done"))
			s.send("Go")
			s.send("More")
			equal(t, w.transports(), "whole again new")
		})
	}
}

func TestALoweredOutputLimitKeepsTheThread(t *testing.T) {
	w := newWorld(t)
	s := w.openOnSocket(obj{"budget": obj{"maxUsd": 0.05}})
	s.send("One")
	s.send("Two")
	equal(t, w.transports(), "whole new")
	equal(t, w.request(2).MaxTokens < w.request(1).MaxTokens, true)
}

func TestASocketThatDoesNotOpenIsTriedEverLessOften(t *testing.T) {
	w := newWorld(t)
	w.fake.Configure(func(o *fake.Options) { o.NoSockets = true })
	s := w.openOnSocket()
	for i := range 25 {
		has(t, s.send(fmt.Sprint(i)), "text", fmt.Sprintf(`"%d"`, i), "calls.#", "1")
	}
	equal(t, len(slices.DeleteFunc(w.fake.Others(), func(r fake.Request) bool { return r.Header.Get("Upgrade") == "" })), 3)
	equal(t, s.seen("call/retry").Raw, "[]")
}

func TestAForgottenReplyCostsNoAttempt(t *testing.T) {
	w := newWorld(t)
	w.configure("[retry]\nattempts = 1\n")
	s := w.openOnSocket()
	s.send("One")
	w.fake.Configure(func(o *fake.Options) { o.Forgetful = true })
	has(t, s.send("Two"), "text", `"Two"`, "calls.#", "1", "calls.0.estimated", "")
	w.fake.Configure(func(o *fake.Options) { o.Forgetful = false })
	for range 3 {
		s.send("More")
	}
	equal(t, w.transports(), "whole http http whole new")
}

func TestASocketClosedBetweenCallsIsOpenedAgain(t *testing.T) {
	w := newWorld(t)
	s := w.openOnSocket()
	s.send("One")
	w.fake.CloseSockets()
	has(t, s.send("Two"), "text", `"Two"`, "calls.#", "1")
	equal(t, w.last().Previous, "")
	equal(t, len(w.last().Messages), 3)
}

func TestAReplyLostOnASocketIsPaidForAndRepeatedByHTTP(t *testing.T) {
	t.Parallel()
	limit := &fake.Error{Code: "websocket_connection_limit_reached", Message: "invalid_request_error"}
	for name, reply := range map[string]fake.Reply{
		"dropped":   {Fault: fake.Drop, After: 1},
		"closed":    {Fault: fake.Cut, After: 1},
		"too old":   {Fault: fake.StreamError, After: 1, Error: limit},
		"stalled":   {PaceMs: 60_000},
		"no answer": {Fault: fake.Silence},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			s := w.openOnSocket()
			if reply.Text = "Half of it"; name == "stalled" || name == "no answer" {
				w.configure("[timeouts]\nfirst_byte_seconds = 3\nstall_seconds = 3\n")
			}
			w.script(say("First"), reply, say("All of it"))
			s.send("One")
			has(t, s.send("Two"), "text", `"All of it"`, "calls.#.estimated", "[true]", "calls.#", "2")
			s.send("Three")
			equal(t, w.transports(), "whole new http whole")
			lacks(t, w.last().Body, "Half")
		})
	}
}

func TestACancelClosesTheSocket(t *testing.T) {
	w := newWorld(t)
	s := w.openOnSocket()
	w.script(hang("Half"))
	id := s.begin("One")
	s.await("block/delta")
	s.call("session/cancel", about())
	has(t, s.result(id), "stopReason", `"cancelled"`)
	_, err := w.fake.WaitLeft(w.ctx(), 1)
	must(t, err)
	s.send("Two")
	equal(t, w.transports(), "whole whole")
}

func TestARefusalOnASocketKeepsItsMeaning(t *testing.T) {
	w := newWorld(t)
	w.signIn(time.Hour)
	s := w.openOnSocket(obj{"model": codex})
	w.script(fake.Reply{Error: &fake.Error{Name: fake.RateLimit, RetryAfter: 0.02}}, say("Now"))
	has(t, s.send("One"), "text", `"Now"`)
	has(t, s.seen("call/retry"), "#.delayMs", "[20]")
	reset := time.Now().Add(time.Hour).Truncate(time.Second)
	w.script(spentUntil(reset))
	contains(t, s.failSend("quota", "Two").Raw, reset.UTC().Format(time.RFC3339))
	equal(t, w.transports(), "whole whole new")
}

func TestARequestThatOnlyTheSocketRefusesGoesByHTTP(t *testing.T) {
	w := newWorld(t)
	s := w.openOnSocket()
	w.script(fake.Reply{Error: &fake.Error{Message: "Unknown parameter"}})
	has(t, s.send("One"), "text", `"One"`, "calls.#", "1")
	equal(t, w.transports(), "whole http")
}

func TestTheQuotaOnASocketStopsTheDrawingOfCredits(t *testing.T) {
	w := newWorld(t)
	p := w.subscribe(96, false)
	s := w.openOnSocket(codexThenLocal)
	has(t, s.send("One"), "calls.#.model", onCodex)
	has(t, s.send("Two"), "calls.#.model", onCodex, "costUsd", "null")
	has(t, s.seen("call/end"), "#.quota.windows.0.usedPercent", "[96,100]", "1.quota.credits.balance", "412.5")
	has(t, s.send("Three"), "calls.#.model", onOllama)
	equal(t, p.counts()[0], 1)
	equal(t, w.transports(), "whole new http")
}

func TestSessionsAndLoginsShareNoSocket(t *testing.T) {
	w := newWorld(t)
	w.signIn(time.Hour)
	s := w.openOnSocket(obj{"model": codex})
	s.send("One")
	other := s.call("session/create", obj{"model": codex, "tools": lookup}).Get("sessionId").Str
	s.call("session/send", obj{"sessionId": other, "content": "Elsewhere"})
	s.send("Two")
	w.signIn(2 * time.Hour)
	s.send("Three")
	equal(t, w.transports(), "whole whole new whole")
	equal(t, w.last().Header.Get("Authorization") != w.request(1).Header.Get("Authorization"), true)
}

func TestALoneQuestionGoesByHTTP(t *testing.T) {
	w := newWorld(t)
	s := w.useSockets().open(obj{"model": responses})
	for range 3 {
		s.send("Hello")
	}
	equal(t, w.transports(), "http whole new")
}

func TestWholeRequestsAreCompressed(t *testing.T) {
	w := newWorld(t)
	w.signIn(time.Hour)
	w.codexSettings("options = { zstd = true }")
	s := w.open(obj{"model": codex})
	s.send("Short")
	equal(t, w.last().Header.Get("Content-Encoding"), "")
	long := strings.Repeat("Long. ", 10_000)
	w.script(say("Yes"))
	s.send(long)
	equal(t, w.last().LastUserText(), long)
	equal(t, gjson.Parse(w.last().Header.Get("Content-Length")).Int() < 1000, true)
}

// shown is what a request shows its model, apart from the ids of items and white space between arguments.
func shown(body gjson.Result) (items []string) {
	for _, item := range body.Get("input").Array() {
		items = append(items, item.Get(`[type,role,phase,content.#.text,summary.#.text,encrypted_content,call_id,name,arguments.@fromstr.@ugly,input,output]`).Raw)
	}
	return append(items, body.Get("[model,instructions,reasoning,tools.#.name]").Raw)
}

func TestThePreviewIsWhatTheModelSeesWhateverHappensToTheSocket(t *testing.T) {
	w := newWorld(t)
	s := w.openOnSocket()
	random := rand.New(rand.NewPCG(19, 1))
	for round := range rounds(120, 3000) {
		switch random.IntN(14) {
		case 0:
			s.reply(s.post("session/rewind", about()))
		case 1:
			s.set(obj{"system": fmt.Sprint("Prompt ", round)})
		case 2:
			w.fake.CloseSockets()
		case 3:
			s.reply(s.post("session/compact", about()))
		}
		text := fmt.Sprint("Answer ", round)
		w.script(pick(random,
			[]fake.Reply{say(text)}, []fake.Reply{say(text)}, []fake.Reply{{Thinking: "Well then", Text: text}},
			[]fake.Reply{thinkAndUse(), use("lookup", `{"q": "a"}`, "lookup", `{}`), say(text)},
			[]fake.Reply{use("LOOKUP", `{}`), say(text)},
			[]fake.Reply{{Text: "<think>Hm</think>" + text}},
			[]fake.Reply{{Text: text, Finish: "length"}},
			[]fake.Reply{{Text: "Lost words", Fault: pick(random, fake.Cut, fake.Drop, fake.StreamError), After: 1}, say(text)},
		)...)
		message, first := obj{"content": fmt.Sprint("Question ", round)}, len(w.fake.Requests())+1
		preview := s.call("session/preview", about(message))
		has(t, s.result(s.begin(message["content"])), "text", jsonOf(text))
		equal(t, shown(gjson.Parse(w.request(first).Body)), shown(gjson.Parse(preview.Get("body").Str)))
	}
	for _, kind := range []string{"http", "whole", "again", "new"} {
		equal(t, strings.Count(w.transports(), kind) >= 10, true)
	}
}
