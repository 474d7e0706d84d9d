package tests

import (
	"fmt"
	"net/http"
	"net/url"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"yoi/tests/fake"
)

// onPlan signs in with tokens that last so long, and opens a session. Later tokens last an hour.
func (w *world) onPlan(life time.Duration) *server {
	w.t.Helper()
	// A model that the catalog describes needs no list, whose request would use the token first.
	s := w.start("--log-level", "debug", "--model", "chatgpt/gpt-6.2-sol")
	w.issuer(fake.IssuerOptions{Life: life})
	has(w.t, s.signInTo("chatgpt"), "result.status", `"ready"`)
	w.issuer(fake.IssuerOptions{})
	s.call("session/create", about())
	return s
}

func TestFromSigningInWithChatGPTToAnAnswer(t *testing.T) {
	w := newSignInWorld(t)
	w.fake.Configure(func(o *fake.Options) { o.Models = []fake.Model{{ID: "gpt-7", Window: 123000}, {ID: "gpt-5.5"}} })
	w.write(keysFile, `{"openai":"released"}`)
	s := w.start("--log-level", "debug")
	has(t, s.call("providers/list", nil), `providers.#(id=="chatgpt").[status,login,tier]`, `["not_configured",["browser"],"first_class"]`)
	result := s.signInTo("chatgpt").Get("result")
	has(t, result, "[status,billing]", `["ready","subscription"]`)
	contains(t, result.Get("notice").Str, "user@example.com", "your ChatGPT plan", "chatgpt.com/settings/usage")
	info, err := os.Stat(w.path(loginsFile))
	must(t, err)
	equal(t, info.Mode().Perm(), 0o600)
	equal(t, w.read(keysFile), `{"openai":"released"}`)
	has(t, s.call("models/list", obj{"provider": "chatgpt"}), "models.#.id", `["chatgpt/gpt-7","chatgpt/gpt-5.5"]`, "models.0.contextWindow", "123000")

	has(t, s.call("session/create", about(obj{"cwd": ".", "permissionMode": "workspace", "maxTokens": 100, "temperature": 1})), "model", `"chatgpt/gpt-7"`)
	first := use("read", jsonOf(obj{"path": w.path(loginsFile)}), "apply_patch", jsonOf(obj{"input": "*** Begin Patch\n*** Add File: a\n+b\n*** End Patch"}))
	first.Thinking = "Hmm."
	s.on("tool/approve", func(gjson.Result) any { return obj{"decision": "deny"} })
	w.script(first, say("Done"))
	has(t, s.send("Go"), "costUsd", "0")
	equal(t, w.read("project/a"), "b\n")
	contains(t, s.warnings(), "max_tokens_adjusted", "temperature_dropped")
	has(t, gjson.Parse(w.last().Body), "tools.#.type", `["namespace"]`, `input.#(namespace=="yoi")#.type`, `["function_call","custom_tool_call"]`)
	lacks(t, w.last().Body, fake.SecretMark)
	s.call("session/preview", about(obj{"content": "Go"}))
	for _, r := range w.fake.Others() {
		lacks(t, r.Path, "backend-api")
	}

	w.signIn(time.Hour)
	has(t, s.call("session/create", nil), "model", `"codex/gpt-6.3-astra"`)
	has(t, s.call("auth/logout", chatgpt), "status", `"not_configured"`, "notice", "")
	equal(t, w.fake.Issuer(), fake.IssuerState{Clients: 1})
	lacks(t, w.read(loginsFile), fake.SecretMark)
	contains(t, s.failSend("auth", "Again").Raw, "yoi-server login chatgpt")
	s.showsNoSecret()
}

func TestASignInThatDoesNotHoldUpIsNotStored(t *testing.T) {
	w := newSignInWorld(t)
	s := w.start("--log-level", "debug")
	for cause, options := range map[string]fake.IssuerOptions{
		"access_denied":       {Deny: true},
		"without a client id": {Redirect: map[string]string{"client_id": ""}},
		"paid ChatGPT plan":   {Redirect: map[string]string{"code": "stale"}},
		"HTTP 502":            {Status: http.StatusBadGateway},
		"signature":           {Forge: true},
		"different provider":  {Claims: obj{"iss": "https://other.invalid"}},
		"audience":            {Claims: obj{"aud": "oaiapp_other"}},
		"expired":             {Claims: obj{"exp": 1}},
		"nonce":               {Claims: obj{"nonce": "other"}},
		"cannot be verified":  {Answer: obj{"id_token": nil}},
		"was not allowed":     {Answer: obj{"scope": "openid email"}},
		"no refresh token":    {Answer: obj{"refresh_token": ""}},
	} {
		w.issuer(options)
		failure := s.signInTo("chatgpt").Get("error")
		has(t, failure, "data.kind", `"auth"`)
		contains(t, failure.Get("message").Str, cause)
		lacks(t, w.read(loginsFile), fake.SecretMark)
	}
	s.showsNoSecret()
}

func TestTheInstallationKeepsItsIDs(t *testing.T) {
	w := newSignInWorld(t)
	s := w.start()
	signIn := func() url.Values {
		id, page := s.beginSignIn("chatgpt")
		s.call("auth/complete", obj{"url": lastAddress(t, page)})
		s.result(id)
		address, _ := url.Parse(page)
		return address.Query()
	}
	first := signIn()
	equal(t, signIn().Get("client_id"), "oaiapp_1")
	w.issuer(fake.IssuerOptions{Redirect: map[string]string{"client_id": "oaiapp_other"}})
	contains(t, s.signInTo("chatgpt").Get("error.message").Str, "another client id")

	w.issuer(fake.IssuerOptions{Status: http.StatusServiceUnavailable})
	result := s.call("auth/logout", chatgpt)
	has(t, result, "status", `"not_configured"`)
	contains(t, result.Get("notice").Str, "did not confirm", "HTTP 503")
	w.issuer(fake.IssuerOptions{})
	last := signIn()
	equal(t, last.Get("client_id"), "dynamic_agent_client")
	equal(t, last.Get("ext_agent_host_id"), first.Get("ext_agent_host_id"))

	w.providers(fmt.Sprintf("[[provider]]\nid = \"chatgpt\"\nbase_url = %q\nissuer = \"%[1]s/other\"\n", w.fake.URL))
	has(t, s.call("providers/list", nil), `providers.#(id=="chatgpt").status`, `"not_configured"`)
	s.showsNoSecret()
}

func TestFourServersRefreshOneSignInOnce(t *testing.T) {
	w := newSignInWorld(t)
	w.onPlan(-time.Hour)
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			stdout, stderr, _ := w.run("", "ask", "Hello")
			equal(t, stdout+stderr, "Hello\n")
		})
	}
	group.Wait()
	equal(t, w.fake.Issuer(), fake.IssuerState{Clients: 1, Refreshes: 1, Live: 1})
}

func TestARefreshOutlivesACancelAndTheInput(t *testing.T) {
	w := newSignInWorld(t)
	s := w.onPlan(-time.Hour)
	spent, answer := make(chan struct{}), make(chan struct{})
	w.fake.Configure(func(o *fake.Options) { o.OnRefresh = func() { close(spent); <-answer } })
	id := s.begin("Hello")
	<-spent
	s.call("session/cancel", about())
	has(t, s.result(id), "stopReason", `"cancelled"`)
	s.stdin.Close()
	close(answer)
	s.exits()
	stdout, stderr, _ := w.run("", "ask", "Hello")
	equal(t, stdout+stderr, "Hello\n")
	equal(t, w.fake.Issuer().Refreshes, 1)
}

func TestOnlyTheIssuersRefusalEndsASignIn(t *testing.T) {
	w := newSignInWorld(t)
	w.mayReject = true
	s := w.onPlan(4 * time.Minute) // due for a refresh, but still good
	w.issuer(fake.IssuerOptions{Status: http.StatusBadGateway})
	s.send("The old token serves")
	w.fake.RevokeAccess()
	contains(t, s.failSend("network", "The issuer is down").Raw, "HTTP 502")
	w.issuer(fake.IssuerOptions{Status: http.StatusForbidden})
	contains(t, s.failSend("auth", "It refuses, and gives no known reason").Raw, "HTTP 403")
	w.issuer(fake.IssuerOptions{})
	s.send("It is back")
	w.fake.RevokeAccess()
	s.send("A refused token is replaced")
	equal(t, w.fake.Issuer().Refreshes, 2)

	w.fake.RevokeAccess()
	w.fake.RevokeRefresh()
	contains(t, s.failSend("auth", "Revoked").Raw, "refresh_token_reused", "yoi-server login chatgpt")
	has(t, s.call("providers/list", nil), `providers.#(id=="chatgpt").status`, `"not_configured"`)
	s.signInTo("chatgpt")
	s.send("Signed in again")
	equal(t, w.fake.Issuer().Clients, 1)
	s.showsNoSecret()
}

func TestThePlansErrorsAreClassified(t *testing.T) {
	w := newSignInWorld(t)
	s := w.onPlan(time.Hour)
	failure := func(status int, code string, inStream bool) fake.Reply {
		r := fake.Reply{Error: &fake.Error{Status: status, Code: "subscription_sharing_" + code, Message: "No."}}
		if inStream {
			r.Text, r.Fault = "Half", "error"
		}
		return r
	}
	for _, inStream := range []bool{false, true} {
		w.script(failure(503, "usage_unavailable", inStream), failure(503, "user_unavailable", inStream))
		s.send("Retried")
		for _, c := range []struct {
			status          int
			code, kind, fix string
		}{
			{429, "usage_limit_exceeded", "quota", "chatgpt.com/settings/usage"},
			{429, "workplace_individual_usage_limit_exceeded", "quota", "chatgpt.com/settings/usage"},
			{403, "user_not_eligible", "auth", "your plan"},
			{403, "route_not_supported", "rejected", "No."},
			{400, "unsupported_capability", "rejected", "No."},
		} {
			w.script(failure(c.status, c.code, inStream))
			contains(t, s.failSend(c.kind, "Final").Raw, c.fix)
		}
	}
	w.script(fake.Reply{Error: &fake.Error{Body: `{"error":{"code":"subscription_sharing_unsupported_capability","message":"No.","param":"text.format"}}`}})
	contains(t, s.failSend("rejected", "Final").Raw, "text.format")
	equal(t, w.fake.Issuer().Refreshes, 0)
}

func TestABareIDDoesNotMoveFromThePlanToAKey(t *testing.T) {
	w := newSignInWorld(t)
	w.env = append(w.env, "OPENAI_API_KEY=key", "ANTHROPIC_API_KEY=key", "ANTHROPIC_BASE_URL="+w.fake.URL+"/absent")
	// Only the plan and the key have the model.
	w.fake.Configure(func(o *fake.Options) { o.Models = []fake.Model{{ID: "gpt-7", Capabilities: []string{"embedding"}}} })
	w.write("home/.config/yoi/providers.toml", w.fake.SignInProviders())
	w.write("home/.config/yoi/models.toml", "[[model]]\nprovider = \"openai\"\nid = \"gpt-7\"\n")
	bare := obj{"model": "gpt-7"}
	s := w.start()
	has(t, s.call("session/create", bare), "model", `"openai/gpt-7"`)
	s.signInTo("chatgpt")
	has(t, s.call("session/create", bare), "model", `"chatgpt/gpt-7"`)

	w.fake.RevokeAccess()
	w.issuer(fake.IssuerOptions{Status: http.StatusBadGateway})
	s = s.restart()
	contains(t, s.fail("network", "session/create", bare).Raw, "openai/gpt-7")
	s.fail("network", "session/create", nil)
	w.issuer(fake.IssuerOptions{})
	w.fake.RevokeRefresh()
	for range 2 { // the second server finds the tokens gone
		s = s.restart()
		contains(t, s.fail("auth", "session/create", bare).Raw, "yoi-server login chatgpt", "openai/gpt-7")
	}
	has(t, s.call("session/create", obj{"model": "claude-opus-5"}), "model", `"anthropic/claude-opus-5"`)
	// The first is what invalid_client leaves.
	for _, stored := range []string{`{"chatgpt":{"issuer":"` + w.fake.URL + `"}}`, `{"chatgpt":{"issuer":"http://127.0.0.1:1"}}`, `{"chatg`} {
		w.write("home/.local/state/yoi/logins.json", stored)
		contains(t, s.fail("auth", "session/create", bare).Raw, "openai/gpt-7")
	}
}

func TestAServerFollowsAnothersSignInAtOnce(t *testing.T) {
	w := newSignInWorld(t)
	w.start().signInTo("chatgpt")
	w.fake.RevokeAccess()
	w.fake.RevokeRefresh()
	s, plan := w.start(), obj{"provider": "chatgpt"}
	has(t, s.call("models/list", plan), "problems.#.kind", `["auth"]`)
	w.start().signInTo("chatgpt")
	has(t, s.call("models/list", plan), "problems", `[]`)
}

func TestARefusedLoginLeavesAWaitingOneAlone(t *testing.T) {
	s := newSignInWorld(t).start()
	id, page := s.beginSignIn("chatgpt")
	s.fail("", "auth/login", obj{"provider": "chatgpt", "apiKey": "key"})
	s.call("auth/complete", obj{"url": lastAddress(t, page)})
	has(t, s.result(id), "status", `"ready"`)
}

func TestAUsersOwnProviderNamedChatGPTStaysTheirs(t *testing.T) {
	w := newWorld(t)
	w.configure(`model = ""`)
	w.providers(fmt.Sprintf("[[provider]]\nid = \"chatgpt\"\nscheme = \"openai_chat\"\nbase_url = %q\n", w.fake.URL+"/v1"))
	s := w.start()
	has(t, s.call("providers/list", nil), `providers.#(id=="chatgpt").[billing,login]`, `["metered",["api_key"]]`)
	has(t, s.call("session/create", nil), "billing", `"local"`)
}
