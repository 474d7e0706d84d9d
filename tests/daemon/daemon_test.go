package daemon_test

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"yoi/tests/daemon"
	"yoi/tests/fake"
)

// expect POSTs the body, or GETs if there is none, and looks for each of wants in the answer.
func expect(t *testing.T, url, body string, wants ...string) {
	t.Helper()
	request, _ := http.NewRequest(http.MethodPost, url, strings.NewReader(body))
	if body == "" {
		request.Method = http.MethodGet
	}
	request.Header.Set("Anthropic-Version", "2023-06-01")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	answer, _ := io.ReadAll(response.Body)
	for _, want := range wants {
		if !strings.Contains(string(answer), want) {
			t.Errorf("%s lacks %s: %s", url, want, answer)
		}
	}
}

const question = `"max_tokens":20,"messages":[{"role":"user","content":"What is the capital of France?"}]}`

func TestOllamaTranslatesAScriptedModel(t *testing.T) {
	upstream := fake.New(fake.Options{})
	defer upstream.Close()
	upstream.Script(fake.Reply{Thinking: "Hm.", ToolCalls: []fake.ToolCall{{Name: "first"}, {Name: "second"}}})
	ollama := daemon.StartOllama(t)
	ollama.AddScripted("scripted", upstream.URL)
	expect(t, ollama.URL+"/v1/messages", `{"model":"scripted","stream":true,`+question, `"thinking":"Hm."`, `"first"`, `"second"`, "message_stop")
	if got := upstream.Requests(); len(got) != 1 || got[0].MaxTokens != 20 || !strings.Contains(got[0].LastUserText(), "France") {
		t.Errorf("upstream got %+v", got)
	}
}

func TestOllamaForwardsACloudName(t *testing.T) {
	ollama := daemon.StartOllama(t)
	ollama.Cloud.Script(fake.Reply{Text: "from-the-cloud"})
	expect(t, ollama.URL+"/v1/messages", `{"model":"glm-5:cloud","stream":true,`+question, "from-the-cloud")
}

func TestOllamaRunsTheRealModel(t *testing.T) {
	ollama := daemon.StartOllama(t)
	ollama.AddReal("other", 2048)
	ollama.AddReal("real", 1024)
	expect(t, ollama.URL+"/api/show", `{"model":"real"}`, `"capabilities":["completion","tools"]`)
	expect(t, ollama.URL+"/v1/messages", `{"model":"real",`+question, "Paris")
	expect(t, ollama.URL+"/v1/messages", `{"model":"real","tools":[{"name":"ls","input_schema":{"type":"object"}}],`+question, "stop_reason")
	expect(t, ollama.URL+"/api/ps", "", `"context_length":1024`)
}

func TestLlamaServerRunsTheRealModel(t *testing.T) {
	expect(t, daemon.LlamaServer(t)+"/v1/chat/completions", `{"model":"model",`+question, "Paris")
}
