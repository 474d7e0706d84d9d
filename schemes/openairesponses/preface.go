package openairesponses

import (
	"cmp"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"yoi/llm"
	"yoi/schemes/internal/wire"
)

// Preface reads the events that stand for HTTP's status and headers on a WebSocket. It passes over any other event
// that is not this reply's, since the one with the plan's state may still follow.
func (t *thread) Preface(message []byte, header http.Header) int {
	var e struct {
		Type     string         `json:"type"`
		Status   any            `json:"status"`
		Code     any            `json:"status_code"`
		Headers  jsontext.Value `json:"headers"`
		Error    jsontext.Value `json:"error"`
		Response jsontext.Value `json:"response"`
	}
	if wire.Unmarshal(message, &e) != nil {
		return http.StatusOK // the decoder says what is wrong with it
	}
	// An unknown event may give these names another shape.
	var headers map[string]jsontext.Value
	var r response
	_, _ = wire.Unmarshal(e.Headers, &headers), wire.Unmarshal(e.Response, &r)
	for name, value := range headers {
		header.Set(name, wire.TextOf(value).String())
	}
	// A provider that has announced one reply announces the next.
	stale := t.lastID != "" && e.Type != "response.created" && (e.Type != "response.failed" || r.ID == t.lastID)
	switch {
	case e.Type == limitsEvent:
		addLimits(message, header)
	case e.Type == "error" || wire.Present(e.Error):
		status, _ := cmp.Or(e.Status, e.Code).(float64)
		return statusOfError(int(status), message)
	case strings.HasPrefix(e.Type, "response.") && e.Type != "response.metadata" && !stale:
		return http.StatusOK
	}
	return 0
}

// statusOfError makes a limit or an outage that has no status an error inside the stream, as it is over HTTP.
func statusOfError(given int, message []byte) int {
	if given >= 400 && given < 600 {
		return given
	}
	switch wire.Failure(message).Kind {
	case llm.KindRateLimit, llm.KindQuota, llm.KindOverloaded, llm.KindTimeout:
		return http.StatusOK
	default:
		return http.StatusBadRequest
	}
}
