package tests

import (
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"yoi/tests/conform"
)

// A monitor holds every message of a connection to the schema and to the protocol's rules of order.
type monitor struct {
	t      testing.TB
	schema *conform.Checker

	mu        sync.Mutex
	ephemeral bool // some session may end by being closed
	deleted   map[string]bool
	sessions  map[string]*watched
}

type watched struct {
	seq    int64
	turn   string
	inCall bool
	open   map[string]string // block to its tool call
	used   map[string]bool
	// called has the tool uses of the call in flight, and owed those that wait for a tool/end.
	called, owed map[string]bool
}

// Validating a message of many megabytes would take longer than the test.
const largestValidated = 1 << 20

func newMonitor(t testing.TB) *monitor {
	m := &monitor{t: t, deleted: map[string]bool{}, sessions: map[string]*watched{}}
	if _, benchmark := t.(*testing.B); !benchmark {
		m.schema = conform.New()
	}
	return m
}

func (m *monitor) sent(line string) {
	if m.schema != nil {
		m.schema.Sent([]byte(line))
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.ephemeral = m.ephemeral || strings.Contains(line, `"ephemeral":true`)
	if strings.Contains(line, "session/delete") || m.ephemeral && strings.Contains(line, "session/close") {
		m.deleted[gjson.Get(line, "params.sessionId").Str] = true
	}
}

func (m *monitor) received(message gjson.Result) {
	if m.schema == nil {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	check := func(ok bool, rule string) {
		if !ok {
			m.t.Errorf("%s: %.600s", rule, message.Raw)
		}
	}
	if len(message.Raw) < largestValidated {
		if err := m.schema.Received([]byte(message.Raw)); err != nil {
			m.t.Errorf("%.1500s", err)
		}
	}
	check(!strings.ContainsAny(message.Raw, "\u2028\u2029"), "a line separator is not escaped")
	p := message.Get("params")
	seq, id := p.Get("seq").Int(), p.Get("sessionId").Str
	if seq == 0 {
		return
	}
	if m.sessions[id] == nil || seq == 1 && m.deleted[id] {
		m.sessions[id] = &watched{open: map[string]string{}, used: map[string]bool{}, called: map[string]bool{}, owed: map[string]bool{}}
	}
	w := m.sessions[id]
	w.seq++
	check(seq == w.seq, "seq has a gap")
	w.follow(message.Get("method").Str, p, check)
}

func (w *watched) follow(method string, p gjson.Result, check func(bool, string)) {
	if method == "turn/start" {
		check(w.turn == "", "a turn starts inside another")
		w.turn = p.Get("turnId").Str
	}
	check(p.Get("turnId").Str == w.turn, "the turn is not the running one")
	block, tool := p.Get("blockId").Str, p.Get("toolCallId").Str
	blockTool, isOpen := w.open[block]
	switch method {
	case "call/start":
		check(!w.inCall && len(w.owed) == 0, "a call starts before the last one is dealt with")
		w.inCall = true
	case "block/start":
		check(w.inCall && !w.used[block] && !w.used[tool], "a block is outside a call, or an id is used again")
		w.open[block], w.used[block], w.used[tool] = tool, true, tool != ""
	case "block/delta":
		check(isOpen && p.Get("delta").Str != "", "a delta is empty or has no open block")
	case "block/stop", "block/abort":
		check(isOpen, "a block is closed twice")
		if delete(w.open, block); blockTool != "" && method == "block/stop" {
			w.called[blockTool] = true
		}
	case "call/end":
		check(w.inCall && len(w.open) == 0, "a call ends with open blocks")
		if p.Get("finishReason").Str != "error" {
			w.owed = w.called
		}
		w.inCall, w.called = false, map[string]bool{}
	case "tool/start", "tool/output":
		check(w.owed[tool], "a tool runs that is not due")
	case "tool/end":
		check(w.owed[tool], "a tool ends twice")
		delete(w.owed, tool)
	case "turn/end":
		check(!w.inCall && len(w.owed) == 0, "a turn ends with a call or a tool open")
		w.turn = ""
	}
}
