package fake_test

import (
	"context"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"yoi/tests/fake"
)

const hello = `{"model":"m","max_tokens":50,"stream":true,"messages":[{"role":"user","content":"hello"}]}`

func start(t *testing.T, options fake.Options) *fake.Server {
	s := fake.New(options)
	t.Cleanup(s.Close)
	return s
}

// send POSTs a body, or GETs if there is none, and returns the status line and the answer.
func send(ctx context.Context, url, body string) (string, error) {
	request, _ := http.NewRequestWithContext(ctx, http.MethodPost, url, strings.NewReader(body))
	if body == "" {
		request.Method = http.MethodGet
	}
	request.Header.Set("Anthropic-Version", "2023-06-01")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	return response.Status + "\n" + string(answer), err
}

func expect(t *testing.T, url, body, want string) string {
	t.Helper()
	answer, err := send(t.Context(), url, body)
	if err != nil || !strings.Contains(answer, want) {
		t.Errorf("%s: got %v, %s; want %s", url, err, answer, want)
	}
	return answer
}

func TestScriptThenEchoAndOverflow(t *testing.T) {
	s := start(t, fake.Options{Window: 100})
	s.Script(fake.Reply{Text: "ab", Repeat: 3, Whole: true, UseAllOutput: true})
	expect(t, s.URL+"/v1/messages", strings.Replace(hello, "hello", strings.Repeat("山", 98), 1), "101 tokens > 100")
	expect(t, s.URL+"/v1/messages", hello, `"ababab"`)
	expect(t, s.URL+"/v1/messages", hello, `"hello"`)
	if r := s.Requests(); len(r) != 3 || r[0].Rejection != fake.Overflow || r[0].Billed.Input != 0 || r[1].Billed != (fake.Usage{Input: 5, Output: 50}) {
		t.Errorf("recorded %+v", r)
	}
	s.Configure(func(o *fake.Options) { o.Key, o.NoRecord = "key", true })
	if expect(t, s.URL+"/v1/messages", hello, "401"); len(s.Requests()) != 3 {
		t.Error("recording went on")
	}
}

func TestSignatureIsBoundToThePrefix(t *testing.T) {
	s := start(t, fake.Options{})
	s.Script(fake.Reply{Thinking: "Hm.", Text: "Hi."})
	signature := regexp.MustCompile(`"signature":"[^"]+"`).FindString(expect(t, s.URL+"/v1/messages", hello, "200"))
	next := strings.Replace(hello, "}]}", `},{"role":"assistant","content":[{"type":"thinking","thinking":"Hm.",`+signature+`}]},{"role":"user","content":"more"}]}`, 1)
	expect(t, s.URL+"/v1/messages", strings.Replace(next, `"hello"`, `[{"type":"text","text":"hello","cache_control":{}}]`, 1), "200")
	expect(t, s.URL+"/v1/messages", strings.Replace(next, "hello", "edited", 1), "bound to a different conversation")
	expect(t, s.URL+"/v1/messages", strings.Replace(next, `"stream"`, `"system":"new","stream"`, 1), "bound to a different conversation")
}

func TestFaultsStrikeAfterTheirDeltas(t *testing.T) {
	s := start(t, fake.Options{})
	for _, fault := range []fake.Fault{fake.StreamError, fake.Cut, fake.Drop} {
		s.Script(fake.Reply{Text: "a b c", Fault: fault, After: 2})
		answer, err := send(t.Context(), s.URL+"/v1/messages", hello)
		if strings.Count(answer, "text_delta") != 2 || strings.Contains(answer, "_stop") ||
			(err != nil) != (fault == fake.Drop) || strings.Contains(answer, "overloaded_error") != (fault == fake.StreamError) {
			t.Errorf("%s: got %v, %s", fault, err, answer)
		}
	}
}

func TestHeldReplyEndsByLeavingOrRelease(t *testing.T) {
	for _, fault := range []fake.Fault{fake.Hang, fake.Silence} {
		s, release := start(t, fake.Options{}), make(chan struct{})
		s.Script(fake.Reply{Fault: fault}, fake.Reply{Fault: fault, Release: release})
		ctx, leave := context.WithCancel(t.Context())
		go send(ctx, s.URL+"/v1/messages", hello)
		s.WaitRequest(t.Context(), 1)
		leave()
		s.WaitLeft(t.Context(), 1)
		go func() {
			s.WaitRequest(t.Context(), 2)
			close(release)
		}()
		if expect(t, s.URL+"/v1/messages", hello, "message_stop"); s.Requests()[1].Left {
			t.Error("a client that stayed is said to have left")
		}
	}
}

func TestChatGPTBackend(t *testing.T) {
	const call = `{"model":"m","stream":true,"store":false,"input":[{"role":"user","content":"hello"}]}`
	s := start(t, fake.Options{})
	url := s.URL + fake.CodexPath
	s.Script(fake.Reply{Error: &fake.Error{Name: fake.Quota, ResetsAt: 99}}, fake.Reply{Error: &fake.Error{Name: fake.Overflow}})
	expect(t, url+"/responses", call, `"resets_at":99`)
	if answer := expect(t, url+"/responses", call, "context_length_exceeded"); !strings.HasPrefix(answer, "200") {
		t.Errorf("an overflow came as %s", answer)
	}
	expect(t, url+"/models?client_version=1", "", `"slug":"model"`)
	s.Login(0)
	expect(t, url+"/responses", call, "401")
	const refresh = `{"client_id":"app_EMoamEEZ73f0CkXaXp7hrann","grant_type":"refresh_token","refresh_token":"refresh-secret-1"}`
	expect(t, s.URL+fake.TokenPath, refresh, "refresh-secret-2")
	expect(t, s.URL+fake.TokenPath, refresh, "refresh_token_reused")
}

func TestStandsInForADaemon(t *testing.T) {
	s := start(t, fake.Options{Models: []fake.Model{{ID: "small", Window: 4096}}})
	expect(t, s.URL+"/api/tags", "", "small:latest")
	expect(t, s.URL+"/api/show", `{"model":"small:latest"}`, `"fake.context_length":200000`)
	expect(t, s.URL+"/api/show", `{"model":"absent"}`, "404")
	expect(t, s.URL+"/api/ps", "", "[]")
	expect(t, s.URL+"/api/chat", `{"model":"small","messages":[]}`, "load")
	expect(t, s.URL+"/api/ps", "", `"context_length":4096`)
	if len(s.Requests()) != 0 || len(s.Others()) != 6 {
		t.Errorf("recorded %d calls and %d others", len(s.Requests()), len(s.Others()))
	}
}
