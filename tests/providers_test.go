package tests

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"yoi/tests/fake"
)

func thinkAndUse() fake.Reply {
	return fake.Reply{Thinking: "Private thought.", ToolCalls: []fake.ToolCall{{Name: "lookup", Input: "{}"}}}
}

func TestOneSessionVisitsEveryBuiltInProvider(t *testing.T) {
	w := newWorld(t)
	models := []string{
		"anthropic/claude-opus-5-5", "openai/gpt-6.2-sol", "gemini/gemini-4-argon", "openrouter/anthropic/claude-sonnet-5.5", "xai/grok-4.7",
		"groq/qwen/qwen3.8-27b", "together/zai-org/GLM-5.3", "fireworks/accounts/fireworks/models/glm-5p3", "deepinfra/zai-org/GLM-5.2",
		"blackbox/blackboxai/z-ai/glm-5.2", "deepseek/deepseek-flash", "mistral/mistral-large-4", "cohere/command-a-plus-05-2026",
		"litellm/any", "vllm/any", "llamacpp/any", "lmstudio/any",
	}
	var ids []string
	for _, model := range models {
		ids = append(ids, strings.Split(model, "/")[0])
	}
	w.builtin(ids...)
	w.signIn(patience * 10)
	s := w.open(obj{"tools": lookup, "reasoning": obj{"effort": "high"}, "temperature": 0.2})
	s.answerTools("found")
	for _, model := range append(models, "codex/gpt-6.2-sol", models[0]) {
		w.script(thinkAndUse(), say("Done"))
		s.set(obj{"model": model})
		s.send([]obj{textPart("Go"), imagePart(pngData(2))})
	}
	has(t, s.seen("call/retry"), "#", "0")
	contains(t, s.warnings(), "image_dropped", "temperature_dropped")
}

func TestReasoningGoesBackToItsIssuerAloneAlsoAfterARestart(t *testing.T) {
	t.Parallel()
	for _, model := range []string{"anthropic/claude-opus-5-5", "openai/gpt-6.2-sol", "gemini/gemini-4-argon", "deepseek/deepseek-flash"} {
		t.Run(model, func(t *testing.T) {
			w := newWorld(t)
			w.builtin(strings.Split(model, "/")[0])
			w.script(thinkAndUse())
			s := w.open(obj{"model": model, "tools": lookup})
			s.answerTools("found")
			s.send("Go")
			kept := ""
			for _, b := range append(w.last().Blocks("thinking"), w.last().Blocks("tool_use")...) {
				kept += b.Signature
			}
			if strings.HasPrefix(model, "deepseek") {
				kept = "Private thought."
			}
			equal(t, kept != "" && !strings.Contains(kept, "skip"), true)
			s = s.restart()
			s.send("Again")
			contains(t, w.last().Body, kept)
			for _, format := range formats {
				s.set(obj{"model": "t-" + format + "/m"})
				s.send("Elsewhere")
				lacks(t, w.last().Body, kept, "Private thought")
			}
		})
	}
}

func TestRefusedReasoningIsLeftOutForGood(t *testing.T) {
	w := newWorld(t)
	w.script(fake.Reply{Thinking: "Private thought.", Text: "One"}, refuse(fake.BadSignature), say("Two"), say("Three"), refuse(fake.BadSignature), refuse(fake.BadSignature))
	s := w.open()
	s.send("Go")
	s.send("Go")
	contains(t, w.request(2).Body, "Private thought")
	has(t, s.seen("call/retry"), "#.reason", `["rejected"]`)
	s = s.restart()
	s.send("Go")
	lacks(t, w.request(3).Body+w.request(4).Body, "Private thought")
	s.failSend("rejected", "Go")
}

func TestAChangedPrefixResetsReasoning(t *testing.T) {
	w := newWorld(t)
	w.script(fake.Reply{Thinking: "Private thought.", Text: "One"})
	s := w.open()
	s.send("Go")
	s.set(obj{"tools": lookup})
	s.send("Go")
	s.set(obj{"tools": nil})
	s.send("Go")
	lacks(t, w.request(2).Body+w.request(3).Body, "Private thought")
	contains(t, s.get().Raw, "Private thought")
}

func TestToolCallIDsAreLegalAndStable(t *testing.T) {
	w := newWorld(t)
	w.builtin("mistral")
	var messages []obj
	for _, id := range []string{"functions.read:0", strings.Repeat("x", 400), "twice", "twice"} {
		messages = append(messages, obj{"role": "user", "content": "Go"},
			obj{"role": "assistant", "content": []obj{{"type": "tool_use", "toolCallId": id, "name": "lookup", "input": obj{}}}},
			obj{"role": "tool", "content": []obj{{"type": "tool_result", "toolCallId": id, "content": fmt.Sprint("result ", len(messages))}}})
	}
	s := w.open(obj{"tools": lookup, "messages": messages})
	for _, model := range []string{"t-anthropic/m", "t-openai_chat/m", "t-openai_responses/m", "t-gemini/m", "mistral/mistral-large-4"} {
		s.set(obj{"model": model})
		s.send("One")
		first := w.last().Blocks("tool_result")
		s = s.restart()
		s.send("Two")
		equal(t, w.last().Blocks("tool_result"), first)
		contains(t, first[3].Text, "result 9")
	}
}

func TestGeminiIsSentASchemaThatItTakes(t *testing.T) {
	w := newWorld(t)
	schema := gjson.Parse(`{"$schema":"http://json-schema.org/draft-07/schema#","type":"object","additionalProperties":false,
		"properties":{"kind":{"$ref":"#/definitions/kind"}},"definitions":{"kind":{"const":"peak"}}}`).Value()
	w.script(use("find", `{"kind":"valley"}`))
	w.open(obj{"model": "t-gemini/m", "tools": []obj{{"name": "find", "inputSchema": schema}}}).send("Go")
	contains(t, w.request(1).Body, `"enum":["peak"]`, `"additionalProperties":false`)
	lacks(t, w.request(1).Body, "$schema")
	contains(t, w.last().Body, "does not match the tool's schema")
}

var marker = regexp.MustCompile(`,?"cache_control":\{[^}]*\}`)

// prefixOf returns the parts of a request that must not change, cache markers aside.
func prefixOf(r fake.Request) []string {
	body := gjson.Parse(marker.ReplaceAllString(r.Body, ""))
	parts := []string{body.Get("[system,instructions,systemInstruction,tools]").Raw}
	for _, m := range body.Get("[messages,input,contents]|@flatten").Array() {
		parts = append(parts, m.Raw)
	}
	return parts
}

func TestThePrefixSurvivesARestartAndEditedInstructions(t *testing.T) {
	eachFormat(t, func(t *testing.T, w *world, model string) {
		w.write("project/AGENTS.md", "Use tabs.")
		w.script(thinkAndUse(), say("A"), say("B"))
		s := w.open(obj{"model": model, "cwd": ".", "tools": lookup, "system": "Be brief."})
		s.answerTools("found")
		s.send("One")
		before := prefixOf(w.last())
		contains(t, w.last().System, "Use tabs.", "Be brief.", w.cwd)
		w.write("project/AGENTS.md", "Use spaces.")
		s = s.restart()
		s.send("Two")
		s.send("Three")
		equal(t, prefixOf(w.last())[:len(before)], before)
		equal(t, []int{strings.Count(w.last().Body, "Today is"), strings.Count(w.last().Body, "Use spaces.")}, []int{1, 1})
		lacks(t, w.last().Body, "cache_control")
	})
}

func TestExplicitCachingGetsMarkers(t *testing.T) {
	w := newWorld(t)
	w.builtin("anthropic", "openrouter")
	s := w.open(obj{"cwd": "."})
	for _, model := range []string{"anthropic/claude-haiku-4-5", "openrouter/anthropic/claude-sonnet-4.6", "anthropic/claude-not-yet-listed"} {
		s.set(obj{"model": model})
		s.send("Go")
		markers := len(marker.FindAllString(w.last().Body, -1))
		equal(t, markers >= 1 && markers <= 4, true)
	}
}

func TestThePreviewIsWhatIsThenSent(t *testing.T) {
	eachFormat(t, func(t *testing.T, w *world, model string) {
		w.script(thinkAndUse())
		s := w.open(obj{"model": model, "cwd": ".", "tools": lookup, "budget": obj{"maxUsd": 0.1}})
		s.answerTools("found")
		for range 2 {
			next := about(obj{"content": []obj{textPart("富士 <&>"), imagePart(pngData(2))}})
			calls, messages := len(w.fake.Requests()), s.get().Get("messages").Raw
			preview := s.call("session/preview", next)
			has(t, s.get(), "messages", messages)
			result := s.call("session/send", next)
			sent := w.request(calls + 1)
			equal(t, preview.Get("body").Str, sent.Body)
			contains(t, preview.Get("url").Str, w.fake.URL, sent.Path)
			worst := preview.Get("maxCostUsd").Num
			equal(t, worst <= 0.1 && worst >= result.Get("calls.0.costUsd").Num, true)
			s = s.restart()
		}
	})
}

func TestReasoningIsMovedToWhatEachModelTakes(t *testing.T) {
	w := newWorld(t)
	w.builtin("anthropic", "openai", "gemini", "groq", "mistral", "deepseek")
	s := w.open()
	for _, c := range []struct {
		model               string
		settings            obj
		path, want, warning string
	}{
		{"anthropic/claude-haiku-4-5", obj{"effort": "medium"}, "thinking.budget_tokens", "8192", ""},
		{"anthropic/claude-haiku-4-5", obj{"budgetTokens": 10}, "thinking.budget_tokens", "1024", "reasoning_adjusted"},
		{"anthropic/claude-haiku-4-5", obj{"budgetTokens": 900000}, "thinking.budget_tokens", "48000", "reasoning_adjusted"},
		{"anthropic/claude-opus-5-5", obj{"effort": "max"}, "[thinking.type,output_config.effort]", `["adaptive","max"]`, ""},
		{"anthropic/claude-opus-5-5", obj{"effort": "none"}, "output_config.effort", `"low"`, "reasoning_adjusted"},
		{"anthropic/claude-sonnet-5-5", obj{"effort": "none"}, "thinking", `{"type":"between_tools"}`, ""},
		{"anthropic/claude-sonnet-4-6", obj{"effort": "xhigh"}, "output_config.effort", `"high"`, "reasoning_adjusted"},
		{"openai/gpt-5.4", obj{"budgetTokens": 8000}, "reasoning.effort", `"medium"`, "reasoning_adjusted"},
		{"gemini/gemini-4-argon", obj{"effort": "minimal"}, "generationConfig.thinkingConfig.thinkingLevel", `"LOW"`, "reasoning_adjusted"},
		{"gemini/gemini-2.5-flash", obj{"effort": "max"}, "generationConfig.thinkingConfig.thinkingBudget", "24576", "reasoning_adjusted"},
		{"groq/qwen/qwen3.8-27b", obj{"effort": "low"}, "[reasoning_effort,reasoning_format]", `["low","parsed"]`, ""},
		{"deepseek/deepseek-flash", obj{"effort": "none"}, "thinking.type", `"disabled"`, ""},
		{"mistral/codestral-2508", obj{"effort": "high"}, "reasoning_effort", "", "reasoning_dropped"},
		{"ollama/model", obj{"effort": "none"}, "thinking.type", `"disabled"`, ""},
	} {
		before := len(s.seen("session/warning").Array())
		s.set(obj{"model": c.model, "reasoning": c.settings})
		s.send("Go")
		has(t, gjson.Parse(w.last().Body), c.path, c.want)
		equal(t, s.seen("session/warning").Get(fmt.Sprint(before, ".code")).Str, c.warning)
	}
}

func TestCachedTokensCostTheSameInEveryFormat(t *testing.T) {
	eachFormat(t, func(t *testing.T, w *world, model string) {
		w.script(fake.Reply{Text: "Hi", Model: "m-2026", Usage: &fake.Usage{Input: 1000, CacheRead: 800, Output: 100}})
		s := w.open(obj{"model": model})
		result := s.send("Go")
		has(t, result, "costUsd", "0.00234", "usage.inputTokens", "1000", "calls.0.responseModel", `"m-2026"`)
		equal(t, result.Get("calls.0.firstTokenMs").Type, gjson.Number)
		s.set(obj{"model": model + "-unpriced"})
		has(t, s.send("Go"), "costUsd", "null")
		has(t, s.seen("call/end"), "1.sessionCostUsd", "0.00234", "1.unpricedCalls", "1")
		has(t, s.restart().get(), "costUsd", "null", "sessionCostUsd", "0.00234")
	})
}

func TestPricesFollowTiersAndTheModelThatAnswered(t *testing.T) {
	w := newWorld(t)
	w.builtin("anthropic")
	usage := func(input int) *fake.Usage { return &fake.Usage{Input: input, Output: 1000} }
	w.script(fake.Reply{Text: "a", Usage: usage(100_000)}, fake.Reply{Text: "b", Usage: usage(200_000)},
		fake.Reply{Text: "c", Usage: usage(1000), Model: "claude-opus-5"})
	s := w.open(obj{"model": "anthropic/claude-haiku-5-5"})
	for _, want := range []string{"0.0105", "0.1025", "0.03"} {
		has(t, s.send("Go"), "costUsd", want)
	}
}

func TestModelsAreDiscoveredPageByPageAndASlowProviderIsAProblem(t *testing.T) {
	w := newWorld(t)
	slow := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }))
	t.Cleanup(slow.Close)
	dead := httptest.NewServer(nil)
	dead.Close()
	entry := "[[provider]]\nid = %q\nscheme = \"openai_chat\"\nbase_url = %q\n"
	w.providers(fmt.Sprintf(entry+entry, "slow", slow.URL, "dead", dead.URL))
	w.signIn(patience * 10)
	w.fake.Configure(func(o *fake.Options) {
		o.PageSize, o.Models = 1, []fake.Model{{ID: "a"}, {ID: "b"}, {ID: "c", Window: 8192}}
	})
	s := w.start()
	list := s.call("models/list", nil)
	has(t, list, `problems.#(provider=="slow").kind`, `"timeout"`, `problems.#(provider=="dead").kind`, `"network"`)
	// On a busy machine the first second may not be enough for the others either.
	for len(list.Get("problems").Array()) > 2 {
		list = s.call("models/list", nil)
	}
	has(t, list, "models.0.provider", `"ollama"`, "models.3.provider", `"codex"`, `models.#(id=="codex/c").billing`, `"subscription"`,
		`models.#(id=="anthropic/claude-opus-5-5").available`, "false", `models.#(id=="t-gemini/c").contextWindow`, "8192")
	for _, format := range formats {
		has(t, list, `models.#(provider=="t-`+format+`")#.name|#`, "4")
	}
	has(t, s.call("providers/list", nil), "providers.#.id|[0,1,2,3]", `["ollama","codex","chatgpt","anthropic"]`, `providers.#(id=="dead").status`, `"unreachable"`)
}

func TestAMissingPriceIsTakenFromTheListing(t *testing.T) {
	w := newWorld(t)
	w.fake.Handle("GET /priced/v1/models", func(out http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(out, `{"data":[{"id":"m","pricing":{"prompt":"0.000002","completion":"0.00001"}}]}`)
	})
	w.providers(fmt.Sprintf("[[provider]]\nid = \"gate\"\nscheme = \"openai_chat\"\nbase_url = %q\n", w.fake.URL+"/priced/v1"))
	w.models("[[model]]\nprovider = \"gate\"\nid = \"m\"\ncontext_window = 9000\n")
	preview := w.open(obj{"model": "gate/m", "maxTokens": 1000, "budget": obj{"maxUsd": 1}}).call("session/preview", about(obj{"content": "Go"}))
	equal(t, preview.Get("maxCostUsd").Num > 0.01 && preview.Get("maxCostUsd").Num < 0.011, true)
}

func TestNothingIsAskedOfAnyoneBeforeItIsNeeded(t *testing.T) {
	w := newWorld(t)
	w.signIn(-1)
	s := w.start()
	s.call("initialize", nil)
	equal(t, w.exists(storeFile), false)
	s.call("session/create", about())
	s.send("Go")
	equal(t, len(w.fake.Others()), 0)
}

func TestConfigurationMistakesHaveFileLineAndKey(t *testing.T) {
	w := newWorld(t)
	s := w.start()
	const good = "[[provider]]\nid = \"a\"\nscheme = \"gemini\"\nbase_url = \"http://localhost\"\n"
	const model = "[[model]]\nprovider = \"openai\"\nid = \"a\"\ncontext_window = 1\n"
	for want, text := range map[string]string{
		"config.toml:2: retry.attempts must be a whole number":    "[retry]\nattempts = \"4\"\n",
		"config.toml:3: retry.attempts must be at least 1":        "\n[retry]\nattempts = 0\n",
		"config.toml:1: model":                                    "model = codex/x\n",
		"config.toml:3: budget.fallback is unknown":               "[budget]\ndaily_usd = 1\nfallback = [\n\"a\",\n]\n",
		"config.toml:2: budget.daily_usd must be a number":        "[budget]\ndaily_usd = nan\n",
		"providers.toml:7: provider[1].scheme must be one of":     good + "[[provider]]\nid = \"b\"\nscheme = \"openai\"\n" + strings.Replace(good, `"a"`, `"c"`, 1),
		"providers.toml:5: provider[1].base_url is wrong":         good + "[[provider]]\nid = \"b\"\nscheme = \"gemini\"\n",
		"providers.toml:5: provider[0].options.bearer is unknown": good + "options = { bearer = true }\n",
		"providers.toml:6: provider[1].id \\\"a\\\" is in this":   good + good,
		"providers.toml:5: provider[0].api_key_env must be a var": good + "api_key_env = \"sk-123\"\n",
		"providers.toml:1: provider must be a list":               "[provider]\nid = \"a\"\n",
		"models.toml:5: model[0].price needs both":                model + "price = { input = 1 }\n",
		"models.toml:6: model[0].capability.tool_calling must be": model + "[model.capability]\ntool_calling = \"yes\"\n",
		"models.toml:2: model[0].provider must be a built-in":     "[[model]]\nprovider = \"nobody\"\nid = \"a\"\n",
	} {
		for _, name := range []string{"config.toml", "providers.toml", "models.toml"} {
			w.write("home/.config/yoi/"+name, "")
		}
		w.write("home/.config/yoi/"+strings.Split(want, ":")[0], text)
		contains(t, s.fail("config", "session/create", nil).Raw, want)
	}
	w.write("home/.config/yoi/models.toml", "")
	w.write("home/.config/yoi/config.toml", "\uFEFFModel = ' Gate/m '\r\n")
	w.write("home/.config/yoi/providers.toml", fmt.Sprintf("\uFEFF[[Provider]]\r\nID = 'Gate'\r\nScheme = 'OpenAI_Chat '\r\nbase-url = ' %s/v1/'\r\nbilling = 'Local'\r\n", w.fake.URL))
	has(t, s.call("session/create", about()), "model", `"gate/m"`, "billing", `"local"`)
	s.send("Mended without a restart")
}

func TestAUsersEntryChangesOnlyWhatItNames(t *testing.T) {
	w := newWorld(t)
	w.models("[[model]]\nprovider = \"anthropic\"\nid = \"claude-haiku-4-5\"\nprice = { output = 9.0 }\ncapability = { vision = false }\n")
	haiku := w.start().call("models/list", obj{"provider": "anthropic"}).Get(`models.#(id=="anthropic/claude-haiku-4-5")`)
	has(t, haiku, "price.[input,output,cacheRead,cacheWrite]", "[1,9,0.1,1.25]", "contextWindow", "200000",
		"capability.vision", "false", "capability.reasoning.kind", `"budget"`, "capability.promptCaching.maxBreakpoints", "4")
}
