package tests

import (
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"yoi/tests/daemon"
	"yoi/tests/fake"
)

// withOllama returns a world with a real daemon, whose model "scripted" answers from the world's fake.
func withOllama(t *testing.T) (*world, *daemon.Ollama) {
	w := newWorld(t)
	ollama := daemon.StartOllama(t)
	ollama.AddScripted("scripted", w.fake.URL)
	w.env = append(w.env, "OLLAMA_HOST="+ollama.URL, "ANTHROPIC_API_KEY="+secret)
	w.configure(`model = "ollama/scripted"`)
	return w, ollama
}

func TestThinkingAndParallelCallsPassThroughOllama(t *testing.T) {
	w, _ := withOllama(t)
	reply := use("lookup", `{"q":"a"}`, "lookup", `{"q":"b"}`)
	reply.Thinking, reply.Text = "Two things.", "Looking."
	w.script(reply, fake.Reply{Text: "Half an answer", Fault: fake.StreamError, After: 1}, say("Both found."))
	s := w.open(obj{"tools": lookup, "reasoning": obj{"effort": "high"}})
	s.on("tool/call", func(p gjson.Result) any {
		return obj{"content": "about " + p.Get("input.q").Str, "isError": p.Get("input.q").Str == "b"}
	})
	has(t, s.send("Go"), "text", `"Both found."`, "costUsd", "0", "calls.#.finishReason", `["tool_calls","error","stop"]`)
	has(t, s.seen("block/start"), "#.type", `["thinking","text","tool_use","tool_use","text","text"]`)
	has(t, gjson.Parse(w.last().Body), "think", "true", "messages.1.thinking", `"Two things."`, "messages.1.tool_calls.#", "2",
		`messages.#(role=="tool")#.content`, `["about a","Error: about b"]`)
}

func TestOllamasCloudModelsWorkUnlisted(t *testing.T) {
	w, ollama := withOllama(t)
	ollama.Cloud.Script(say("From the cloud"), fake.Reply{Error: &fake.Error{Status: 429, Body: `{"error":"you have reached your weekly usage limit"}`}})
	s := w.start()
	has(t, s.call("session/create", about(obj{"model": "gpt-oss:120b-cloud", "tools": lookup, "fallback": []string{"scripted"}})),
		"model", `"ollama/gpt-oss:120b-cloud"`, "billing", `"subscription"`)
	has(t, s.send("Go"), "text", `"From the cloud"`, "costUsd", "0")
	sent := ollama.Cloud.Requests()[0]
	lacks(t, sent.Body+fmt.Sprint(sent.Header), "cache_control", "tool_choice", "metadata", secret)
	has(t, s.send("Go"), "calls.#.model", `["ollama/gpt-oss:120b-cloud","ollama/scripted"]`)
}

func TestARealModelAnswersAndItsRealWindowIsKept(t *testing.T) {
	w, ollama := withOllama(t)
	ollama.AddReal("small", 1024)
	s := w.open(obj{"model": "small", "temperature": 0, "maxTokens": 12})
	result := s.result(s.begin("What is the capital of France?"))
	contains(t, result.Get("text").Str, "Paris")
	has(t, s.seen("call/end"), "0.context.windowTokens", "1024", "0.estimated", "")
	has(t, s.call("models/list", obj{"provider": "ollama"}), `models.#(id=="ollama/small:latest").contextWindow`, "1024")
	contains(t, s.failSend("context_overflow", strings.Repeat("one more word ", 1000)).Raw, "OLLAMA_CONTEXT_LENGTH", "1024")
	has(t, s.seen("call/start"), "#", "1")
	// This tokenizer needs far more for Finnish than we estimate, so the daemon does truncate, and that shows.
	s.call("session/create", obj{"sessionId": "fi", "model": "small", "maxTokens": 4})
	s.fail("context_overflow", "session/send", obj{"sessionId": "fi", "content": strings.Repeat("lentokoneella kuljetettiin yksitoista kiukkuista kilpikonnaa ", 52)})
	has(t, s.seen("call/start"), "#", "2")
	s.set(obj{"model": "ollama/not-pulled"})
	contains(t, s.failSend("model_not_found", "Go").Raw, "ollama pull not-pulled")
}

func TestTheLoadedWindowBeatsTheAdvertisedOne(t *testing.T) {
	w := newWorld(t)
	w.fake.Configure(func(o *fake.Options) { o.Models = []fake.Model{{ID: "big", Window: 2048}} })
	w.models("[[model]]\nprovider = \"ollama\"\nid = \"big\"\ncontext_window = 128000\n")
	s := w.open(obj{"model": "ollama/big"})
	contains(t, s.failSend("context_overflow", strings.Repeat("word ", 20000)).Raw, "2048", "OLLAMA_CONTEXT_LENGTH")
	equal(t, len(w.fake.Requests()), 0)
}

func TestATurnOutlastsItsQuota(t *testing.T) {
	w, _ := withOllama(t)
	w.signIn(time.Hour)
	reset := time.Now().Add(time.Hour)
	w.script(thinkAndUse(), spentUntil(reset), say("Finished locally."))
	s := w.open(obj{"model": codex, "fallback": []string{"ollama/scripted"}, "tools": lookup})
	s.answerTools("the tool's result")
	has(t, s.send("Go"), "text", `"Finished locally."`, "calls.#.model", `["`+codex+`","`+codex+`","ollama/scripted"]`, "costUsd", "0")
	has(t, s.seen("tool/call"), "#", "1")
	equal(t, w.last().Format, fake.Ollama)
	contains(t, w.last().Body, "s result")
	has(t, s.send("Meanwhile"), "calls.#.model", `["ollama/scripted"]`)

	w.sql("UPDATE outages SET until = until - 3600000") // the hour passes
	has(t, s.send("Later"), "calls.#.model", `["`+codex+`"]`)
	contains(t, w.last().Body, "Finished locally.", "encrypted_content")
}

func TestAModelBehindOllamaFixesAFailingTest(t *testing.T) {
	t.Parallel()
	for mode, approvals := range map[string]string{"ask": `["edit","shell"]`, "workspace": "[]"} {
		t.Run(mode, func(t *testing.T) {
			w, _ := withOllama(t)
			cache, err := exec.Command("go", "env", "GOCACHE").Output()
			must(t, err)
			w.env = append(w.env, "GOCACHE="+strings.TrimSpace(string(cache)))
			w.configure(fmt.Sprintf("model = \"ollama/scripted\"\n[sandbox]\nwritable = [%q]\n", strings.TrimSpace(string(cache))))
			w.write("project/go.mod", "module sum\n\ngo 1.22\n")
			w.write("project/sum.go", "package sum\n\nfunc Sum(a, b int) int { return a - b }\n")
			w.write("project/sum_test.go", "package sum\n\nimport \"testing\"\n\nfunc TestSum(t *testing.T) {\n\tif Sum(1, 2) != 3 {\n\t\tt.Fail()\n\t}\n}\n")
			w.script(use("grep", `{"pattern":"func Sum"}`), use("read", `{"path":"sum.go"}`),
				use("edit", `{"path":"sum.go","old_text":"a - b","new_text":"a + b"}`),
				use("shell", `{"command":"go test ./... && { touch ../outside || true; }"}`), say("Fixed."))
			s := w.start()
			s.on("tool/approve", func(gjson.Result) any { return obj{"decision": "allow"} })
			s.call("initialize", obj{"capabilities": obj{"approvals": true}})
			s.call("session/create", about(obj{"cwd": ".", "permissionMode": mode}))
			s.send("Fix the test")
			has(t, s.seen("tool/end"), "#.status", `["ok","ok","ok","ok"]`)
			has(t, s.seen("tool/approve"), "#.name", approvals)
			results := w.last().Blocks("tool_result")
			contains(t, results[0].Text, "sum.go")
			contains(t, results[3].Text, "ok  \tsum")
			equal(t, w.exists("outside"), mode == "ask")
		})
	}
}

func TestLlamaServerConversesAndFollowsAGrammar(t *testing.T) {
	w := newWorld(t)
	w.env = append(w.env, "LLAMACPP_BASE_URL="+daemon.LlamaServer(t)+"/v1")
	s := w.open(obj{"model": "llamacpp/model", "temperature": 0, "maxTokens": 24})
	first := s.result(s.begin("What is the capital of France?"))
	contains(t, first.Get("text").Str, "Paris")
	second := s.call("session/send", about(obj{"content": "Tell me more.", "responseFormat": obj{"type": "grammar", "grammar": `root ::= "zq" [0-9] [0-9]`}}))
	has(t, second, "stopReason", `"stop"`, "costUsd", "0")
	text := second.Get("text").Str
	equal(t, len(text) == 4 && strings.TrimRight(text, "0123456789") == "zq", true)
	equal(t, second.Get("usage.inputTokens").Int() > first.Get("usage.totalTokens").Int(), true)
}

func TestTheReferenceMCPServersWorkThroughASession(t *testing.T) {
	everything, filesystem := installed(t, "YOI_TEST_MCP_EVERYTHING"), installed(t, "YOI_TEST_MCP_FILESYSTEM")
	w := newWorld(t)
	w.write("project/note.txt", "on disk")
	w.configure(fmt.Sprintf("[[mcp_server]]\nname = \"files\"\ncommand = %q\nargs = [%q]\n", filesystem, w.cwd))
	s := w.open(obj{"cwd": ".", "permissionMode": "full", "builtinTools": []string{}, "mcpServers": []obj{{"name": "all", "command": everything}}})
	s.send("Start them")
	contains(t, w.last().System, "The MCP server all says")
	has(t, s.call("mcp/list", about()), "servers.#.status", `["ready","ready"]`)
	s.send(commandOf("all:args-prompt", "Paris Texas"))
	contains(t, w.last().LastUserText(), "Paris, Texas")
	name := func(suffix string) string {
		for _, tool := range w.last().Tools {
			if strings.HasSuffix(tool, suffix) {
				return tool
			}
		}
		t.Fatalf("no tool %s in %v; warnings: %s", suffix, w.last().Tools, s.seen("session/warning").Raw)
		return ""
	}
	w.script(use(name("echo"), `{"message":"ping"}`), use(name("get-tiny-image"), `{}`),
		use(name("read_text_file"), fmt.Sprintf(`{"path":%q}`, w.path("project/note.txt"))), use(name("read_text_file"), `{"path":"missing.txt"}`),
		use(name("trigger-long-running-operation"), `{"duration":600,"steps":2}`), use(name("echo"), `{"message":"still there"}`))
	id := s.begin("Use them")
	for range 5 {
		s.await("tool/start")
	}
	s.call("session/cancel", about())
	has(t, s.result(id), "stopReason", `"cancelled"`)
	s.send("Again")
	has(t, s.seen("tool/end"), "#.status", `["ok","ok","ok","error","cancelled","ok"]`)
	contains(t, w.last().Body, "ping", "on disk", "still there")
	equal(t, len(w.last().Blocks("image")), 1)
	contains(t, s.do("ok", []string{name("get-roots-list"), "{}"}), "file://"+w.cwd)
}

// strictTemplate has the rule of Mistral's templates. Gemma's count tool calls and results as turns too.
const strictTemplate = `{%- set turn = namespace(users=true) -%}
{%- for m in messages -%}
{%- if m.role == 'user' or (m.role == 'assistant' and not m.tool_calls) -%}
{%- if (m.role == 'user') != turn.users -%}{{ raise_exception('roles must alternate') }}{%- endif -%}
{%- set turn.users = not turn.users -%}
{%- endif -%}
{{ '<|im_start|>' + m.role + '\n' + (m.content or '') + '<|im_end|>\n' }}
{%- endfor -%}
{%- if add_generation_prompt -%}{{ '<|im_start|>assistant\n' }}{%- endif -%}`

func TestLlamaServerWithAStrictTemplateTakesAnyHistory(t *testing.T) {
	t.Run("Mistral", func(t *testing.T) { takesAnyHistory(t, strictTemplate, "0") })
	t.Run("Gemma", func(t *testing.T) {
		takesAnyHistory(t, strings.Replace(strictTemplate, "m.role == 'user' or (m.role == 'assistant' and not m.tool_calls)", "m.role != 'system'", 1), "1")
	})
}

func takesAnyHistory(t *testing.T, template, refusals string) {
	w := newWorld(t)
	w.write("strict.jinja", template)
	url := daemon.LlamaServer(t, "--chat-template-file", w.path("strict.jinja")) + "/v1"
	refusal, err := http.Post(url+"/chat/completions", "application/json", strings.NewReader(`{"messages":[{"role":"user","content":"a"},{"role":"user","content":"b"}]}`))
	must(t, err)
	defer refusal.Body.Close()
	words, _ := io.ReadAll(refusal.Body)
	contains(t, string(words), "roles must alternate")

	w.env = append(w.env, "LLAMACPP_BASE_URL="+url)
	s := w.open(obj{"tools": lookup, "maxTokens": 8})
	leaveUnanswered(w, s)
	s.set(obj{"model": "llamacpp/model"})
	has(t, s.result(s.begin("What is the capital of France?")), `calls.#(finishReason=="error")#|#`, refusals)
	// The server has no projector for images.
	s.result(s.begin([]obj{imagePart(pngData(8)), textPart("And of Italy?")}))
	contains(t, s.warnings(), "image_dropped")
}

func TestAModelWithALargerWindowIsMadeInOllama(t *testing.T) {
	w, ollama := withOllama(t)
	ollama.AddReal("small", 1024)
	makes := func(tokens, from, want string) string {
		stdout, stderr, _ := w.run("", "models", "--window", tokens, from)
		equal(t, strings.TrimSpace(stdout), want)
		return stderr
	}
	makes("2048", "ollama/small", "ollama/small:2k")
	makes("2048", "small", "ollama/small:2k")
	contains(t, makes("32768", "ollama/small:2k", "ollama/small:8k"), "trained for 8192")
	contains(t, makes("2048", "ollama/absent", ""), "ollama pull absent")
	contains(t, makes("2048", "ollama/scripted", ""), "cannot be changed")
	contains(t, makes("32k", "ollama/small", ""), "number of tokens")
	ollama.AddReal("small:3k", 1024)
	contains(t, makes("3072", "ollama/small", ""), "exists already")

	s := w.open(obj{"model": "ollama/small:2k", "maxTokens": 4})
	s.result(s.begin("Hello"))
	has(t, s.seen("call/end"), "0.context.windowTokens", "2048")
	has(t, s.call("models/list", obj{"provider": "ollama"}), `models.#(id=="ollama/small:latest").contextWindow`, "1024")
}

func TestARealModelCallsARealTool(t *testing.T) {
	installed(t, "YOI_TEST_LARGE_MODEL_DIR")
	w, ollama := withOllama(t)
	ollama.AddLarge("large", 8192)
	w.write("project/only-file.txt", "")
	// The model is too weak to be trusted with more than the first step.
	s := w.open(obj{"model": "ollama/large", "cwd": ".", "permissionMode": "workspace", "builtinTools": []string{"shell"}, "maxSteps": 1, "maxTokens": 100})
	t.Log(s.result(s.begin("Run the command: ls")).Raw, s.warnings(), s.seen("tool/start").Raw)
	has(t, s.seen("tool/start"), "0.name", `"shell"`, "0.input.command", `"ls"`)
	contains(t, s.seen("tool/end").Raw, "only-file.txt")
}
