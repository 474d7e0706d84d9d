package tests

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"yoi/tests/fake"
)

// A plan is a ChatGPT subscription that keeps its own count, and draws credits once its window is full.
type plan struct {
	mu            sync.Mutex
	used, perCall float64
	reset         time.Time
	credits       bool
	// drawn counts the calls that were paid with credits, and reads the requests to the usage endpoint.
	drawn, reads int
}

func (p *plan) change(f func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if time.Now().After(p.reset) {
		p.used, p.reset = 0, time.Now().Add(time.Hour).Truncate(time.Second)
	}
	f()
}

func (p *plan) counts() (counts [2]int) {
	p.change(func() { counts = [2]int{p.drawn, p.reads} })
	return counts
}

// call charges one call. Like the backend's, its headers give the state before it.
func (p *plan) call(reply fake.Reply) fake.Reply {
	p.change(func() {
		reply.Header = map[string]string{
			"x-codex-primary-used-percent": fmt.Sprint(p.used), "x-codex-primary-window-minutes": "300", "x-codex-primary-reset-at": fmt.Sprint(p.reset.Unix()),
			"x-codex-secondary-used-percent": "0", "x-codex-secondary-window-minutes": "0",
			"x-codex-credits-has-credits": fmt.Sprint(p.credits), "x-codex-credits-unlimited": "False", "x-codex-credits-balance": "412.5",
		}
		switch {
		case p.used < 100:
			p.used = min(p.used+p.perCall, 100)
		case p.credits:
			p.drawn++
		default:
			reply.Error = &fake.Error{Name: fake.Quota, ResetsAt: p.reset.Unix()}
		}
	})
	return reply
}

func (p *plan) ServeHTTP(out http.ResponseWriter, r *http.Request) {
	if r.Header.Get("Chatgpt-Account-Id") != fake.Account {
		out.WriteHeader(http.StatusUnauthorized)
		return
	}
	p.change(func() {
		p.reads++
		window := obj{"used_percent": p.used, "limit_window_seconds": 18000, "reset_at": p.reset.Unix()}
		fmt.Fprint(out, jsonOf(obj{
			"plan_type": "plus", "rate_limit": obj{"primary_window": window, "secondary_window": nil},
			"credits": obj{"has_credits": p.credits, "unlimited": false, "balance": "412.5"},
		}))
	})
}

func isCodex(r fake.Request) bool { return strings.HasPrefix(r.Path, fake.CodexPath) }

// subscribe signs in to a plan with credits, of which each call uses 4%.
func (w *world) subscribe(used float64, usageEndpoint bool) *plan {
	p := &plan{used: used, perCall: 4, credits: true, reset: time.Now().Add(time.Hour).Truncate(time.Second)}
	w.signIn(time.Hour)
	if usageEndpoint {
		w.fake.Handle("GET "+fake.UsagePath, p.ServeHTTP)
	}
	w.respond(func(r fake.Request) fake.Reply {
		if isCodex(r) {
			return p.call(say("On the plan"))
		}
		return say("Elsewhere")
	})
	return p
}

func (w *world) codexSettings(text string) {
	const file = "home/.config/yoi/providers.toml"
	w.write(file, w.read(file)+text+"\n") // the Codex entry is the last
}

var codexThenLocal = obj{"model": codex, "fallback": []string{"ollama/model"}}

const onCodex, onOllama = `["` + codex + `"]`, `["ollama/model"]`

func TestAReplyPaidWithCreditsExhaustsThePlanForAllProcesses(t *testing.T) {
	w := newWorld(t)
	p := w.subscribe(100, false)
	s := w.open(codexThenLocal)
	has(t, s.send("One"), "calls.#.model", onCodex, "costUsd", "null")
	equal(t, s.warnings(), `["paid_credits"]`)
	has(t, s.seen("call/end"), "0.quota.windows.#.label", `["5 h"]`, "0.quota.credits.balance", "412.5")
	has(t, s.send("Two"), "calls.#.model", onOllama)

	other := w.start()
	other.call("session/create", obj{"sessionId": "other", "model": codex})
	failure := other.fail("quota", "session/send", obj{"sessionId": "other", "content": "Three"})
	has(t, failure, "data.resetsAt", jsonOf(p.reset.UTC()))
	contains(t, failure.Raw, "allow_credits")
	equal(t, other.warnings(), `["paid_credits"]`)
	has(t, other.call("providers/list", nil), `providers.#(id=="codex").status`, `"spent"`)
	equal(t, p.counts()[0], 1)
}

func TestNotOneCallDrawsCreditsIfTheUsageCanBeRead(t *testing.T) {
	t.Parallel()
	for _, used := range []float64{0, 97, 100} {
		t.Run(fmt.Sprint(used), func(t *testing.T) {
			w := newWorld(t)
			p := w.subscribe(used, true)
			s := w.open(codexThenLocal)
			for i := range 28 {
				want := onCodex
				if used+float64(4*i) >= 100 {
					want = onOllama
				}
				has(t, s.send("Go"), "calls.#.model", want, "costUsd", "0")
				if used == 0 && i == 15 {
					equal(t, p.counts()[1], 1) // far from the limit, the replies' headers are enough
				}
			}
			equal(t, p.counts()[0], 0)
			equal(t, s.warnings(), `["paid_credits"]`)

			// The user has bought a larger plan.
			p.change(func() { p.used = 10 })
			s.call("models/list", obj{"provider": "codex", "refresh": true})
			has(t, s.send("Go"), "calls.#.model", onCodex)
		})
	}
}

func TestABatchStopsAtThePlansLimit(t *testing.T) {
	w := newWorld(t)
	p := w.subscribe(40, true)
	has(t, w.start().batch(60, codexThenLocal), `#(stopReason=="stop")#|#`, "60", `#(text=="On the plan")#|#`, "15")
	equal(t, p.counts()[0], 0)
}

func TestThePlanIsUsedAgainAfterItsReset(t *testing.T) {
	w := newWorld(t)
	w.configure("[retry]\nwait_for_reset = true\n")
	p := w.subscribe(100, true)
	p.change(func() { p.reset = time.Now().Add(3 * time.Second).Truncate(time.Second) })
	has(t, w.open(codexThenLocal).send("Go"), "calls.#.model", onCodex, "costUsd", "0")
	equal(t, p.counts()[0], 0)
}

func TestAllowedCreditsAreDrawnWithOneWarning(t *testing.T) {
	w := newWorld(t)
	w.codexSettings("allow_credits = true")
	p := w.subscribe(100, true)
	s := w.open(codexThenLocal)
	for range 3 {
		has(t, s.send("Go"), "calls.#.model", onCodex, "costUsd", "null")
	}
	equal(t, s.warnings(), `["paid_credits"]`)
	contains(t, s.seen("session/warning").Raw, "412.5")
	stdout, _, _ := w.run("", "usage")
	contains(t, stdout, "codex, credits", "412.5")
	lacks(t, stdout, "0 min")

	w.providers("")
	has(t, s.send("Go"), "calls.#.model", onOllama)
	equal(t, p.counts()[0], 3)
}

func TestWithoutCreditsAFullWindowIsLeftToTheProvider(t *testing.T) {
	w := newWorld(t)
	p := w.subscribe(100, true)
	p.credits = false
	s := w.open(codexThenLocal)
	has(t, s.send("Go"), "calls.#.model", `["`+codex+`","ollama/model"]`, "costUsd", "0")
	equal(t, s.warnings(), `[]`)
}

func TestNearTheLimitAnUnreadableUsageIsSaid(t *testing.T) {
	w := newWorld(t)
	w.subscribe(90, false)
	s := w.open(codexThenLocal)
	for range 3 {
		has(t, s.send("Go"), "calls.#.model", onCodex)
	}
	equal(t, s.warnings(), `["credits_unknown"]`)
}

func TestALimitOfOneFamilySkipsOnlyItsModels(t *testing.T) {
	t.Parallel()
	const astra = "codex/gpt-6.3-astra"
	full := func(family string, more map[string]string) map[string]string {
		more["x-codex-primary-used-percent"], more["x-codex-primary-window-minutes"] = "12", "300"
		more["x-codex-"+family+"-primary-used-percent"], more["x-codex-"+family+"-primary-window-minutes"] = "100", "300"
		more["x-codex-"+family+"-primary-reset-at"] = "4102444800"
		return more
	}
	const credits, active = "x-codex-credits-has-credits", "x-codex-active-limit"
	for name, reply := range map[string]fake.Reply{
		"by its id":        {Text: "Paid", Header: full("astra", map[string]string{credits: "true"})},
		"by its name":      {Text: "Paid", Header: full("fox", map[string]string{credits: "true", "x-codex-fox-limit-name": "GPT-6.3 Astra"})},
		"as active":        {Text: "Paid", Header: full("fox", map[string]string{credits: "true", active: "codex_fox"})},
		"after a refusal":  {Error: &fake.Error{Name: fake.Quota}, Header: full("fox", map[string]string{active: "codex_fox"})},
		"without an alias": {Error: &fake.Error{Name: fake.Quota}, Header: full("astra", map[string]string{active: "astra"})},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.subscribe(12, false)
			w.script(reply)
			s := w.open(obj{"model": astra, "fallback": []string{codex}})
			s.send("One")
			has(t, s.send("Two"), "calls.#.model", onCodex)
			has(t, s.send("Three"), "calls.#.model", onCodex)
			has(t, s.call("providers/list", nil), `providers.#(id=="codex").status`, `"ready"`)
		})
	}
}

func (w *world) pull(models ...fake.Model) {
	w.fake.Configure(func(o *fake.Options) { o.Models = models })
}

func TestACloudOrRemoteModelIsNeverTheDefault(t *testing.T) {
	w := newWorld(t)
	w.configure(`model = ""`)
	remote := []fake.Model{{ID: "glm:cloud"}, {ID: "gpt-oss:120b-cloud"}, {ID: "alias", RemoteHost: "https://ollama.com:443"}, {ID: "lab", RemoteHost: "http://lab.example:11434"}}
	w.pull(remote...)
	s := w.start()
	contains(t, s.fail("model_not_found", "session/create", nil).Raw, "ollama/glm:cloud", "name")
	has(t, s.call("session/create", obj{"model": "ollama/alias"}), "billing", `"subscription"`)
	w.pull(append(remote, fake.Model{ID: "small", Capabilities: []string{"completion"}})...)
	has(t, s.call("session/create", nil), "model", `"ollama/small:latest"`)
}

// ollamaCloud gives Ollama a key, and a cloud of its own that answers with a balance.
func (w *world) ollamaCloud(balance func() string) *fake.Server {
	cloud := fake.New(fake.Options{})
	w.t.Cleanup(cloud.Close)
	cloud.Handle("GET /api/balance", func(out http.ResponseWriter, r *http.Request) {
		equal(w.t, r.Header.Get("Authorization"), "Bearer cloud-key")
		fmt.Fprint(out, balance())
	})
	w.providers(fmt.Sprintf("[[provider]]\nid = \"ollama\"\nusage_url = \"%s/api/balance\"\n", cloud.URL))
	w.env = append(w.env, "OLLAMA_API_KEY=cloud-key")
	return cloud
}

func TestOllamasCloudStopsWhereBoughtCreditsStart(t *testing.T) {
	t.Parallel()
	const period, bought = `"period":{"from":"2099-12-01T00:00:00Z","until":"2100-01-01T00:00:00Z"}`, `"purchased":{"balance_usd":25}`
	for name, c := range map[string]struct {
		balance string
		stops   bool
	}{
		"allowance left":     {`{"included":{"balance_usd":72.5,"allowance_usd":100,` + period + `},` + bought + `}`, false},
		"allowance used":     {`{"included":{"balance_usd":0.002,"allowance_usd":100,` + period + `},` + bought + `}`, true},
		"nothing bought":     {`{"included":{"balance_usd":0,"allowance_usd":100,` + period + `},"purchased":{"balance_usd":0}}`, false},
		"paid by the token":  {`{` + bought + `}`, true},
		"an older plan":      {`{"included":{"session":{"remaining_percent":75},"weekly":{"remaining_percent":40}},` + bought + `}`, false},
		"an older plan used": {`{"included":{"session":{"remaining_percent":75},"weekly":{"remaining_percent":0,"resets_at":"2100-01-01T00:00:00Z"}},` + bought + `}`, true},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			cloud := w.ollamaCloud(func() string { return c.balance })
			w.pull(fake.Model{ID: "model"}, fake.Model{ID: "alias", RemoteHost: cloud.URL})
			s := w.open(obj{"model": "ollama/glm:cloud", "fallback": []string{"ollama/alias", "ollama/model"}})
			if result := s.send("Go"); c.stops {
				has(t, result, "calls.#.model", onOllama)
				equal(t, s.warnings(), `["paid_credits","fallback_skipped"]`)
			} else {
				has(t, result, "calls.#.model", `["ollama/glm:cloud"]`)
				equal(t, s.warnings(), `[]`)
			}
		})
	}
}

func TestWithoutAKeyOllamasBalanceIsSaidToBeHidden(t *testing.T) {
	w := newWorld(t)
	w.ollamaCloud(func() string {
		t.Error("the balance was asked for without a key")
		return "{}"
	})
	w.env = append(w.env, "OLLAMA_API_KEY=")
	s := w.open(obj{"model": "ollama/glm:cloud"})
	s.send("One")
	s.send("Two")
	equal(t, s.warnings(), `["credits_unknown"]`)
	contains(t, s.seen("session/warning").Raw, "OLLAMA_API_KEY")
}

func TestWithoutTheUsageABatchWaitsForTheFirstReply(t *testing.T) {
	w := newWorld(t)
	p := w.subscribe(100, false)
	has(t, w.start().batch(30, codexThenLocal), `#(stopReason=="stop")#|#`, "30")
	equal(t, p.counts()[0], 1)
}

func TestOllamasBalanceIsReadAgainAsCallsUseIt(t *testing.T) {
	w := newWorld(t)
	var used, reads atomic.Int32
	w.ollamaCloud(func() string {
		reads.Add(1)
		return fmt.Sprintf(`{"included":{"balance_usd":%d,"allowance_usd":100,"period":{"from":"2099-12-01T00:00:00Z","until":"2100-01-01T00:00:00Z"}},"purchased":{"balance_usd":25}}`, 100-used.Load())
	})
	w.respond(func(r fake.Request) fake.Reply {
		if r.Model == "glm:cloud" {
			used.Add(1)
		}
		return say("Served")
	})
	has(t, w.start().batch(130, obj{"model": "ollama/glm:cloud", "fallback": []string{"ollama/model"}}), `#(stopReason=="stop")#|#`, "130")
	equal(t, used.Load(), 100)
	equal(t, reads.Load() < 100, true)
}

func TestCallsThatEndBeforeTheirRepliesCountAgainstThePlan(t *testing.T) {
	t.Parallel()
	for _, end := range []string{"kill", "cancel"} {
		t.Run(end, func(t *testing.T) {
			const calls = 8 // which fill the plan
			w := newWorld(t)
			p := w.subscribe(60, true)
			p.perCall = 5
			charged := make(chan struct{}, calls)
			w.respond(func(r fake.Request) fake.Reply {
				if !isCodex(r) {
					return say("Elsewhere")
				}
				reply := p.call(say("On the plan"))
				if opening(r) == "Wait" {
					charged <- struct{}{}
					<-t.Context().Done()
				}
				return reply
			})
			s := w.start()
			var sends []int
			for i := range calls {
				id := fmt.Sprint("s", i)
				s.call("session/create", obj{"sessionId": id, "model": codex})
				sends = append(sends, s.post("session/send", obj{"sessionId": id, "content": "Wait"}))
				<-charged
			}
			if end == "kill" {
				s.kill()
			} else {
				for i, send := range sends {
					s.call("session/cancel", obj{"sessionId": fmt.Sprint("s", i)})
					has(t, s.result(send), "stopReason", `"cancelled"`)
				}
			}
			has(t, w.open(codexThenLocal).send("Go"), "calls.#.model", onOllama)
			equal(t, p.counts()[0], 0)
		})
	}
}
