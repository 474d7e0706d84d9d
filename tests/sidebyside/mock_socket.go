package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"

	"github.com/coder/websocket"
)

// A socket is one WebSocket connection to the mock. Only its own latest response can be continued.
type socket struct {
	mock    *mock
	latest  string // the id of that response
	context []byte // its input and output, after those of the responses that it continued
}

// serveSocket speaks Responses over WebSocket. It sends each answer at once, whatever the script's mode.
func (m *mock) serveSocket(w http.ResponseWriter, r *http.Request) {
	ws, err := websocket.Accept(w, r, &websocket.AcceptOptions{CompressionMode: websocket.CompressionContextTakeover})
	if err != nil {
		return
	}
	defer func() { _ = ws.CloseNow() }()
	ws.SetReadLimit(-1)
	s := socket{mock: m}
	for {
		_, frame, err := ws.Read(r.Context())
		if err != nil {
			return
		}
		for _, event := range s.answer(frame) {
			if ws.Write(r.Context(), websocket.MessageText, event) != nil {
				return
			}
		}
	}
}

func (s *socket) answer(frame []byte) (events [][]byte) {
	var req struct {
		Type     string
		Previous string `json:"previous_response_id"`
		Generate *bool
		Input    json.RawMessage
	}
	if json.Unmarshal(frame, &req) != nil || req.Type != "response.create" {
		return refusal("invalid_request", "The frame is not a response.create.")
	}
	context, transport := []byte(nil), "WebSocket, whole"
	if req.Previous != "" {
		if req.Previous != s.latest {
			return refusal("previous_response_not_found", "This connection does not hold the response "+req.Previous)
		}
		context, transport = s.context, "WebSocket, new items"
	}
	context = append(context, req.Input...)

	var resp response
	if req.Generate != nil && !*req.Generate { // a warm-up, which only stores its input
		resp = render(nil, nil, usage{})
	} else {
		script := s.mock.find(req.Input)
		if script == nil {
			return refusal("invalid_request", "There is no marker in the input.")
		}
		s.mock.setLastRequest(context)
		resp, _ = script.attempt(len(frame), transport)
	}
	context = append(context, resp.output...)
	s.latest, s.context = resp.id, context
	return slices.Collect(resp.events())
}

func refusal(code, message string) [][]byte {
	return [][]byte{fmt.Appendf(nil, `{"type":"error","status":400,"error":{"type":"invalid_request_error","code":%q,"message":%q}}`, code, message)}
}
