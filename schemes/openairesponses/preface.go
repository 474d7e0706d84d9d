package openairesponses

import (
	"cmp"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"yoi/llm"
	"yoi/schemes/internal/wire"
)

// Preface reads the events that stand for HTTP's status and headers on a WebSocket. It passes over any other event
// that is not this reply's, since the one with the plan's state may still follow.
func (t *thread) Preface(message []byte, header http.Header) int {
	var e struct {
		Type     string                    `json:"type"`
		Status   any                       `json:"status"`
		Code     any                       `json:"status_code"`
		Headers  map[string]jsontext.Value `json:"headers"`
		Error    jsontext.Value            `json:"error"`
		Response struct {
			ID string `json:"id"`
		} `json:"response"`
	}
	if wire.Unmarshal(message, &e) != nil {
		return http.StatusOK // the decoder says what is wrong with it
	}
	for name, value := range e.Headers {
		header.Set(name, wire.TextOf(value).String())
	}
	// A provider that has announced one reply announces the next.
	stale := t.lastID != "" && (e.Response.ID == t.lastID || e.Type != "response.created" && e.Type != "response.failed")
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

const limitsEvent = "codex.rate_limits"

// eventLimit is a rateLimit as a WebSocket's event writes it.
type eventLimit struct {
	Reached   bool        `json:"limit_reached"`
	Primary   eventWindow `json:"primary"`
	Secondary eventWindow `json:"secondary"`
}

type eventWindow struct {
	usageWindow `json:",embed"`
	Minutes     int `json:"window_minutes"`
}

// addLimits writes a plan's state as the headers in which it comes over HTTP. The event is not documented, so each
// member is read alone, and one of an unknown shape does not hide the others.
func addLimits(message []byte, header http.Header) {
	var members map[string]jsontext.Value
	var e struct {
		Limit      eventLimit
		Active     string
		Additional map[string]eventLimit
		Credits    *planCredits
	}
	_ = wire.Unmarshal(message, &members) // it has been read as an object
	for name, value := range map[string]any{"rate_limits": &e.Limit, "metered_limit_name": &e.Active, "additional_rate_limits": &e.Additional, "credits": &e.Credits} {
		_ = wire.Unmarshal(members[name], value)
	}
	prefix := "x-codex-"
	// A further event about a named limit must not take the place of the plan's own.
	if id := limitID(e.Active); id != "" && id != "codex" && headerWindows(header, prefix, "") != nil {
		prefix += id + "-"
	}
	e.Limit.addTo(header, prefix)
	for name, limit := range e.Additional {
		limit.addTo(header, "x-codex-"+limitID(name)+"-")
	}
	header.Set("X-Codex-Active-Limit", e.Active)
	if c := e.Credits; c != nil {
		header.Set("X-Codex-Credits-Has-Credits", strconv.FormatBool(c.Has))
		header.Set("X-Codex-Credits-Unlimited", strconv.FormatBool(c.Unlimited))
		header.Set("X-Codex-Credits-Balance", fmt.Sprint(c.Balance))
	}
}

func (l eventLimit) addTo(header http.Header, prefix string) {
	l.Primary.Seconds, l.Secondary.Seconds = l.Primary.Minutes*60, l.Secondary.Minutes*60
	for i, w := range (rateLimit{l.Reached, l.Primary.usageWindow, l.Secondary.usageWindow}).windows("") {
		prefix := prefix + []string{"primary-", "secondary-"}[i]
		header.Set(prefix+"used-percent", fmt.Sprint(w.UsedPercent))
		header.Set(prefix+"window-minutes", strconv.Itoa(w.Minutes))
		header.Set(prefix+"reset-at", strconv.FormatInt(w.ResetsAt.Unix(), 10))
	}
}
