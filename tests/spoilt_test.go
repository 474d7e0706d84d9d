package tests

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/coder/websocket"
	"github.com/tidwall/gjson"

	"yoi/tests/fake"
)

// The monitor holds each block and tool call to being closed exactly once.
func TestSpoiltRecordingsNeverPassForWhole(t *testing.T) {
	t.Parallel()
	t.Run("HTTP", func(t *testing.T) { spoilRecordings(t, false) })
	t.Run("WebSocket", func(t *testing.T) { spoilRecordings(t, true) })
}

func spoilRecordings(t *testing.T, sockets bool) {
	cases, _ := filepath.Glob("../../shared/recordings/*/*/response.sse")
	if _, err := os.Stat("../../shared"); err != nil {
		t.Skip("the recordings are in ../shared, which is absent")
	}
	equal(t, len(cases) > 100, true)
	w := newWorld(t)
	var serve atomic.Pointer[http.HandlerFunc]
	var calls, handshakes atomic.Int32
	provider := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet {
			handshakes.Add(1)
		}
		(*serve.Load())(out, r)
	}))
	t.Cleanup(provider.Close)
	entries := ""
	for _, format := range formats {
		entries += fmt.Sprintf("[[provider]]\nid = \"r-%s\"\nscheme = %[1]q\nbase_url = %q\ndiscovery = \"none\"\n", format, provider.URL)
		if sockets && format == fake.Responses {
			entries += "options = { websocket = true }\n"
		}
	}
	w.providers(entries)
	w.configure("[retry]\nattempts = 1\n")
	s := w.start()
	random := rand.New(rand.NewPCG(3, 4))
	for _, path := range cases {
		body, err := os.ReadFile(path)
		must(t, err)
		description, err := os.ReadFile(filepath.Join(filepath.Dir(path), "case.json"))
		must(t, err)
		format := gjson.GetBytes(description, "scheme").Str
		if sockets && format != fake.Responses {
			continue
		}
		for range rounds(1, 20) {
			settings := obj{"model": "r-" + format + "/m", "maxSteps": 1, "ephemeral": true}
			if sockets { // a new configuration forgets the sockets that failed
				settings["tools"] = lookup
				w.providers(entries + strings.Repeat("\n", int(calls.Add(1))))
			}
			at, fault := random.IntN(len(body)), pick(random, "cut", "drop", "garble", "stall")
			sent := make(chan struct{})
			serve.Store(new(spoil(body, at, fault, sync.OnceFunc(func() { close(sent) }))))
			session := s.call("session/create", settings).Value().(obj)
			delete(session, "model")
			delete(session, "billing")
			id := s.post("session/send", about(session, obj{"content": "Go"}))
			if <-sent; fault == "stall" {
				s.call("session/cancel", session)
			}
			name := filepath.Base(filepath.Dir(path))
			reply, expect := s.reply(id), gjson.GetBytes(description, "expect")
			if !rightEnding(reply, expect, name, fault, fault == "garble" && staysValid(body, at)) {
				t.Errorf("%s, with the fault %q at byte %d, ended with %.1000s", name, fault, at, reply.Raw)
			}
			s.call("session/close", session)
			s.call("models/list", obj{"provider": "r-gemini", "refresh": true})
		}
	}
	equal(t, handshakes.Load(), calls.Load())
	equal(t, calls.Load() > 20, sockets)
}

// recordedKinds has the recordings that end in an error of their own, by the end of their names, with the kinds that it may have.
var recordedKinds = map[string][]string{
	"611125": {"stream", "rejected"}, // with its code spoilt, its type says that the request is invalid
	"bceb2f": {"rejected"},
	"8f8f8d": {"quota"},
}

// rightEnding judges the reply to a send whose stream was spoilt. A stream that is still valid may mean something else.
func rightEnding(reply, expect gjson.Result, name, fault string, stillValid bool) bool {
	kind := reply.Get("error.data.kind").Str
	switch {
	case reply.Get("error").Exists():
		return reply.Get("error.code").Int() == -32000 && (kind == "stream" && fault != "stall" || slices.Contains(recordedKinds[name[len(name)-6:]], kind))
	case reply.Get("result.stopReason").Str == "cancelled":
		return fault == "stall"
	}
	return stillValid || expect.Get("stopReason").Str != "error" && reply.Get("result.text").Str == expect.Get("text").Str
}

func garble(body []byte, at int) []byte {
	garbled := bytes.Clone(body)
	garbled[at] ^= 0x21
	return garbled
}

// staysValid reports whether a garbled byte is in a data line that is still JSON, where no reader could notice it.
func staysValid(body []byte, at int) bool {
	garbled := garble(body, at)
	line, _, _ := bytes.Cut(garbled[bytes.LastIndexByte(garbled[:at], '\n')+1:], []byte("\n"))
	data, isData := bytes.CutPrefix(line, []byte("data:"))
	return isData && json.Valid(data)
}

func spoil(body []byte, at int, fault string, sent func()) http.HandlerFunc {
	return func(out http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet {
			spoilSocket(out, r, body, at, fault, sent)
			return
		}
		out.Header().Set("Content-Type", "text/event-stream")
		out.Write(body[:at])
		out.(http.Flusher).Flush()
		sent()
		switch fault {
		case "drop":
			panic(http.ErrAbortHandler)
		case "garble":
			out.Write(garble(body, at)[at:])
		case "stall":
			<-r.Context().Done()
		}
	}
}

// spoilSocket sends each data line as a message. A WebSocket has no garbled framing, and no half of a message.
func spoilSocket(out http.ResponseWriter, r *http.Request, body []byte, at int, fault string, sent func()) {
	conn, err := websocket.Accept(out, r, nil)
	if err != nil {
		return
	}
	defer conn.CloseNow()
	conn.Read(r.Context())
	garbled, end := garble(body, at), 0
	for line := range bytes.Lines(body) {
		start := end
		if end += len(line); end > at+1 && fault != "garble" {
			break
		}
		if bytes.HasPrefix(line, []byte("data:")) {
			conn.Write(r.Context(), websocket.MessageText, garbled[start+len("data:"):end-1])
		}
	}
	switch sent(); fault {
	case "stall":
		conn.Read(r.Context())
	case "cut", "garble":
		conn.Close(websocket.StatusNormalClosure, "")
	}
}
