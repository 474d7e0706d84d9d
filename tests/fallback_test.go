package tests

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"yoi/tests/fake"
)

const codex = "codex/gpt-6.2-sol"

func spentUntil(reset time.Time) fake.Reply {
	return fake.Reply{Error: &fake.Error{Name: fake.Quota, ResetsAt: reset.Unix()}}
}

func TestASpentQuotaIsNeitherRetriedNorAskedAgain(t *testing.T) {
	w := newWorld(t)
	w.signIn(time.Hour)
	reset := time.Now().Add(3 * time.Hour)
	w.script(spentUntil(reset))
	s := w.open(obj{"model": codex})
	when := `"` + reset.UTC().Format(time.RFC3339) + `"`
	has(t, s.failSend("quota", "Go"), "data.resetsAt", when, "data.provider", `"codex"`)
	s = s.restart()
	has(t, s.failSend("quota", "Go"), "data.resetsAt", when)
	has(t, s.call("providers/list", nil), `providers.#(id=="codex").status`, `"spent"`)
	equal(t, len(w.fake.Requests()), 1)

	s.set(obj{"fallback": []string{"ollama/model"}})
	has(t, s.send("Go"), "calls.#.model", `["ollama/model"]`)
	has(t, s.seen("call/retry"), "#.[reason,model]", `[["quota","ollama/model"]]`)
	s.call("models/list", obj{"provider": "codex", "refresh": true})
	has(t, s.send("Go"), "calls.#.model", `["`+codex+`"]`)
}

func TestATurnMayWaitForTheReset(t *testing.T) {
	w := newWorld(t)
	w.configure("fallback = [\"t-gemini/m\"]\n[retry]\nwait_for_reset = true\n")
	w.signIn(time.Hour)
	var asked int
	w.respond(func(fake.Request) fake.Reply {
		if asked++; asked == 1 {
			return spentUntil(time.Now().Add(3 * time.Second))
		}
		return say("Back")
	})
	s := w.open(obj{"model": codex})
	has(t, s.send("Go"), "calls.#.model", `["`+codex+`","`+codex+`"]`)

	w.script(spentUntil(time.Now().Add(time.Hour)))
	s.await("call/retry")
	id := s.begin("Go")
	equal(t, s.await("call/retry").Get("params.delayMs").Int() > 3_000_000, true)
	s.call("session/cancel", about())
	has(t, s.result(id), "stopReason", `"cancelled"`)
}

func TestFallbackComesAfterTheRetriesAndSkipsWhatIsUnfit(t *testing.T) {
	w := newWorld(t)
	dead := httptest.NewServer(nil)
	dead.Close()
	w.providers(fmt.Sprintf("[[provider]]\nid = \"dead\"\nscheme = \"gemini\"\nbase_url = %q\n", dead.URL))
	w.models("[[model]]\nprovider = \"t-gemini\"\nid = \"blind\"\ncapability = { vision = false }\n" +
		"[[model]]\nprovider = \"t-gemini\"\nid = \"mute\"\ncapability = { tool_calling = \"none\" }\n")
	w.configure("[retry]\nattempts = 2\ndelay_seconds = 0\n")
	w.script(use("lookup", "{}"), refuse(fake.Overloaded), refuse(fake.Overloaded), use("lookup", `{"q":"more"}`))
	s := w.open(obj{"tools": lookup, "fallback": []string{"t-gemini/blind", "t-gemini/mute", "ollama/not-pulled", "dead/m", "t-openai_chat/m"}})
	s.answerTools("found")
	result := s.send([]obj{textPart("Go"), imagePart(pngData(2))})
	has(t, s.seen("call/retry"), "#.[reason,model]",
		`[["overloaded","t-anthropic/m"],["overloaded","dead/m"],["network","dead/m"],["network","t-openai_chat/m"]]`)
	has(t, result, `calls.#(model=="t-openai_chat/m")#|#`, "2", `calls.#(model=="dead/m")#.costUsd`, "[0,0]")
	equal(t, strings.Count(s.warnings(), "fallback_skipped"), 3)
	has(t, s.seen("tool/call"), "#", "2")
	has(t, s.send("Next"), "calls.#.model", `["t-anthropic/m"]`)
}

func TestAFailedLoginNeverLeadsToAMeteredModel(t *testing.T) {
	w := newWorld(t)
	w.builtin("anthropic")
	w.signIn(-time.Hour)
	w.fake.RevokeRefresh()
	s := w.open(obj{"model": codex})
	contains(t, s.failSend("auth", "Go").Raw, "codex login")
	s.set(obj{"fallback": []string{"anthropic/claude-opus-5"}})
	s.failSend("auth", "Go")
	equal(t, len(w.fake.Requests()), 0)
	s.set(obj{"fallback": []string{"anthropic/claude-opus-5", "ollama/model"}})
	has(t, s.send("Go"), "calls.#.model", `["`+codex+`","ollama/model"]`)
}

func TestARejectedRequestDoesNotFallBack(t *testing.T) {
	w := newWorld(t)
	w.script(fake.Reply{Error: &fake.Error{Message: "No"}})
	w.open(obj{"fallback": []string{"t-gemini/m"}}).failSend("rejected", "Go")
	equal(t, len(w.fake.Requests()), 1)
}

func TestASmallerFallbackCompactsForItself(t *testing.T) {
	w := newWorld(t)
	w.signIn(time.Hour)
	w.fake.Configure(func(o *fake.Options) { o.Models = []fake.Model{{ID: "small", Window: 4096}} })
	w.respond(func(fake.Request) fake.Reply { return say("Noted.") })
	s := w.open(obj{"model": codex, "fallback": []string{"ollama/small"}})
	for range 5 {
		s.send(strings.Repeat("some words ", 600))
	}
	w.script(spentUntil(time.Now().Add(time.Hour)))
	s.send("The question")
	has(t, s.seen("session/compacted"), "#.context.windowTokens", "[4096]")
	for _, r := range w.fake.Requests()[6:] {
		equal(t, r.Model == "small" && r.InputTokens < 4096, true)
	}
	equal(t, w.last().LastUserText(), "The question")

	// Its summary is for it alone.
	has(t, s.send("Meanwhile"), "calls.#", "1")
	s.call("models/list", obj{"provider": "codex", "refresh": true})
	s.send("Back")
	equal(t, []int{len(w.last().Messages), strings.Count(w.last().Body, "some words")}, []int{15, 3000})
}

func TestAFallbacksSummaryDoesNotTakeTheDateAway(t *testing.T) {
	w := newWorld(t)
	w.signIn(time.Hour)
	w.fake.Configure(func(o *fake.Options) { o.Models = []fake.Model{{ID: "small", Window: 4096}} })
	w.respond(func(fake.Request) fake.Reply { return say("Noted.") })
	s := w.open(obj{"model": codex, "cwd": ".", "fallback": []string{"ollama/small"}})
	s.send(strings.Repeat("some words ", 3000))
	w.script(spentUntil(time.Now().Add(time.Hour)))
	s.send("The question")
	has(t, s.seen("session/compacted"), "#.context.windowTokens", "[4096]")
	s.send("What day is it?")
	contains(t, w.last().Body, "Today is")
}

func TestABareIDDoesNotMoveFromTheSubscriptionToAKey(t *testing.T) {
	w := newWorld(t)
	w.builtin("openai")
	contains(t, w.start().fail("auth", "session/create", obj{"model": "gpt-6.2-sol"}).Raw, "codex login", "openai/gpt-6.2-sol")
}

func TestAnyRefusalToRenewALoginIsAFailedLogin(t *testing.T) {
	w := newWorld(t)
	w.signIn(-time.Hour)
	w.fake.Handle("/refuses", func(out http.ResponseWriter, _ *http.Request) { out.WriteHeader(http.StatusForbidden) })
	w.env = append(w.env, "CODEX_REFRESH_TOKEN_URL_OVERRIDE="+w.fake.URL+"/refuses")
	w.open(obj{"model": codex, "fallback": []string{"t-gemini/m"}}).failSend("auth", "Go")
}

func TestAWaitOutlastsAProvidersSlowClock(t *testing.T) {
	w := newWorld(t)
	w.configure("fallback = [\"t-gemini/m\"]\n[retry]\nwait_for_reset = true\ndelay_seconds = 0.001\n")
	w.signIn(time.Hour)
	w.script(spentUntil(time.Now().Add(-time.Second)))
	has(t, w.open(obj{"model": codex}).send("Go"), "calls.#.model", `["`+codex+`","`+codex+`"]`)
}

func TestAQuotaWithoutAResetMayBeOneModelsAndAKeylessFallbackIsSkipped(t *testing.T) {
	w := newWorld(t)
	w.env = append(w.env, "ANTHROPIC_BASE_URL="+w.fake.URL)
	w.script(refuse(fake.Quota))
	s := w.open(obj{"model": "t-gemini/pro", "fallback": []string{"anthropic/claude-opus-5", "t-gemini/m"}})
	has(t, s.send("Go"), "calls.#.model", `["t-gemini/pro","t-gemini/m"]`)
	has(t, s.send("Go"), "calls.#.model", `["t-gemini/m"]`)
}
