package fake

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/coder/websocket"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// A socket is one WebSocket of the Responses API. Like the real ones, it remembers only its last completed reply.
type socket struct {
	conn   *websocket.Conn
	number int
	// previous is that reply's id, and items are its request's input followed by its output.
	previous string
	items    []jsontext.Value
}

// CloseSockets closes the open WebSockets, and returns when their clients have agreed.
func (s *Server) CloseSockets() {
	s.mu.Lock()
	conns := slices.Clone(s.sockets)
	s.mu.Unlock()
	for _, conn := range conns {
		_ = conn.Close(websocket.StatusGoingAway, "") // it may be closed already
	}
}

func (s *Server) serveSocket(w http.ResponseWriter, r *http.Request) {
	opening := Request{Format: Responses, Path: r.URL.RequestURI(), Header: r.Header}
	refusal := s.authorize(&opening)
	if s.settings().NoSockets || opening.codex() && !strings.HasPrefix(r.Header.Get("Openai-Beta"), "responses_websockets=") {
		refusal = &Error{Status: http.StatusUpgradeRequired}
	}
	if s.update(func() { s.others = append(s.others, opening) }); refusal != nil {
		refusal.write(w, &opening)
		return
	}
	conn, err := websocket.Accept(w, r, &websocket.AcceptOptions{CompressionMode: websocket.CompressionContextTakeover})
	if err != nil {
		return
	}
	defer conn.CloseNow() //nolint:errcheck // it may be closed already
	conn.SetReadLimit(-1)
	c := &socket{conn: conn}
	s.update(func() { s.sockets = append(s.sockets, conn); c.number = len(s.sockets) })
	ctx, left := context.WithCancel(r.Context())
	defer left()
	for frame := range c.frames(ctx, left) {
		request := opening
		request.Socket, request.Frame = c.number, string(frame)
		out := &socketWriter{ctx: ctx, socket: c, codex: request.codex(), header: http.Header{}}
		if refusal := c.expand(&request, s.settings().Forgetful); refusal != nil {
			refusal.write(out, &request)
			continue
		}
		if s.call(ctx, out, &request); !out.ended {
			_ = conn.Close(websocket.StatusNormalClosure, "") // the client may have left
		}
	}
}

// frames reads during a reply too, to notice a client that leaves.
func (c *socket) frames(ctx context.Context, left func()) <-chan []byte {
	frames := make(chan []byte, 1)
	go func() {
		defer close(frames)
		defer left()
		for _, frame, err := c.conn.Read(ctx); err == nil; _, frame, err = c.conn.Read(ctx) {
			frames <- frame
		}
	}()
	return frames
}

// expand gives a request the body that its frame stands for.
func (c *socket) expand(r *Request, forgetful bool) *Error {
	var frame struct {
		Type     string                    `json:"type"`
		Previous string                    `json:"previous_response_id"`
		Stream   *bool                     `json:"stream"`
		Input    []jsontext.Value          `json:"input"`
		Rest     map[string]jsontext.Value `json:",embed"`
	}
	previous := c.previous
	switch c.previous = ""; {
	case json.Unmarshal([]byte(r.Frame), &frame) != nil || frame.Type != "response.create":
		return invalid("The message is not a response.create event.")
	case frame.Stream != nil && !r.codex():
		return invalid("Unsupported parameter: stream")
	case frame.Previous == "":
		c.items = nil
	case frame.Previous != previous || forgetful:
		return &Error{Code: "previous_response_not_found", Message: fmt.Sprintf("Previous response with id '%s' not found.", frame.Previous)}
	}
	c.items = append(c.items, frame.Input...)
	frame.Rest["input"], frame.Rest["stream"] = encode(c.items), encode(true)
	r.Body, r.Previous = string(encode(frame.Rest)), frame.Previous
	return nil
}

// A socketWriter turns an HTTP response into messages. Each write is one event, or the body of a refusal.
type socketWriter struct {
	ctx                 context.Context
	socket              *socket
	header              http.Header
	status              int
	codex, begun, ended bool
}

func (w *socketWriter) Header() http.Header    { return w.header }
func (w *socketWriter) WriteHeader(status int) { w.status = status }
func (w *socketWriter) Flush()                 {}

func (w *socketWriter) send(message []byte) error {
	return w.socket.conn.Write(w.ctx, websocket.MessageText, message)
}

func (w *socketWriter) Write(text []byte) (int, error) {
	headers := object{}
	for name := range w.header {
		headers[strings.ToLower(name)] = w.header.Get(name)
	}
	if w.status >= http.StatusBadRequest {
		refusal := object{"type": "error", "status": w.status, "headers": headers}
		_ = json.Unmarshal(text, &refusal) // a body that is not JSON has no form here
		w.ended = true
		return len(text), w.send(encode(refusal))
	}
	if !w.begun {
		w.begun = true
		if err := w.preface(); err != nil {
			return 0, err
		}
	}
	_, data, isEvent := bytes.Cut(text, []byte("data: "))
	if !isEvent {
		if len(text) == 0 {
			return 0, nil
		}
		data = []byte(`{"type":"keepalive"}`)
	}
	w.note(data)
	return len(text), w.send(bytes.TrimSpace(data))
}

// preface sends what the ChatGPT backend has in headers over HTTP.
func (w *socketWriter) preface() error {
	number := func(name string) float64 {
		value, _ := strconv.ParseFloat(w.header.Get("x-codex-"+name), 64)
		return value
	}
	limits := object{}
	for _, name := range []string{"primary", "secondary"} {
		if w.header.Get("x-codex-"+name+"-used-percent") != "" {
			limits[name] = object{"used_percent": number(name + "-used-percent"), "window_minutes": number(name + "-window-minutes"), "reset_at": number(name + "-reset-at")}
		}
	}
	var err error
	if len(limits) == 0 && w.codex { // every reply of that backend has some
		limits["primary"] = object{"used_percent": 0, "window_minutes": 300}
	}
	if len(limits) > 0 {
		has, _ := strconv.ParseBool(w.header.Get("X-Codex-Credits-Has-Credits"))
		credits := object{"has_credits": has, "unlimited": false, "balance": w.header.Get("X-Codex-Credits-Balance")}
		err = w.send(encode(object{"type": "codex.rate_limits", "rate_limits": limits, "additional_rate_limits": nil, "credits": credits}))
	}
	if state := w.header.Get("X-Codex-Turn-State"); state != "" {
		err = cmp.Or(err, w.send(encode(object{"type": "codex.response.metadata", "headers": object{"x-codex-turn-state": state}})))
	}
	return err
}

func (w *socketWriter) note(data []byte) {
	var event struct {
		Type     string         `json:"type"`
		Item     jsontext.Value `json:"item"`
		Response struct {
			ID string `json:"id"`
		} `json:"response"`
	}
	_ = json.Unmarshal(data, &event) // the fake wrote it
	switch event.Type {
	case "response.output_item.done":
		w.socket.items = append(w.socket.items, event.Item)
	case "response.completed":
		w.socket.previous, w.ended = event.Response.ID, true
	case "response.incomplete", "response.failed":
		w.ended = true
	}
}
