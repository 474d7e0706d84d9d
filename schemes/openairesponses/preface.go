package openairesponses

import (
	"cmp"
	"fmt"
	"net/http"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"yoi/schemes/internal/wire"
)

// Preface reads the events that stand for HTTP's status and headers on a WebSocket.
func (*thread) Preface(message []byte, header http.Header) int {
	var e struct {
		Type    string                    `json:"type"`
		Status  any                       `json:"status"`
		Code    any                       `json:"status_code"`
		Headers map[string]jsontext.Value `json:"headers"`
	}
	if wire.Unmarshal(message, &e) != nil {
		return http.StatusOK // the decoder says what is wrong with it
	}
	for name, value := range e.Headers {
		header.Set(name, wire.TextOf(value).String())
	}
	switch e.Type {
	case "codex.rate_limits":
		addLimits(message, header)
		return 0
	case "codex.response.metadata", "response.metadata":
		return 0
	case "error":
		if status, _ := cmp.Or(e.Status, e.Code).(float64); status >= 400 && status < 600 {
			return int(status)
		}
		return http.StatusBadRequest
	}
	return http.StatusOK
}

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

// addLimits writes a plan's state as the headers in which it comes over HTTP. An event that cannot be read
// adds nothing, and the plan's usage is then asked for.
func addLimits(message []byte, header http.Header) {
	var e struct {
		Limit      eventLimit            `json:"rate_limits"`
		Active     string                `json:"metered_limit_name"`
		Additional map[string]eventLimit `json:"additional_rate_limits"`
		Credits    *planCredits          `json:"credits"`
	}
	if wire.Unmarshal(message, &e) != nil {
		return
	}
	e.Limit.addTo(header, "x-codex-")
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
