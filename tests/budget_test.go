package tests

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"yoi/tests/fake"
)

func greedy(fake.Request) fake.Reply { return fake.Reply{Text: "All of it", UseAllOutput: true} }

// billed is the provider's own view of what it is owed.
func (w *world) billed() (usd float64) {
	for _, r := range w.fake.Requests() {
		usd += float64(r.Billed.Input*3+r.Billed.Output*15) / 1e6
	}
	return usd
}

func TestASessionsCapLowersTheOutputThenStopsAndCanBeRaised(t *testing.T) {
	eachFormat(t, func(t *testing.T, w *world, model string) {
		w.respond(greedy)
		s := w.open(obj{"model": model, "budget": obj{"maxUsd": 0.15}})
		s.send("One")
		equal(t, s.warnings(), `["budget_near"]`)
		s.send("Two")
		equal(t, w.request(1).MaxTokens == 8000 && w.request(2).MaxTokens < 2000, true)
		has(t, s.result(s.begin("Three")), "stopReason", `"budget"`, "calls", "[]")
		equal(t, s.warnings(), `["budget_near","output_limited","budget_reached"]`)
		equal(t, w.billed() <= 0.15 && w.billed() > 0.14, true)

		s = s.restart()
		has(t, s.result(s.begin("Still")), "stopReason", `"budget"`)
		s.set(obj{"budget": obj{"maxUsd": 1}})
		s.send("Go on")
		contains(t, w.last().Body, "Three")
	})
}

func TestTheCapIsCheckedBeforeEachCallOfALoop(t *testing.T) {
	w := newWorld(t)
	w.respond(func(r fake.Request) fake.Reply {
		reply := use("lookup", fmt.Sprintf(`{"q":"%d"}`, r.N))
		reply.UseAllOutput = true
		return reply
	})
	s := w.open(obj{"tools": lookup, "budget": obj{"maxUsd": 0.5}})
	s.answerTools("found")
	has(t, s.result(s.begin("Go")), "stopReason", `"budget"`, "calls.#", "5")
	equal(t, w.billed() <= 0.5, true)

	w.script(say("For free"))
	s.set(obj{"fallback": []string{"t-gemini/m", "ollama/model"}})
	has(t, s.send("Go"), "calls.#.model", `["ollama/model"]`)
	has(t, s.seen("call/retry"), "#.reason", `["budget"]`)
}

func TestDailyAndMonthlyCapsOutliveSessions(t *testing.T) {
	t.Parallel()
	for key, period := range map[string]string{"daily_usd": "day", "monthly_usd": "month"} {
		t.Run(key, func(t *testing.T) {
			w := newWorld(t)
			w.configure("[budget]\n" + key + " = 0.1\n")
			w.respond(greedy)
			s := w.open()
			s.send("One")
			s.call("session/delete", about())
			s.call("session/create", about(obj{"ephemeral": true}))
			has(t, s.result(s.begin("Two")), "stopReason", `"budget"`)
			contains(t, s.seen("session/warning").Raw, "budget."+key)
			has(t, s.call("usage/get", nil), "budgets.#.[period,limitUsd]", `[["`+period+`",0.1]]`, "budgets.0.spentUsd", fmt.Sprint(w.billed()))

			// Spending of an earlier month counts for neither.
			w.sql(`UPDATE calls SET day = '2001-01-01', time = 978350400000`)
			s.send("Three")
			w.configure("[budget]\n" + key + " = 10.25\n")
			s.send("Four")
			has(t, s.call("usage/get", obj{"since": "2000-01-01T00:00:00Z"}), "rows.#.calls", "[2,1]")
		})
	}
}

func TestUnderACapAnUnknownPriceIsRefused(t *testing.T) {
	w := newWorld(t)
	s := w.open(obj{"model": "t-gemini/unpriced", "budget": obj{"maxUsd": 100}})
	has(t, s.result(s.begin("Go")), "stopReason", `"budget"`)
	contains(t, s.seen("session/warning").Raw, "no known price")
	equal(t, len(w.fake.Requests()), 0)
}

func TestCallsThatBrokeOffAreCounted(t *testing.T) {
	w := newWorld(t)
	long := strings.Repeat("word ", 400)
	w.script(fake.Reply{Deltas: []string{long, "more"}, Fault: fake.Drop, After: 1}, hang(long), say("A summary"))
	s := w.open(obj{"model": "t-openai_chat/m"})
	id := s.begin(long)
	s.await("call/retry")
	for len(s.seen("block/delta").Array()) < 2 {
		s.await("block/delta")
	}
	s.call("session/cancel", about())
	result := s.result(id)
	has(t, result, "calls.#.estimated", "[true,true]")
	equal(t, result.Get("costUsd").Num >= 2*400*(3+15)/1e6, true)
	s.call("session/compact", about())
	has(t, s.call("usage/get", nil), "rows.0.calls", "3", "rows.0.estimatedCalls", "2", "rows.0.costUsd", s.get().Get("costUsd").Raw)
}

func TestACallWaitsForMoneyThatAnotherHolds(t *testing.T) {
	w := newWorld(t)
	w.configure("[budget]\ndaily_usd = 0.1\n")
	release := make(chan struct{})
	w.script(fake.Reply{Text: "Cheap after all", Fault: fake.Hang, After: 1, Release: release})
	first := w.open()
	first.begin("Hold it")
	w.request(1)
	second := w.start()
	has(t, second.get(), "costUsd", "0")
	second.post("session/create", obj{"sessionId": "other"})
	id := second.post("session/send", obj{"sessionId": "other", "content": "Me too"})
	has(t, second.await("session/warning"), "params.code", `"budget_wait"`)
	close(release)
	has(t, second.result(id), "stopReason", `"stop"`)
}

func TestEightProcessesRaceForOneDollar(t *testing.T) {
	w := newWorld(t)
	w.configure("[budget]\ndaily_usd = 1.0\n")
	w.respond(func(r fake.Request) fake.Reply {
		reply := greedy(r)
		if r.LastUserText() == "Die" {
			reply.Fault, reply.After = fake.Hang, 1
		}
		return reply
	})
	servers := make([]*server, 8)
	for i := range servers {
		servers[i] = w.start()
		servers[i].call("session/create", obj{"sessionId": fmt.Sprint(i), "maxTokens": 2000})
	}
	var group sync.WaitGroup
	for i, s := range servers {
		params := obj{"sessionId": fmt.Sprint(i), "content": "Spend"}
		if i < 3 {
			params["content"] = "Die"
			s.post("session/send", params)
			s.await("block/delta")
			group.Go(s.kill)
			continue
		}
		group.Go(func() {
			stop := "stop"
			for stop == "stop" {
				stop = s.reply(s.post("session/send", params)).Get("result.stopReason").Str
			}
			equal(t, stop, "budget")
		})
	}
	group.Wait()
	if w.billed() > 1 || w.billed() < 0.95 {
		t.Errorf("billed $%f", w.billed())
	}
	usage := w.start().call("usage/get", nil)
	has(t, usage, "rows.0.estimatedCalls", "3", "rows.0.calls", fmt.Sprint(len(w.fake.Requests())))
	equal(t, usage.Get("budgets.0.spentUsd").Num >= w.billed(), true)
}

func TestAModelThatTakesNoLimitMustFitTheCapWhole(t *testing.T) {
	w := newWorld(t)
	w.models("[[model]]\nprovider = \"t-gemini\"\nid = \"free-running\"\nno_output_limit = true\nmax_output_tokens = 30000\nprice = { input = 3, output = 15 }\n")
	s := w.open(obj{"model": "t-gemini/free-running", "budget": obj{"maxUsd": 0.4}})
	has(t, s.result(s.begin("Go")), "stopReason", `"budget"`, "calls", "[]")
	s.set(obj{"budget": obj{"maxUsd": 0.5}})
	s.send("Go")
}

func TestHiddenReasoningOfACutCallIsChargedByItsTime(t *testing.T) {
	w := newWorld(t)
	w.builtin("openai")
	w.script(fake.Reply{Text: "a b c d e", PaceMs: 50, Fault: fake.Drop, After: 4})
	call := w.open(obj{"model": "openai/gpt-5.4"}).send("Go").Get("calls.0")
	equal(t, call.Get("usage.outputTokens").Int() >= call.Get("durationMs").Int()*300/1000, true)
}

func TestADailyCapHoldsAcrossTimeZones(t *testing.T) {
	w := newWorld(t)
	w.configure("[budget]\ndaily_usd = 0.1\n")
	w.respond(greedy)
	// These are a day or more apart, so their dates never agree.
	for i, zone := range []string{zone(14), zone(-12)} {
		w.env = append(w.env, "TZ="+zone)
		s := w.start()
		has(t, s.batch(1, nil), "0.stopReason", []string{`"stop"`, `"budget"`}[i])
		location, err := time.LoadLocation(zone)
		must(t, err)
		has(t, s.call("usage/get", nil), "rows.#.day", jsonOf([]string{time.Now().In(location).Format(time.DateOnly)}))
	}
}

func TestUnderACapAnUnpricedFallbackIsSkipped(t *testing.T) {
	w := newWorld(t)
	w.models("[[model]]\nprovider = \"t-gemini\"\nid = \"endless\"\nno_output_limit = true\nprice = { input = 3, output = 15 }\ncontext_window = 9000\n")
	w.script(refuse(fake.Quota))
	s := w.open(obj{"fallback": []string{"t-gemini/unpriced", "t-gemini/endless", "t-gemini/m"}, "budget": obj{"maxUsd": 5}})
	has(t, s.send("Go"), "calls.#.model", `["t-anthropic/m","t-gemini/m"]`)
	equal(t, s.warnings(), `["fallback_skipped","fallback_skipped"]`)
	contains(t, s.seen("session/warning").Raw, "no known price")
}
