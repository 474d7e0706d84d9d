package tests

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/klauspost/compress/zstd"
	"github.com/tidwall/gjson"

	"yoi/tests/fake"
)

// codexDifferences has the reason for each way in which our requests differ from the Codex CLI's.
var codexDifferences = map[string]string{
	"body input":                           "The CLI opens with its own instructions and a description of the environment.",
	"body instructions":                    "Our system prompt goes here, as other clients' do. The CLI sends a developer message.",
	"body tools":                           "Each program has its own tools.",
	"body tool_choice":                     "auto is the API's default.",
	"body reasoning.summary":               "Without a summary there would be no thinking blocks to show.",
	"body client_metadata":                 "It describes the CLI's installation and features.",
	"header originator":                    "We give our own name.",
	"header user-agent":                    "We give our own name.",
	"header accept-encoding":               "Go's HTTP client decodes only gzip.",
	"header x-codex-beta-features":         "It asks for compaction by the backend. Our summaries must work with any provider.",
	"header x-codex-exclude":               "It trims the response, and is not documented. We ignore the fields that we do not need.",
	"header x-codex-exclude-stream-fields": "The same as x-codex-exclude, for the events of the stream.",
	"header x-codex-routing-hint":          "It repeats the body's model, and is not documented.",
	"header x-codex-turn-metadata":         "It identifies the CLI's installation, which we do not have.",
	"header x-codex-window-id":             "It adds the CLI's count of context windows to session-id, which we send.",
}

var codexHTTPDifferences = map[string]string{"header content-length": "The bodies differ."}

var codexSocketDifferences = map[string]string{
	"call 1, body previous_response_id": "The CLI warms the connection with a request that generates nothing. We send nothing before the user does.",
	"header sec-websocket-extensions":   "Both offer compression. Only the CLI's library can use a smaller window for it.",
	"header sec-websocket-key":          "It is random.",
}

const codexCLIConfig = `model = "gpt-5.5"
chatgpt_base_url = "%[1]s/backend-api/"
openai_base_url = "%[1]s/backend-api/codex"
check_for_update_on_startup = false
analytics.enabled = false
otel = { exporter = "none", trace_exporter = "none", metrics_exporter = "none" }
features = { apps = false, plugins = false, remote_plugin = false, daemon_auto_start = false, in_app_updates = false }
`

// A codexMock answers each turn with two replies, and notes what the calls are made of. The fake would refuse the CLI's own tools.
type codexMock struct {
	sockets bool

	mu    sync.Mutex
	calls []map[string]string
}

func (m *codexMock) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch {
	case r.URL.Path == fake.AccountsPath:
		io.WriteString(w, jsonOf(obj{"account_ordering": []string{fake.Account}, "default_account_id": fake.Account, "accounts": []obj{
			{"id": fake.Account, "plan_type": "plus", "workspace_backend_origin": "https://" + r.Host, "account_routing_override": "us"},
		}}))
	case r.URL.Path != fake.CodexPath+"/responses":
		http.NotFound(w, r)
	case r.Method == http.MethodPost:
		body, _ := io.ReadAll(r.Body)
		if r.Header.Get("Content-Encoding") == "zstd" {
			body, _ = zstd.DecodeTo(nil, body)
		}
		w.Header().Set("X-Codex-Turn-State", "state")
		for _, event := range m.answer(r, body) {
			fmt.Fprintf(w, "data: %s\n\n", jsonOf(event))
		}
	case m.sockets:
		m.serveSocket(w, r)
	default:
		w.WriteHeader(http.StatusUpgradeRequired)
	}
}

func (m *codexMock) serveSocket(w http.ResponseWriter, r *http.Request) {
	conn, err := websocket.Accept(w, r, nil)
	if err != nil {
		return
	}
	defer conn.CloseNow()
	conn.SetReadLimit(-1)
	for _, frame, err := conn.Read(r.Context()); err == nil; _, frame, err = conn.Read(r.Context()) {
		events := []obj{{"type": "response.created", "response": obj{"id": "warm"}}, {"type": "response.completed", "response": obj{"id": "warm"}}}
		if gjson.GetBytes(frame, "generate").Type != gjson.False {
			events = append([]obj{
				{"type": "codex.rate_limits", "rate_limits": obj{"primary": obj{"used_percent": 1, "window_minutes": 300}}},
				{"type": "response.metadata", "headers": obj{"x-codex-turn-state": "state"}},
			}, m.answer(r, frame)...)
		}
		for _, event := range events {
			conn.Write(r.Context(), websocket.MessageText, []byte(jsonOf(event)))
		}
	}
}

func (m *codexMock) answer(r *http.Request, body []byte) []obj {
	first := m.note(r, body)%2 == 1
	text := map[bool]string{true: "I will look first.", false: "Done."}[first]
	response := obj{"id": fmt.Sprint("resp_", first), "end_turn": !first}
	return []obj{
		{"type": "response.created", "response": response},
		{"type": "response.output_item.done", "item": obj{
			"type": "message", "id": "msg_1", "role": "assistant", "phase": "commentary", "content": []obj{{"type": "output_text", "text": text}},
		}},
		{"type": "response.completed", "response": response},
	}
}

// note flattens a call, with one word for the conversation's id, and returns its number.
func (m *codexMock) note(r *http.Request, data []byte) int {
	body, call := gjson.ParseBytes(data), map[string]string{}
	for name := range r.Header {
		call["header "+strings.ToLower(name)] = r.Header.Get(name)
	}
	for name, value := range body.Map() {
		members := map[string]gjson.Result{"": value}
		if name == "reasoning" || name == "text" {
			members = value.Map()
		}
		for inner, value := range members {
			call[strings.TrimSuffix("body "+name+"."+inner, ".")] = value.Raw
		}
	}
	call["the turn's state"] = r.Header.Get("X-Codex-Turn-State") + body.Get("client_metadata.x-codex-turn-state").Str
	last := body.Get("input|@reverse|0")
	call["the last input item"] = last.Get("[type,role,phase,content.0.type,content.0.text]").Raw
	for name, value := range call {
		call[name] = strings.ReplaceAll(value, r.Header.Get("Session-Id"), "SESSION")
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.calls = append(m.calls, call)
	return len(m.calls)
}

// serveTLS returns a server and its authority's certificate. The CLI takes neither plain HTTP nor httptest's own certificate.
func serveTLS(t *testing.T, handler http.Handler) (url, authority string) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	root := &x509.Certificate{Subject: pkix.Name{CommonName: "root"}, IsCA: true, BasicConstraintsValid: true, NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour)}
	leaf := &x509.Certificate{Subject: pkix.Name{CommonName: "mock"}, IPAddresses: []net.IP{{127, 0, 0, 1}}, NotBefore: root.NotBefore, NotAfter: root.NotAfter}
	sign := func(certificate *x509.Certificate) []byte {
		signed, err := x509.CreateCertificate(rand.Reader, certificate, root, key.Public(), key)
		must(t, err)
		return signed
	}
	server := httptest.NewUnstartedServer(handler)
	server.TLS = &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{sign(leaf)}, PrivateKey: key}}}
	server.StartTLS()
	t.Cleanup(server.Close)
	return server.URL, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: sign(root)}))
}

func TestEachDifferenceFromTheCodexCLIHasAReason(t *testing.T) {
	t.Parallel()
	t.Run("HTTP", func(t *testing.T) { compareWithCodex(t, false, codexDifferences, codexHTTPDifferences) })
	t.Run("WebSocket", func(t *testing.T) { compareWithCodex(t, true, codexDifferences, codexSocketDifferences) })
}

func compareWithCodex(t *testing.T, sockets bool, always, onThisTransport map[string]string) {
	reasons := maps.Clone(always)
	maps.Copy(reasons, onThisTransport)
	program := installed(t, "YOI_TEST_CODEX")
	if runtime.GOOS != "linux" {
		t.Skip("only on Linux does Go take its certificates from SSL_CERT_FILE")
	}
	w, mock := newWorld(t), &codexMock{sockets: sockets}
	url, authority := serveTLS(t, mock)
	w.signIn(time.Hour)
	w.write("authority.pem", authority)
	w.write("home/.codex/config.toml", fmt.Sprintf(codexCLIConfig, url))
	w.write("home/.config/yoi/providers.toml", fmt.Sprintf("[[provider]]\nid = \"codex\"\nbase_url = %q\n", url+fake.CodexPath))
	w.codexSettings("options = { websocket = true, zstd = true }")
	w.write("home/.config/yoi/models.toml", "")
	// Whatever else the CLI may want ends at the fake.
	w.env = append(w.env, "SSL_CERT_FILE="+w.path("authority.pem"), "CODEX_CA_CERTIFICATE="+w.path("authority.pem"),
		"HTTPS_PROXY="+w.fake.URL, "HTTP_PROXY="+w.fake.URL, "NO_PROXY=127.0.0.1")

	cli := exec.CommandContext(w.ctx(), program, "exec", "--skip-git-repo-check", "Go")
	cli.Env, cli.Dir = w.env, w.cwd
	if output, err := cli.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	s := w.open(obj{"model": "codex/gpt-5.5", "cwd": "."})
	has(t, s.send("Go"), "text", `"Done."`)
	mock.mu.Lock()
	defer mock.mu.Unlock()
	if len(mock.calls) != 4 {
		t.Fatalf("the two turns made %d calls", len(mock.calls))
	}

	equal(t, mock.calls[3]["body previous_response_id"] != "" && mock.calls[3]["body input"] == "[]", sockets)
	unseen := maps.Clone(reasons)
	for i, theirs := range mock.calls[:2] {
		ours, both := mock.calls[2+i], maps.Clone(theirs)
		maps.Copy(both, ours)
		for _, name := range slices.Sorted(maps.Keys(both)) {
			if ours[name] == theirs[name] {
				continue
			}
			report, inCall := t.Logf, fmt.Sprintf("call %d, %s", i+1, name)
			reason := reasons[name] + reasons[inCall]
			if reason == "" {
				report = t.Errorf
			}
			delete(unseen, name)
			delete(unseen, inCall)
			report("%s: the CLI has %.100q, we have %.100q. Reason: %s", inCall, theirs[name], ours[name], reason)
		}
	}
	equal(t, unseen, map[string]string{})
}
