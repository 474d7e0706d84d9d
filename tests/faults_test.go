package tests

import (
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/tidwall/gjson"

	"yoi/tests/fake"
)

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func TestKillsAtRandomMomentsLoseNothing(t *testing.T) {
	w := newWorld(t).useSockets()
	random := rand.New(rand.NewPCG(1, 2))
	w.respond(func(r fake.Request) fake.Reply {
		if r.Messages[len(r.Messages)-1].Role == "tool" && (r.N%2 == 0 || isChild(r)) {
			return say(fmt.Sprint("Answer ", r.N, " ends here"))
		}
		calls := slices.Concat([]string{"lookup", `{}`}, shell(fmt.Sprintf("echo %d >> ran", r.N)))
		if r.N%3 == 0 {
			calls = append(calls, background(fmt.Sprintf("exec 9>held; echo job%d >> ran; sleep 600", r.N))...)
		}
		if !isChild(r) {
			calls = slices.Concat(task(fmt.Sprint("First of ", r.N), ""), task(fmt.Sprint("Second of ", r.N), ""), calls)
		}
		reply := use(calls...)
		reply.Thinking, reply.Text = "Think it over", fmt.Sprint("Step ", r.N, " goes on")
		return reply
	})
	w.sh("mkfifo held")
	held, err := os.OpenFile(w.path("project/held"), os.O_RDONLY|syscall.O_NONBLOCK, 0)
	must(t, err)
	defer held.Close()
	called, interrupted := map[string]bool{}, 0
	for round := range rounds(25, 1000) {
		session := obj{"sessionId": fmt.Sprint(round / 10)}
		s := w.start()
		s.answerTools("found")
		s.call("initialize", obj{"capabilities": obj{"subagents": true}})
		if round%10 == 0 {
			s.call("session/create", about(session, obj{"cwd": ".", "permissionMode": "full", "tools": lookup}))
		}
		s.post("session/configure", about(session, obj{"model": "t-" + pick(random, formats...) + "/m"}))
		id, count := s.post("session/send", about(session, obj{"content": fmt.Sprint("Round ", round)})), random.IntN(160)
		s.expect("enough messages", func() bool { return len(s.messages) >= count || s.replies[fmt.Sprint(id)].Exists() })
		s.kill()

		reader := w.start()
		stored := reader.call("session/get", about(session, obj{"limit": 100000}))
		checkKept(t, s.all(), stored)
		for _, id := range s.seen("turn/start").Get("#(parent)#.sessionId").Array() {
			child := reader.call("session/get", obj{"sessionId": id.Str})
			checkKept(t, s.all(), child)
			has(t, child, "turns.#", "1", "running", "")
			if child.Get("turns.0.stopReason").Str == "interrupted" {
				interrupted++
			}
		}
		reader.finish()
		_, err = io.ReadAll(held) // which returns once no job has it open
		must(t, err)
		for _, call := range s.seen("tool/call").Get("#.toolCallId").Array() {
			equal(t, called[call.Str], false)
			called[call.Str] = true
		}
		if round%10 == 9 {
			s = w.start()
			s.answerTools("found")
			has(t, s.call("session/send", about(session, obj{"content": "Finish"})), "stopReason", `"stop"`)
			s.finish()
		}
	}
	for n := range strings.FieldsSeq(w.read("project/ran")) {
		equal(t, called[n], false)
		called[n] = true
	}
	for _, r := range w.fake.Requests() {
		if isChild(r) && len(r.Messages) == 1 { // each is begun once
			equal(t, called[opening(r)], false)
			called[opening(r)] = true
		}
	}
	equal(t, interrupted > 0, true)
	contains(t, w.read("project/ran"), "job")
	equal(t, w.sql("PRAGMA integrity_check"), "ok")
}

// checkKept looks in a stored session for all that a client was told was done.
func checkKept(t *testing.T, told []gjson.Result, stored gjson.Result) {
	t.Helper()
	text := ""
	for _, m := range told {
		p := m.Get("params")
		if p.Get("sessionId").Str != stored.Get("sessionId").Str {
			continue
		}
		switch m.Get("method").Str {
		case "turn/start":
			contains(t, stored.Get("messages").Raw, p.Get("content.0").Raw)
			contains(t, stored.Get("turns").Raw, p.Get("turnId").Raw)
		case "block/delta":
			if p.Get("type").Str == "text" {
				text += p.Get("delta").Str
			}
		case "call/end":
			contains(t, stored.Get("messages").Raw, text)
			text = ""
		case "tool/end":
			contains(t, stored.Get("messages").Raw, `"toolCallId":`+p.Get("toolCallId").Raw+`,"content":`+p.Get("content").Raw)
		}
	}
}

func TestRandomRequestsAreAllAnswered(t *testing.T) {
	t.Parallel()
	for seed := range rounds(3, 100) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			w := newWorld(t)
			w.respond(func(r fake.Request) fake.Reply {
				return []fake.Reply{thinkAndUse(), say("Some words"), {Text: "Cut short", Fault: fake.Cut, After: 1}, use(write("a", "x")...), say("More")}[r.N%5]
			})
			s := w.start()
			for method, answer := range map[string]obj{"tool/call": {"content": "found"}, "tool/approve": {"decision": "allow"}} {
				s.on(method, func(gjson.Result) any { return answer })
			}
			s.call("initialize", obj{"capabilities": obj{"approvals": true}})
			random := rand.New(rand.NewPCG(uint64(seed), 5))
			var ids []int
			for range 250 {
				ids = append(ids, s.post(randomRequest(random, len(ids))))
				switch random.IntN(8) {
				case 0:
					s.reply(pick(random, ids...))
				case 1: // an answer to a request that was answered already, or never made
					s.writeJSON(obj{"jsonrpc": "2.0", "id": random.IntN(20), "result": obj{"decision": "deny"}})
				}
			}
			for _, id := range ids {
				lacks(t, s.reply(id).Get("error").Raw, "-32603", `"storage"`, `"rejected"`)
			}
			s.finish()
			s = w.start()
			for _, stored := range s.call("session/list", nil).Get("sessions.#.sessionId").Array() {
				w.script(say("Fine"))
				s.call("session/send", obj{"sessionId": stored.Str, "content": "Still there?"})
			}
		})
	}
}

func randomRequest(r *rand.Rand, sent int) (string, obj) {
	name := func() string { return pick(r, "a", "b", "c") }
	session := obj{"sessionId": name()}
	send := about(session, obj{"content": "Hello"})
	requests := []struct {
		method string
		params obj
	}{
		{"session/create", about(session, obj{"tools": lookup, "cwd": ".", "ephemeral": r.IntN(4) == 0})},
		{"session/create", session},
		{"session/send", send}, {"session/send", send}, {"session/send", send}, {"session/send", send}, {"session/steer", send}, {"session/preview", send},
		{"session/configure", about(session, obj{"model": "t-" + pick(r, formats...) + "/m", "system": name()})},
		{"session/configure", about(session, obj{"title": name(), "now": true})},
		{"session/fork", about(session, obj{"newSessionId": name()})},
		{"session/rewind", about(session, obj{"files": true})},
		{"session/get", about(session, obj{"wait": r.IntN(2) == 0})},
		{"session/cancel", session}, {"session/compact", session}, {"session/close", session}, {"session/delete", session},
		{"session/list", obj{"query": "hello"}}, {"usage/get", nil}, {"$/cancelRequest", obj{"id": sent - r.IntN(5)}},
	}
	request := pick(r, requests...)
	return request.method, request.params
}
