package main

import (
	"encoding/json"
	"fmt"
	"net/http"

	"github.com/coder/websocket"
)

// A socket is one WebSocket connection to the mock. Only its own latest response can be continued.
type socket struct {
	mock    *mock
	latest  string // the id of that response
	context []byte // its input and output, after those of the responses that it continued
}

// serveSocket speaks Responses over WebSocket. The scripts' faults are for HTTP alone.
func (m *mock) serveSocket(w http.ResponseWriter, r *http.Request) {
	ws, err := websocket.Accept(w, r, &websocket.AcceptOptions{CompressionMode: websocket.CompressionContextTakeover})
	if err != nil {
		return
	}
	defer func() { _ = ws.CloseNow() }()
	ws.SetReadLimit(-1)
	s := socket{mock: m}
	send := func(stream []byte) bool {
		for event := range events(stream) {
			if ws.Write(r.Context(), websocket.MessageText, event) != nil {
				return false
			}
		}
		return true
	}
	for {
		_, frame, err := ws.Read(r.Context())
		if err != nil {
			return
		}
		if resp, script := s.answer(frame); script != nil && script.mode == modePaced {
			script.sendPaced(resp, send)
		} else {
			send(resp.stream)
		}
	}
}

// answer returns the response to a frame, with its script if it has one.
func (s *socket) answer(frame []byte) (resp response, script *script) {
	var req struct {
		Type     string
		Previous string `json:"previous_response_id"`
		Generate *bool
		Input    json.RawMessage
	}
	if json.Unmarshal(frame, &req) != nil || req.Type != "response.create" {
		return refusal("invalid_request", "The frame is not a response.create."), nil
	}
	context, transport := []byte(nil), "WebSocket, whole"
	if req.Previous != "" {
		if req.Previous != s.latest {
			return refusal("previous_response_not_found", "This connection does not hold the response "+req.Previous), nil
		}
		context, transport = s.context, "WebSocket, new items"
	}
	context = append(context, req.Input...)

	if req.Generate != nil && !*req.Generate { // a warm-up, which only stores its input
		resp = render(nil, nil, usage{})
	} else {
		if script = s.mock.find(req.Input); script == nil {
			return refusal("invalid_request", "There is no marker in the input."), nil
		}
		s.mock.setLastRequest(context)
		resp, _ = script.attempt(len(frame), transport)
	}
	context = append(context, resp.output...)
	s.latest, s.context = resp.id, context
	return resp, script
}

func refusal(code, message string) response {
	const event = `data: {"type":"error","status":400,"error":{"type":"invalid_request_error","code":%q,"message":%q}}`
	return response{stream: fmt.Appendf(nil, event, code, message)}
}
