package tests

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/coder/websocket"

	"yoi/tests/fake"
)

const socketKey = "key-of-the-socket"

// replyEvents is the n-th reply.
func replyEvents(n int) []any {
	response := obj{"id": fmt.Sprint("resp_", n), "usage": obj{"input_tokens": 10, "output_tokens": 1},
		"output": []obj{{"type": "message", "content": []obj{{"type": "output_text", "text": fmt.Sprint("Answer ", n)}}}}}
	return []any{obj{"type": "response.created", "response": obj{"id": response["id"]}}, obj{"type": "response.completed", "response": response}}
}

// rawSockets puts a provider behind "codex" and "raw" that sends exactly the given events, or closes for a CloseError among them.
// It returns how the calls came.
func (w *world) rawSockets(events func(n int) []any) func() string {
	var mu sync.Mutex
	var calls []string
	count := func(how string) int {
		mu.Lock()
		defer mu.Unlock()
		calls = append(calls, how)
		return len(calls)
	}
	provider := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			for _, event := range replyEvents(count("http")) {
				fmt.Fprintf(out, "data: %s\n\n", jsonOf(event))
			}
			return
		}
		conn, err := websocket.Accept(out, r, nil)
		if err != nil {
			return
		}
		defer conn.CloseNow()
		conn.SetReadLimit(-1)
		for _, _, err := conn.Read(r.Context()); err == nil; _, _, err = conn.Read(r.Context()) {
			for _, event := range events(count("socket")) {
				if closing, ok := event.(websocket.CloseError); ok {
					conn.Close(closing.Code, closing.Reason)
				}
				conn.Write(r.Context(), websocket.MessageText, []byte(jsonOf(event)))
			}
		}
	}))
	w.t.Cleanup(provider.Close)
	w.signIn(time.Hour)
	w.env = append(w.env, "RAW_KEY="+socketKey)
	w.write("home/.config/yoi/providers.toml", fmt.Sprintf(`provider = [
		{ id = "raw", scheme = "openai_responses", base_url = %q, api_key_env = "RAW_KEY", discovery = "none", options = { websocket = true } },
		{ id = "codex", base_url = %q, options = { websocket = true } }]`, provider.URL, provider.URL+fake.CodexPath))
	w.write("home/.config/yoi/models.toml", "")
	return func() string {
		mu.Lock()
		defer mu.Unlock()
		return strings.Join(calls, " ")
	}
}

// limits is the event with a plan's state, here of a plan with credits.
func limits(used int, more ...obj) obj {
	event := obj{"type": "codex.rate_limits", "credits": obj{"has_credits": true, "balance": "5"},
		"rate_limits": obj{"primary": obj{"used_percent": used, "window_minutes": 300, "reset_after_seconds": 3600}}}
	for _, members := range more {
		maps.Copy(event, members)
	}
	return event
}

func TestAFullPlanIsSeenWhereverASocketSaysSo(t *testing.T) {
	t.Parallel()
	full, reply := limits(100), replyEvents(1)
	for name, events := range map[string][]any{
		"after unknown events":   {obj{"type": "keepalive"}, obj{"type": "responsesapi.websocket_timing"}, full, reply[0], reply[1]},
		"after the reply began":  {reply[0], full, reply[1]},
		"before a lost socket":   {full, websocket.CloseError{Code: websocket.StatusGoingAway}},
		"before another's limit": {full, limits(1, obj{"metered_limit_name": "codex_other"}), reply[0], reply[1]},
		"in a named limit":       {limits(100, obj{"metered_limit_name": "codex_other"}), reply[0], limits(1), reply[1]},
		"in one of two names":    {limits(100, obj{"metered_limit_name": "codex_other"}), limits(1, obj{"metered_limit_name": "codex_third"}), reply[0], reply[1]},
		"before no credits":      {full, limits(1, obj{"metered_limit_name": "codex_other", "credits": obj{"has_credits": false}}), reply[0], reply[1]},
		"beside an odd member":   {limits(100, obj{"additional_rate_limits": []int{1}}), reply[0], reply[1]},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			calls := w.rawSockets(func(int) []any { return events })
			s := w.open(codexThenLocal, obj{"tools": lookup})
			has(t, s.send("One"), "calls.0.model", jsonOf(codex), "calls.0.costUsd", "null")
			has(t, s.send("Two"), "calls.#.model", onOllama)
			equal(t, calls(), "socket")
		})
	}
}

func TestANamedLimitOnASocketStopsOnlyTheModelThatItMeters(t *testing.T) {
	const other = "codex/gpt-5.5"
	w := newWorld(t)
	w.rawSockets(func(n int) []any {
		return append([]any{limits(10), limits(100, obj{"metered_limit_name": "codex_other"})}, replyEvents(n)...)
	})
	s := w.open(codexThenLocal, obj{"tools": lookup})
	s.send("One")
	has(t, s.send("Two"), "calls.#.model", onOllama)
	s.call("session/configure", about(obj{"model": other}))
	has(t, s.send("Three"), "calls.#.model", jsonOf([]string{other}))
}

func TestTheEndOfTheLastReplyIsNotTakenForTheNext(t *testing.T) {
	w := newWorld(t)
	w.rawSockets(func(n int) []any {
		if n == 1 {
			return replyEvents(n)
		}
		late := replyEvents(n - 1)[1:]
		return slices.Concat([]any{obj{"type": "odd", "headers": []int{1}, "response": 1}, obj{"type": "response.output_text.delta", "delta": "Late"}}, late, replyEvents(n)[:1], late, replyEvents(n)[1:])
	})
	s := w.open(obj{"model": "raw/m", "tools": lookup})
	s.send("One")
	has(t, s.send("Two"), "text", `"Answer 2"`)
}

func TestAPlanThatHidesItsStateOnASocketIsCalledByHTTP(t *testing.T) {
	anothers := obj{"type": "codex.rate_limits", "additional_rate_limits": obj{"other": limits(1)["rate_limits"]}}
	for name, first := range map[string]any{"no limit": obj{"type": "keepalive"}, "another model's limit": anothers} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			calls := w.rawSockets(func(n int) []any { return append([]any{first}, replyEvents(n)...) })
			s := w.open(obj{"model": codex, "tools": lookup})
			for range 5 {
				s.send("Go")
			}
			equal(t, calls(), "socket http socket http http")
		})
	}
}

func TestAGatewayMayGiveEveryReplyTheSameID(t *testing.T) {
	w := newWorld(t)
	calls := w.rawSockets(func(int) []any { return replyEvents(1) })
	s := w.open(obj{"model": "raw/m", "tools": lookup})
	s.send("One")
	s.send("Two")
	equal(t, calls(), "socket socket")
}

func TestHowASocketsFirstAnswerIsRetried(t *testing.T) {
	t.Parallel()
	failure := func(code string) obj { return obj{"type": "error", "error": obj{"code": code, "message": "No"}} }
	for name, c := range map[string]struct {
		first          any
		retries, calls string
	}{
		"a rate limit":      {failure("rate_limit_exceeded"), `["rate_limit"]`, "socket socket"},
		"an outage":         {failure("server_error"), `["overloaded"]`, "socket socket"},
		"a forgotten reply": {failure("previous_response_not_found"), `[]`, "socket http"},
		"too large":         {websocket.CloseError{Code: websocket.StatusMessageTooBig, Reason: socketKey}, `[]`, "socket http"},
		"closed":            {websocket.CloseError{Code: websocket.StatusPolicyViolation, Reason: socketKey}, `["stream"]`, "socket http"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			calls := w.rawSockets(func(n int) []any {
				if n == 1 {
					return []any{obj{"type": "keepalive"}, c.first}
				}
				return replyEvents(n)
			})
			s := w.start("--log-level", "debug")
			s.call("session/create", about(obj{"model": "raw/m", "tools": lookup}))
			has(t, s.send("One"), "text", `"Answer 2"`)
			has(t, s.seen("call/retry"), "#.reason", c.retries)
			equal(t, calls(), c.calls)
			s.get()
			s.finish()
			lacks(t, fmt.Sprint(s.all())+s.stderr.String(), socketKey)
		})
	}
}
