package openairesponses

import (
	"cmp"
	"fmt"
	"net/http"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"yoi/schemes/internal/wire"
)

// limitsEvent has a plan's state on a WebSocket.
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
	// The event's own figures are those of the limit that it names, unless it lists that limit apart.
	active, prefix := limitID(e.Active), "x-codex-"
	if active != "" && active != "codex" {
		header.Add("X-Codex-Active-Limit", active)
		prefix += active + "-"
	}
	for name, limit := range e.Additional {
		limit.addTo(header, "x-codex-"+limitID(name)+"-")
		if limitID(name) == active {
			prefix = "x-codex-"
		}
	}
	e.Limit.addTo(header, prefix)
	// One reply may have several events, and where money is at stake the more cautious one counts.
	hadCredits, _ := strconv.ParseBool(header.Get("X-Codex-Credits-Has-Credits"))
	if c := e.Credits; c != nil && (c.Has || c.Unlimited || !hadCredits) {
		header.Set("X-Codex-Credits-Has-Credits", strconv.FormatBool(c.Has))
		header.Set("X-Codex-Credits-Unlimited", strconv.FormatBool(c.Unlimited))
		header.Set("X-Codex-Credits-Balance", fmt.Sprint(c.Balance))
	}
}

func (l eventLimit) addTo(header http.Header, prefix string) {
	l.Primary.Seconds, l.Secondary.Seconds = l.Primary.Minutes*60, l.Secondary.Minutes*60
	for i, w := range (rateLimit{l.Reached, l.Primary.usageWindow, l.Secondary.usageWindow}).windows("") {
		prefix := prefix + []string{"primary-", "secondary-"}[i]
		// Of two events about one window, the fuller counts, or the one that stays as full for longer.
		used := number(header.Get(prefix + "used-percent"))
		resetAt, _ := strconv.ParseInt(header.Get(prefix+"reset-at"), 10, 64)
		if used != nil && cmp.Or(cmp.Compare(*used, w.UsedPercent), cmp.Compare(resetAt, w.ResetsAt.Unix())) > 0 {
			continue
		}
		header.Set(prefix+"used-percent", fmt.Sprint(w.UsedPercent))
		header.Set(prefix+"window-minutes", strconv.Itoa(w.Minutes))
		header.Set(prefix+"reset-at", strconv.FormatInt(w.ResetsAt.Unix(), 10))
	}
}
