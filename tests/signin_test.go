package tests

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"yoi/tests/fake"
)

const (
	keysFile   = "home/.local/state/yoi/keys.json"
	loginsFile = "home/.local/state/yoi/logins.json"
)

var chatgpt = obj{"provider": "chatgpt"}

// newSignInWorld has no default model, and the fake in place of each provider that its tests sign in to.
func newSignInWorld(t *testing.T) *world {
	w := newWorld(t)
	w.configure(`model = ""`)
	w.providers(w.fake.SignInProviders())
	w.env = append(w.env, "OPENAI_BASE_URL="+w.fake.URL+"/v1")
	return w
}

func (w *world) issuer(options fake.IssuerOptions) {
	w.fake.Configure(func(o *fake.Options) { o.Issuer = options })
}

// beginSignIn returns the id of a waiting auth/login, and its page.
func (s *server) beginSignIn(provider string) (id int, page string) {
	s.t.Helper()
	id = s.post("auth/login", obj{"provider": provider})
	params := s.await("auth/open").Get("params")
	equal(s.t, params.Get("provider").Str, provider)
	return id, params.Get("url").Str
}

// signInTo plays the browser, and returns the whole response.
func (s *server) signInTo(provider string) gjson.Result {
	s.t.Helper()
	id, page := s.beginSignIn(provider)
	_, _, shown := visit(s.t, lastAddress(s.t, page))
	contains(s.t, shown, "You can close this page")
	return s.reply(id)
}

// visit follows no redirect.
func visit(t testing.TB, address string) (status int, location, body string) {
	t.Helper()
	request, err := http.NewRequest(http.MethodGet, address, nil)
	must(t, err)
	response, err := http.DefaultTransport.RoundTrip(request)
	must(t, err)
	defer response.Body.Close()
	data, _ := io.ReadAll(response.Body)
	return response.StatusCode, response.Header.Get("Location"), string(data)
}

// lastAddress returns where a sign-in page sends the browser.
func lastAddress(t testing.TB, page string) string {
	t.Helper()
	status, location, body := visit(t, page)
	if status != http.StatusFound {
		t.Fatalf("the page answered %d: %s", status, body)
	}
	return location
}

func callbackOf(t testing.TB, page string) *url.URL {
	address, err := url.Parse(page)
	must(t, err)
	address, err = url.Parse(address.Query().Get("redirect_uri"))
	must(t, err)
	return address
}

// showsNoSecret ends the server, and looks through all that it has written.
func (s *server) showsNoSecret() {
	s.t.Helper()
	s.finish()
	shown := s.stderr.String()
	for _, m := range s.all() {
		shown += m.Raw
	}
	lacks(s.t, shown, secret, fake.SecretMark)
}

func TestAKeyIsCheckedBeforeItIsStored(t *testing.T) {
	w := newWorld(t)
	w.fake.Configure(func(o *fake.Options) { o.Key = secret })
	text := ""
	for _, format := range formats {
		base := w.fake.URL + map[string]string{fake.Chat: "/v1", fake.Responses: "/v1"}[format]
		text += fmt.Sprintf("[[provider]]\nid = \"k-%s\"\nscheme = %[1]q\nbase_url = %q\nauth = \"api_key\"\n", format, base)
	}
	w.providers(text)
	s := w.start("--log-level", "debug")
	for _, format := range formats {
		id := "k-" + format
		contains(t, s.fail("auth", "auth/login", obj{"provider": id, "apiKey": secret + "-not"}).Raw, "was not stored")
		has(t, s.call("providers/list", nil), `providers.#(id=="`+id+`").[status,login]`, `["not_configured",["api_key"]]`)
		has(t, s.call("auth/login", obj{"provider": id, "apiKey": " " + secret + "\n"}), "id", `"`+id+`"`, "status", `"ready"`, "notice", "")
		s.fail("auth", "auth/login", obj{"provider": id, "apiKey": "not-a-key"})
		has(t, gjson.Parse(w.read(keysFile)), id, `"`+secret+`"`)
		has(t, s.call("auth/logout", obj{"provider": id}), "status", `"not_configured"`, "notice", "")
	}
	contains(t, s.call("auth/logout", obj{"provider": "k-gemini"}).Raw, "No key or sign-in was stored")
	equal(t, len(w.fake.Requests()), 0)
	s.showsNoSecret()

	_, stderr, status := w.run("not-a-key", "login", "k-anthropic")
	equal(t, status, 1)
	contains(t, stderr, "was not stored")
}

func TestAKeyThatCannotBeCheckedIsStoredWithANotice(t *testing.T) {
	w := newWorld(t)
	w.fake.Configure(func(o *fake.Options) { o.Key, o.PublicModels = secret, true })
	w.fake.Handle("/drops/", func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	w.fake.Handle("/status/{code}/", func(out http.ResponseWriter, r *http.Request) {
		http.Error(out, "Not for "+r.Header.Get("Authorization"), int(gjson.Parse(r.PathValue("code")).Int()))
	})
	w.env = append(w.env, "GROQ_API_KEY=other")
	s := w.start("--log-level", "debug")
	for path, why := range map[string]string{
		"/drops": "cannot reach", "/v1": "without a key too", "/absent": "no free request", "/status/403": "Not for Bearer ***", "/status/503": "HTTP 503",
	} {
		w.providers(fmt.Sprintf("[[provider]]\nid = \"groq\"\nbase_url = %q\n", w.fake.URL+path))
		result := s.call("auth/login", obj{"provider": "groq", "apiKey": secret + path})
		contains(t, result.Get("notice").Str, "could not be checked", why, "GROQ_API_KEY is also set")
		contains(t, w.read(keysFile), secret+path)
	}
	contains(t, s.call("auth/logout", obj{"provider": "groq"}).Raw, "GROQ_API_KEY is still set")

	w.providers(w.fake.SignInProviders()) // OpenRouter's list is public, so it has another request
	s.fail("auth", "auth/login", obj{"provider": "openrouter", "apiKey": "not-a-key"})
	has(t, s.call("auth/login", obj{"provider": "openrouter", "apiKey": secret}), "notice", "")
	s.showsNoSecret()
}

func TestAKeyCheckCanBeCancelledButOutlivesTheInput(t *testing.T) {
	w := newWorld(t)
	asked, release := make(chan struct{}, 3), make(chan struct{})
	slow := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		asked <- struct{}{}
		select {
		case <-release:
		case <-r.Context().Done():
		}
	}))
	t.Cleanup(slow.Close)
	w.env = append(w.env, "OPENAI_BASE_URL="+slow.URL)
	s := w.start()
	id := s.post("auth/login", obj{"provider": "openai", "apiKey": secret})
	<-asked
	s.call("$/cancelRequest", obj{"id": id})
	contains(t, s.reply(id).Get("error.message").Str, "cancelled")
	equal(t, w.exists(keysFile), false)

	id = s.post("auth/login", obj{"provider": "openai", "apiKey": secret})
	s.stdin.Close()
	<-asked
	close(release)
	has(t, s.result(id), "status", `"ready"`)
}

func TestBadLoginsNameTheirCause(t *testing.T) {
	w := newSignInWorld(t)
	s := w.start("--log-level", "debug")
	for _, c := range []struct {
		kind, method string
		params       obj
		cause        string
	}{
		{"", "auth/login", obj{"provider": secret}, "must be one of ollama, codex, chatgpt"},
		{"", "auth/logout", obj{"provider": secret}, "must be one of"},
		{"", "auth/login", obj{"provider": "openai"}, "needs an API key"},
		{"", "auth/login", obj{"provider": "openai", "apiKey": []string{secret}}, "apiKey"},
		{"", "auth/login", obj{"provider": "chatgpt", "apiKey": secret}, "takes no API key"},
		{"", "auth/login", obj{"provider": "codex"}, "signing in to chatgpt"},
		{"", "auth/login", obj{"provider": "t-gemini", "apiKey": secret}, "takes no key"},
		{"auth", "auth/login", obj{"provider": "openai", "apiKey": " "}, "is empty"},
		{"auth", "auth/login", obj{"provider": "openai", "apiKey": secret + "\nmore"}, "line break"},
		{"auth", "auth/login", obj{"provider": "openai", "apiKey": "sk-ant-oat01-" + secret}, "Pro/Max"},
		{"", "auth/complete", obj{"url": secret}, "whole address"},
		{"", "auth/complete", obj{"url": w.fake.URL + "/auth/callback?code=" + secret}, "no sign-in is waiting"},
	} {
		contains(t, s.fail(c.kind, c.method, c.params).Get("message").Str, c.cause)
	}
	equal(t, len(w.fake.Others()), 0)
	w.write(loginsFile, `{"chatgpt": "`+secret)
	contains(t, s.fail("auth", "auth/login", chatgpt).Raw, "logins.json is damaged")
	w.providers("[[provider]]\nid = \"chatgpt\"\nissuer = \"nowhere\"\n")
	contains(t, s.fail("config", "auth/login", chatgpt).Raw, "providers.toml:3", "issuer")
	s.showsNoSecret()
}

func TestOpenRouterMakesAKeyInTheBrowser(t *testing.T) {
	w := newSignInWorld(t)
	w.fake.Configure(func(o *fake.Options) { o.Key = secret })
	s := w.start("--log-level", "debug")
	w.issuer(fake.IssuerOptions{Redirect: map[string]string{"code": fake.SecretMark + "stale"}})
	contains(t, s.signInTo("openrouter").Get("error.message").Str, "HTTP 403")
	w.issuer(fake.IssuerOptions{})
	has(t, s.signInTo("openrouter"), "result.[status,login,billing]", `["ready",["browser","api_key"],"metered"]`)
	has(t, s.call("session/create", nil), "billing", `"local"`)
	s.call("session/create", about(obj{"model": "openrouter/model"}))
	s.send("Hello")
	s.showsNoSecret()
}

func TestAWaitingSignInEndsAndFreesItsPort(t *testing.T) {
	t.Parallel()
	for name, end := range map[string]func(s *server, id int){
		"cancel":   func(s *server, id int) { s.post("$/cancelRequest", obj{"id": id}) },
		"shutdown": func(s *server, _ int) { s.post("shutdown", nil) },
		"stdin":    func(s *server, _ int) { s.stdin.Close() },
		"logout":   func(s *server, _ int) { s.post("auth/logout", chatgpt) },
		"another":  func(s *server, _ int) { s.post("auth/login", obj{"provider": "ChatGPT"}) },
	} {
		t.Run(name, func(t *testing.T) {
			s := newSignInWorld(t).start()
			id, page := s.beginSignIn("chatgpt")
			// Browsers open connections that they may never use.
			spare, err := net.Dial("tcp", callbackOf(t, page).Host)
			must(t, err)
			defer spare.Close()
			s.call("session/create", about(obj{"model": "t-anthropic/m"}))
			s.send("Meanwhile")
			has(t, s.call("providers/list", nil), `providers.#(id=="chatgpt").status`, `"not_configured"`)

			end(s, id)
			has(t, s.reply(id), "error.data.[kind,provider]", `["auth","chatgpt"]`)
			io.WriteString(spare, "GET / HTTP/1.0\r\n\r\n")
			answer, _ := io.ReadAll(spare)
			equal(t, string(answer), "")
			s.finish()
		})
	}
}

func TestASignInTakesAnotherPortIfItsOwnIsBusy(t *testing.T) {
	w := newSignInWorld(t)
	taken := strings.TrimPrefix(w.fake.URL, "http://127.0.0.1:")
	w.providers(strings.Replace(w.fake.SignInProviders(), "login_port = 0", "login_port = "+taken, 1))
	has(t, w.start().signInTo("chatgpt"), "result.status", `"ready"`)
}

func TestTheLastAddressCanBePastedBack(t *testing.T) {
	w := newSignInWorld(t)
	s := w.start("--log-level", "debug")
	other, otherPage := s.beginSignIn("openrouter")
	id, page := s.beginSignIn("chatgpt")
	last := lastAddress(t, page)
	for _, wrong := range []string{strings.Replace(last, "state=", "state=x", 1), strings.Replace(last, "code=", "kode=", 1), callbackOf(t, page).String()} {
		contains(t, s.fail("", "auth/complete", obj{"url": wrong}).Raw, "not the end of a sign-in")
		status, _, _ := visit(t, wrong)
		equal(t, status, http.StatusBadRequest)
	}
	s.fail("", "auth/complete", obj{"url": page})
	s.call("auth/complete", obj{"url": " " + strings.TrimPrefix(last, "http://") + "\n"})
	has(t, s.result(id), "status", `"ready"`)
	s.post("auth/complete", obj{"url": lastAddress(t, otherPage)})
	s.showsNoSecret()
	has(t, s.result(other), "status", `"ready"`)
}

func TestTheLoginCommandTakesAPastedAddress(t *testing.T) {
	w := newSignInWorld(t)
	for _, args := range [][]string{{"login", "chatgpt"}, {"login", "openrouter", "--browser"}} {
		login := w.command(args...)
		stdin, err := login.StdinPipe()
		must(t, err)
		stderr, err := login.StderrPipe()
		must(t, err)
		must(t, login.Start())
		lines := bufio.NewReader(stderr)
		lines.ReadString('\n')
		page, _ := lines.ReadString('\n')
		fmt.Fprintf(stdin, "\nnonsense\n%s\n", lastAddress(t, strings.TrimSpace(page)))
		said, _ := io.ReadAll(lines)
		must(t, login.Wait())
		contains(t, string(said), "must be the whole address", "the default")
		lacks(t, string(said), fake.SecretMark)

		stdout, _, _ := w.run("", "ask", "--model", args[1]+"/model", "Hello")
		equal(t, stdout, "Hello\n")
		for _, want := range []string{"is removed", "no key is stored"} {
			_, said, _ := w.run("", "logout", args[1])
			contains(t, said, want)
		}
	}
	_, said, _ := w.run("", "login", "openai", "--browser")
	contains(t, said, "needs an API key")
}

func TestARealBrowserFollowsTheRedirect(t *testing.T) {
	chromium := installed(t, "YOI_TEST_CHROMIUM")
	w := newSignInWorld(t)
	s := w.start()
	id, page := s.beginSignIn("chatgpt")
	browser := exec.CommandContext(w.ctx(), chromium, "--headless", "--no-sandbox", "--disable-gpu",
		"--user-data-dir="+w.path("browser"), "--no-proxy-server", "--disable-background-networking",
		"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--dump-dom", page)
	browser.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + w.path("home")}
	shown, err := browser.Output()
	must(t, err)
	contains(t, string(shown), "You can close this page")
	has(t, s.result(id), "status", `"ready"`)
}
