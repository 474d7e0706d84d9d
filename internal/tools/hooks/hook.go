// Package hooks runs the user's own commands at fixed points of a turn. Their input and output follow the contract
// of Claude Code's hooks, so that most scripts written for it work here.
package hooks

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"yoi/internal/strictjson"
)

// A Point is when a hook runs.
type Point string

// The points.
const (
	SessionStart     Point = "SessionStart"
	UserPromptSubmit Point = "UserPromptSubmit"
	PreToolUse       Point = "PreToolUse"
	PostToolUse      Point = "PostToolUse"
	Stop             Point = "Stop"
)

const (
	defaultTimeout = 30 * time.Second
	maxTimeout     = time.Hour
)

// A Hook is a [[hook]] table of config.toml.
type Hook struct {
	Event          Point   `json:"event"`
	Match          string  `json:"match"`
	Command        string  `json:"command"`
	TimeoutSeconds float64 `json:"timeout_seconds"`
}

// Check reports the first mistake, after correcting the letter case of the event.
func (h *Hook) Check() error {
	points := []Point{SessionStart, UserPromptSubmit, PreToolUse, PostToolUse, Stop}
	if i := slices.IndexFunc(points, func(p Point) bool { return strings.EqualFold(string(p), string(h.Event)) }); i >= 0 {
		h.Event = points[i]
	}
	_, matchErr := regexp.Compile(h.pattern())
	var commandErr, timeoutErr error
	if strings.TrimSpace(h.Command) == "" {
		commandErr = strictjson.Mistakef("command", "is required")
	}
	if h.TimeoutSeconds < 0 || h.TimeoutSeconds > maxTimeout.Seconds() {
		timeoutErr = strictjson.Mistakef("timeout_seconds", "must be from 0 to %v", maxTimeout.Seconds())
	}
	return cmp.Or(strictjson.OneOf("event", h.Event, points...), strictjson.Under(matchErr, "match"), commandErr, timeoutErr)
}

func (h *Hook) timeout() time.Duration {
	return cmp.Or(time.Duration(h.TimeoutSeconds*float64(time.Second)), defaultTimeout)
}

// pattern returns the match as a regular expression. A list of plain names matches only those whole names.
func (h *Hook) pattern() string {
	switch {
	case h.Match == "" || h.Match == "*":
		return ""
	case strings.ContainsAny(h.Match, `.*+?^$[](){}\`):
		return h.Match
	}
	names := strings.FieldsFunc(h.Match, func(r rune) bool { return r == '|' || r == ',' || r == ' ' })
	return "^(" + strings.Join(names, "|") + ")$"
}

// matching returns the first of the names that the hook matches, in its own letter case if there is one.
func (h *Hook) matching(names []string) (name string, ok bool) {
	for _, flags := range []string{"", "(?i)"} {
		if i := slices.IndexFunc(names, regexp.MustCompile(flags+h.pattern()).MatchString); i >= 0 {
			return names[i], true
		}
	}
	return "", false
}

// A Set is the hooks of one turn, with what they are told of its session. The zero value has none.
type Set struct {
	Hooks     []Hook
	SessionID string
	// Mode is the session's permission mode.
	Mode string
	// Agent and AgentID name a subagent and its own session. SessionID is then its parent's.
	Agent, AgentID string
	// Warn tells the user, and Halt ends the whole turn.
	Warn func(code, message string)
	Halt func()
}

// Has reports whether any hook runs at a point.
func (s Set) Has(point Point) bool {
	return slices.ContainsFunc(s.Hooks, func(h Hook) bool { return h.Event == point })
}
