package tests

import (
	"testing"

	"github.com/tidwall/gjson"
)

func TestACPPicksAModel(t *testing.T) {
	w := newWorld(t)
	w.models("[[model]]\nprovider = \"t-gemini\"\nid = \"cheap\"\nprice = { input = 0.25, output = 1.75 }\n")
	e := w.acp(nil)
	picker := e.newSession(nil).Get(`configOptions.#(id=="model")`)
	has(t, picker, "category", `"model"`, "currentValue", `"t-anthropic/m"`, `options.#(value%"anthropic/*")#`, "[]") // it has no key
	contains(t, picker.Get(`options.#(value=="t-gemini/cheap").description`).Str, "metered", "$0.25", "$1.75")
	contains(t, picker.Get(`options.#(value%"ollama/*").description`).Str, "local")
	for _, id := range []string{"cheap", "unlisted"} {
		model := jsonOf("t-gemini/" + id)
		has(t, e.setOption("model", "t-gemini/"+id).Get(`#(id=="model")`), "currentValue", model, "options.#(value=="+model+")#|#", "1")
		e.prompt("Hi")
		equal(t, w.last().Model, id)
	}
}

func TestACPOffersReasoningForAModelThatHasEfforts(t *testing.T) {
	w := newWorld(t)
	w.models("[[model]]\nprovider = \"t-anthropic\"\nid = \"deep\"\nmax_output_tokens = 32000\n" +
		"capability = { reasoning = { kind = \"adaptive\", efforts = [\"low\", \"high\"] } }\n")
	e := w.acp(nil)
	has(t, e.newSession(nil), "configOptions.#.id", `["mode","model"]`)
	has(t, e.setOption("model", "t-anthropic/deep").Get(`#(id=="reasoning")`),
		"category", `"thought_level"`, "currentValue", `"default"`, "options.#.value", `["default","low","high"]`)
	for _, c := range []struct{ effort, sent string }{{"high", `"high"`}, {"default", ""}} {
		has(t, e.setOption("reasoning", c.effort), `#(id=="reasoning").currentValue`, jsonOf(c.effort))
		e.prompt("Hi")
		has(t, gjson.Parse(w.last().Body), "output_config.effort", c.sent)
	}
	// A setting that the next model lacks stays in sight, so that it can be cleared.
	e.setOption("reasoning", "low")
	has(t, e.setOption("model", "t-anthropic/m"), `#(id=="reasoning").options.#.value`, `["default","low"]`)
}

func TestACPKeepsTheModeAndItsOptionEqual(t *testing.T) {
	e := newWorld(t).acp(nil)
	const modes = `["read_only","ask","workspace","full"]`
	has(t, e.newSession(nil), "modes.currentModeId", `"ask"`, "modes.availableModes.#.id", modes,
		`configOptions.#(id=="mode").[category,currentValue]`, `["mode","ask"]`, `configOptions.#(id=="mode").options.#.value`, modes)
	has(t, e.setOption("mode", "full"), `#(id=="mode").currentValue`, `"full"`)
	e.call("session/set_mode", e.params(obj{"modeId": "read_only"}))
	has(t, e.updates("current_mode_update"), "#.currentModeId", `["full","read_only"]`)
	has(t, e.updates("config_option_update"), `0.configOptions.#(id=="mode").currentValue`, `"read_only"`)
}

func TestACPChangesTheModeInsideATurn(t *testing.T) {
	t.Parallel()
	for _, method := range []string{"set_mode", "set_config_option"} {
		t.Run(method, func(t *testing.T) {
			w := newWorld(t)
			w.script(use(write("a", "1")...), use(write("b", "2")...))
			e := w.acpSession(nil)
			turn := e.beginPrompt("Go")
			question := e.await("session/request_permission")
			e.call("session/"+method, e.params(obj{"modeId": "full", "configId": "mode", "value": "full"}))
			e.answer(question, obj{"outcome": obj{"outcome": "cancelled"}})
			e.result(turn)
			has(t, e.toolCalls(), "#.status", `["failed","completed"]`)
		})
	}
}
