// Package fake is a scriptable model provider on loopback. It speaks every wire format that yoi-server does and,
// like the real services, answers an illegal request with a 400. It shares no code with the server that it checks.
package fake

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"

	"github.com/coder/websocket"
	"github.com/klauspost/compress/zstd"
)

// The wire formats. The ChatGPT backend is Responses under CodexPath.
const (
	Anthropic = "anthropic"
	Chat      = "openai_chat"
	Responses = "openai_responses"
	Gemini    = "gemini"
	Ollama    = "ollama"
)

// Paths below Server.URL. The base URL is URL itself for Anthropic, Gemini and Ollama, and URL + "/v1" for OpenAI.
const (
	CodexPath = "/backend-api/codex"
	TokenPath = "/oauth/token"
	// PlanPath is the base URL of Sign in with ChatGPT, whose issuer is URL itself.
	PlanPath = "/plan/v1"
	// UsagePath and AccountsPath have no route until a test adds one.
	AccountsPath = "/backend-api/wham/accounts/check"
	UsagePath    = "/backend-api/wham/usage"
)

// Options shape a Server. The zero value works.
type Options struct {
	// Models are listed, by default one named "model". Calls may name any other too.
	Models []Model
	// PageSize is the most models on a page, in the formats that have pages.
	PageSize int
	// Window is the most input tokens that a call may have. Zero is no limit.
	Window int
	// TokensPerMinute is the most that a call's input and output limit may add up to, as on Groq. Zero is no limit.
	TokensPerMinute int
	// Blind refuses images as OpenRouter does for a model that takes none.
	Blind bool
	// Key, if set, must come with every request in its format's header.
	Key string
	// PublicModels lists the models to anyone, as OpenRouter does.
	PublicModels bool
	// Issuer shapes the sign-ins through a browser.
	Issuer IssuerOptions
	// Respond answers when the script is empty. Without it the last user text is echoed.
	Respond func(Request) Reply
	// OnRefresh runs after a refresh token is spent and before the answer is sent.
	OnRefresh func()
	// NoSockets refuses to open a WebSocket. Forgetful knows no previous_response_id on one.
	NoSockets, Forgetful bool
	// NoRecord keeps no requests, for long runs.
	NoRecord bool
}

// A Server is a running fake. It is safe for concurrent use.
type Server struct {
	URL string

	http *httptest.Server
	mux  *http.ServeMux
	stop context.CancelFunc
	// closing ends when Close begins, to release replies that hang.
	closing <-chan struct{}

	mu      sync.Mutex
	changed chan struct{} // closed and replaced by every update
	options Options
	script  []Reply
	count   int
	calls   []*Request
	others  []Request
	loaded  []string
	logins  logins
	issuer  issuer
	sockets []*websocket.Conn
}

// New starts a Server on a free loopback port.
func New(options Options) *Server {
	ctx, stop := context.WithCancel(context.Background())
	s := &Server{options: options, mux: http.NewServeMux(), changed: make(chan struct{}), stop: stop, closing: ctx.Done()}
	s.route("POST /v1/messages", Anthropic, s.call)
	s.route("POST /v1/chat/completions", Chat, s.call)
	for _, base := range []string{"/v1", CodexPath, PlanPath} {
		s.route("POST "+base+"/responses", Responses, s.call)
		s.mux.HandleFunc("GET "+base+"/responses", s.serveSocket)
	}
	s.route("POST /v1beta/models/{method}", Gemini, s.call)
	s.route("POST /api/chat", Ollama, s.loadOrCall)
	s.route("POST "+TokenPath, "", s.other(s.refresh))
	s.routeListings()
	s.routeIssuer()
	s.routeKeyPage()
	s.route("/", "", s.other(func(r Request) (int, any) {
		return http.StatusNotFound, object{"error": "no such path: " + r.Path}
	}))
	s.http = httptest.NewServer(s.mux)
	s.URL = s.http.URL
	return s
}

// Close ends the replies in flight and stops the server.
func (s *Server) Close() {
	s.stop()
	s.http.CloseClientConnections()
	s.http.Close()
}

// Handle adds a route of the caller's own.
func (s *Server) Handle(pattern string, handler http.HandlerFunc) { s.mux.Handle(pattern, handler) }

// Configure changes the options of a running server.
func (s *Server) Configure(change func(*Options)) { s.update(func() { change(&s.options) }) }

// Script queues replies, one for each legal call. A rejected call uses none.
func (s *Server) Script(replies ...Reply) {
	s.update(func() { s.script = append(s.script, replies...) })
}

// Requests returns the calls to a model so far, rejected ones too.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	requests := make([]Request, len(s.calls))
	for i, r := range s.calls {
		requests[i] = *r
	}
	return requests
}

// Others returns the requests that were not calls: listings, refreshes, handshakes and unknown paths.
func (s *Server) Others() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.others)
}

// WaitRequest waits for the n-th call, counted from 1.
func (s *Server) WaitRequest(ctx context.Context, n int) (Request, error) {
	return s.wait(ctx, n, func(*Request) bool { return true })
}

// WaitLeft waits until the client of the n-th call has left before the reply's end.
func (s *Server) WaitLeft(ctx context.Context, n int) (Request, error) {
	return s.wait(ctx, n, func(r *Request) bool { return r.Left })
}

func (s *Server) wait(ctx context.Context, n int, ready func(*Request) bool) (Request, error) {
	for {
		s.mu.Lock()
		if i := slices.IndexFunc(s.calls, func(r *Request) bool { return r.N == n && ready(r) }); i >= 0 {
			defer s.mu.Unlock()
			return *s.calls[i], nil
		}
		changed := s.changed
		s.mu.Unlock()
		select {
		case <-changed:
		case <-ctx.Done():
			return Request{}, fmt.Errorf("waiting for call %d: %w", n, ctx.Err())
		}
	}
}

func (s *Server) update(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
	close(s.changed)
	s.changed = make(chan struct{})
}

func (s *Server) settings() Options {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.options
}

type handler func(context.Context, http.ResponseWriter, *Request)

func (s *Server) route(pattern, format string, handle handler) {
	s.mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err == nil && r.Header.Get("Content-Encoding") == "zstd" && strings.HasPrefix(r.URL.Path, CodexPath) {
			body, err = zstd.DecodeTo(nil, body)
		}
		if err == nil {
			handle(r.Context(), w, &Request{Format: format, Path: r.URL.RequestURI(), Header: r.Header, Body: string(body)})
		}
	})
}

// other serves a request that is not a call.
func (s *Server) other(answer func(Request) (status int, body any)) handler {
	return func(_ context.Context, w http.ResponseWriter, r *Request) {
		s.update(func() {
			if !s.options.NoRecord {
				s.others = append(s.others, *r)
			}
		})
		if refusal := s.authorize(r); refusal != nil {
			refusal.write(w, r)
			return
		}
		status, body := answer(*r)
		writeJSON(w, status, encode(body))
	}
}

func (s *Server) call(ctx context.Context, w http.ResponseWriter, r *Request) {
	options := s.settings()
	illegal := r.parse()
	refusal := cmp.Or(s.authorize(r), illegal, r.checkHeaders(), options.checkLimits(r))
	var reply *Reply
	s.update(func() {
		s.count++
		r.N = s.count
		if !options.NoRecord {
			s.calls = append(s.calls, r)
		}
		switch {
		case refusal != nil:
			r.Rejection, reply = refusal.Error(), &Reply{Error: refusal}
		case len(s.script) > 0:
			reply, s.script = new(s.script[0]), s.script[1:]
		case options.Respond == nil:
			reply = &Reply{Text: r.LastUserText()}
		}
	})
	if reply == nil {
		reply = new(options.Respond(*r))
	}
	out := newStream(ctx, w, r, *reply, s.closing)
	if !out.refused() {
		s.update(func() { r.Billed = out.usage })
	}
	if out.run(); out.left {
		s.update(func() { r.Left = true })
	}
}

func (s *Server) authorize(r *Request) *Error {
	key, _ := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
	switch r.Format {
	case Anthropic:
		key += r.Header.Get("X-Api-Key") // sending both is wrong too
	case Gemini:
		key = r.Header.Get("X-Goog-Api-Key")
	case Ollama, "":
		return nil
	}
	if r.plan() {
		return s.admitToPlan(key)
	}
	want := s.settings().Key
	if s.settings().PublicModels && strings.Contains(r.Path, "/models") && r.Body == "" {
		return nil
	}
	if r.codex() && !s.signedIn(key, r.Header.Get("Chatgpt-Account-Id")) || !r.codex() && want != "" && key != want {
		return &Error{Name: Auth}
	}
	return nil
}

func (o Options) checkLimits(r *Request) *Error {
	model, _ := o.find(r.Model)
	if window := cmp.Or(model.Window, o.Window); window > 0 && r.InputTokens > window {
		return &Error{Name: Overflow, tokens: r.InputTokens, window: window}
	}
	if model.MaxOutput > 0 && r.MaxTokens > model.MaxOutput {
		return invalid("max_tokens: %d > %d, which is the maximum allowed number of output tokens", r.MaxTokens, model.MaxOutput)
	}
	if requested := r.InputTokens + r.MaxTokens; o.TokensPerMinute > 0 && requested > o.TokensPerMinute {
		return &Error{Name: RateLimit, Status: http.StatusRequestEntityTooLarge, Message: fmt.Sprintf(
			"Request too large for model `%s` on tokens per minute (TPM): Limit %d, Requested %d, please reduce your message size", r.Model, o.TokensPerMinute, requested)}
	}
	if o.Blind && len(r.Blocks(typeImage)) > 0 {
		return &Error{Status: http.StatusNotFound, Message: "No endpoints found that support image input"}
	}
	return nil
}
