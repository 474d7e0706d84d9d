package tests

import (
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"yoi/tests/fake"
)

const secret = "sk-planted-0123456789abcdef"

func TestAKeyComesFromTheEnvironmentACommandOrLogin(t *testing.T) {
	w := newWorld(t)
	w.fake.Configure(func(o *fake.Options) { o.Key = secret })
	w.env = append(w.env, "OPENAI_BASE_URL="+w.fake.URL+"/v1", "OPENAI_API_KEY=")
	ask := func(wantStatus int, want string) {
		t.Helper()
		stdout, stderr, status := w.run("", "ask", "--model", "openai/gpt-5.4", "Hello")
		equal(t, status, wantStatus)
		contains(t, stdout+stderr, want)
	}
	ask(1, "OPENAI_API_KEY")

	_, stderr, _ := w.run("\uFEFF "+secret+"\r\n", "login", "openai")
	contains(t, stderr, `model = "openai/gpt-6.2-sol"`)
	info, err := os.Stat(filepath.Join(w.state, "keys.json"))
	must(t, err)
	equal(t, info.Mode().Perm(), 0o600)
	ask(0, "Hello")
	w.run("", "logout", "openai")
	ask(1, "yoi-server login openai")

	w.providers(fmt.Sprintf("[[provider]]\nid = \"openai\"\napi_key_command = [\"echo\", %q]\n", secret))
	ask(0, "Hello")
	w.providers("")
	w.env = append(w.env, "OPENAI_API_KEY="+secret)
	ask(0, "Hello")
}

func TestAClaudeSubscriptionTokenIsRefused(t *testing.T) {
	w := newWorld(t)
	w.env = append(w.env, "ANTHROPIC_BASE_URL="+w.fake.URL, "ANTHROPIC_AUTH_TOKEN=sk-ant-oat01-abc")
	contains(t, w.open(obj{"model": "anthropic/claude-opus-5"}).failSend("auth", "Hello").Raw, "API key")
	equal(t, len(w.fake.Requests())+len(w.fake.Others()), 0)
}

func TestAKeyDoesNotFollowARedirect(t *testing.T) {
	w := newWorld(t)
	mover := httptest.NewServer(http.RedirectHandler(w.fake.URL+"/v1/messages", http.StatusTemporaryRedirect))
	defer mover.Close()
	w.env = append(w.env, "ANTHROPIC_BASE_URL="+mover.URL, "ANTHROPIC_API_KEY="+secret)
	contains(t, w.open(obj{"model": "anthropic/claude-opus-5"}).failSend("config", "Hello").Raw, "redirects to "+w.fake.URL)
	equal(t, len(w.fake.Requests()), 0)
}

func TestHTTPSGoesThroughTheProxy(t *testing.T) {
	w := newWorld(t)
	var asked atomic.Value
	proxy := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		asked.Store(r.Method + " " + r.Host)
		out.WriteHeader(http.StatusForbidden)
	}))
	defer proxy.Close()
	w.env = append(w.env, "HTTPS_PROXY="+proxy.URL, "ANTHROPIC_BASE_URL=https://provider.invalid", "ANTHROPIC_API_KEY="+secret)
	w.open(obj{"model": "anthropic/claude-opus-5"}).failSend("network", "Hello")
	equal(t, asked.Load(), any("CONNECT provider.invalid:443"))
}

func TestAPlantedKeyShowsNowhere(t *testing.T) {
	w := newWorld(t)
	w.env = append(w.env, "ANTHROPIC_BASE_URL="+w.fake.URL, "ANTHROPIC_API_KEY="+secret)
	w.providers(fmt.Sprintf("[[provider]]\nid = \"anthropic\"\nheaders = { x-gateway = %q }\n", secret+"-header"))
	echo := fake.Reply{Error: &fake.Error{Name: fake.Auth, Message: "Wrong key " + secret + "."}}
	w.script(use("shell", `{"command":"env"}`), say("Done"), echo)
	s := w.start("--log-level", "debug")
	s.call("session/create", about(obj{"model": "anthropic/claude-opus-5", "cwd": ".", "permissionMode": "full",
		"mcpServers": []obj{{"name": "quits", "command": "true", "env": obj{"TOKEN": secret}}}}))
	has(t, s.call("session/preview", about(obj{"content": "Go"})), "headers.x-api-key", `"***"`)
	s.send("Go")
	contains(t, w.last().Body, "TMPDIR=")
	equal(t, w.last().Header.Get("X-Api-Key"), secret)
	contains(t, s.failSend("auth", "Again").Raw, "Wrong key ***")
	s.get()
	s.call("providers/list", nil)
	s.call("session/fork", about())
	s.finish()

	shown := s.stderr.String() + w.last().Body
	for _, m := range s.all() {
		shown += m.Raw
	}
	must(t, filepath.WalkDir(w.state, func(path string, _ fs.DirEntry, err error) error {
		data, _ := os.ReadFile(path)
		shown += string(data)
		return err
	}))
	equal(t, strings.Contains(shown, secret), false)
}

func TestTheDefaultModelIsNeverMetered(t *testing.T) {
	w := newWorld(t)
	w.configure(`model = ""`)
	w.builtin("anthropic")
	s := w.start()
	w.fake.Configure(func(o *fake.Options) { o.Models = []fake.Model{{ID: "embedder", Capabilities: []string{"embedding"}}} })
	contains(t, s.fail("model_not_found", "session/create", nil).Get("message").Str, `model = "anthropic/claude-opus-5-5"`)
	w.fake.Configure(func(o *fake.Options) {
		o.Models = []fake.Model{{ID: "plain", Capabilities: []string{"completion"}}, {ID: "able"}}
	})
	contains(t, s.call("session/create", nil).Get("model").Str, "ollama/able")
	w.signIn(patience)
	has(t, s.call("session/create", nil), "model", `"codex/gpt-6.3-astra"`, "billing", `"subscription"`)

	has(t, s.call("session/create", obj{"model": "claude-opus-5"}), "model", `"anthropic/claude-opus-5"`)
	s.fail("model_not_found", "session/create", obj{"model": "gpt-5.4"})
	contains(t, s.fail("model_not_found", "session/create", obj{"model": "antropic/claude"}).Raw, "the providers are")
	w.env = append(w.env, "YOI_MODEL=t-gemini/m")
	has(t, w.start().call("session/create", nil), "model", `"t-gemini/m"`)
	has(t, w.start("--model", "t-openai_chat/m").call("session/create", nil), "model", `"t-openai_chat/m"`)
	equal(t, len(w.fake.Requests()), 0)
}

func TestWhatOllamaLaunchInjectsIsEnough(t *testing.T) {
	t.Parallel()
	for name, env := range map[string]string{
		"claude": "ANTHROPIC_BASE_URL=%s ANTHROPIC_AUTH_TOKEN=ollama ANTHROPIC_API_KEY=",
		"qwen":   "OPENAI_BASE_URL=%s/v1 OPENAI_API_KEY=ollama",
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			must(t, os.RemoveAll(w.config))
			elsewhere := httptest.NewServer(nil)
			defer elsewhere.Close()
			injected := fmt.Sprintf(env, strings.Replace(w.fake.URL, "127.0.0.1", "0.0.0.0", 1))
			w.env = append(append(w.env, "OLLAMA_HOST="+elsewhere.URL), strings.Fields(injected)...)
			s := w.start("--model", "model")
			has(t, s.call("session/create", about()), "model", `"ollama/model"`, "billing", `"local"`)
			has(t, s.send("Hello"), "costUsd", "0")
			equal(t, w.last().Path, "/v1/messages")
			has(t, s.call("providers/list", nil), `providers.#(status=="ready")#.id`, `["ollama"]`)
		})
	}
}

func TestCodexReportsItsQuotaAndRenewsARefusedLogin(t *testing.T) {
	w := newWorld(t)
	w.signIn(patience * 10)
	w.script(fake.Reply{Text: "Hi", Header: map[string]string{
		"x-codex-primary-used-percent": "42.5", "x-codex-primary-window-minutes": "300", "x-codex-primary-reset-at": "4102444800",
	}})
	s := w.open(obj{"model": "codex/gpt-6.2-sol", "maxTokens": 100, "temperature": 1})
	has(t, s.send("Hello"), "costUsd", "0")
	const quota = `{"windows":[{"usedPercent":42.5,"minutes":300,"label":"5 h","resetsAt":"2100-01-01T00:00:00Z"}]}`
	has(t, s.seen("call/end"), "0.quota", quota)
	has(t, w.start().call("providers/list", nil), `providers.#(id=="codex").quota`, quota)
	equal(t, s.warnings(), `["max_tokens_adjusted","temperature_dropped"]`)
	equal(t, []string{w.last().Header.Get("Originator"), w.last().Header.Get("Chatgpt-Account-Id")}, []string{"yoi", fake.Account})
	stdout, _, _ := w.run("", "usage")
	contains(t, stdout, "codex, 5 h", "42% used")

	w.mayReject = true
	w.fake.RevokeAccess()
	s.send("Again")
	equal(t, w.fake.Refreshes(), 1)
}

func TestEightServersRenewOneLoginOnce(t *testing.T) {
	w := newWorld(t)
	w.signIn(-patience)
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			stdout, stderr, _ := w.run("", "ask", "--model", "codex/gpt-6.2-sol", "Hello")
			equal(t, stdout+stderr, "Hello\n")
		})
	}
	group.Wait()
	equal(t, w.fake.Refreshes(), 1)
}
