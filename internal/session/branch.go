package session

import (
	"cmp"
	"context"

	"github.com/google/uuid"

	"yoi/internal/history"
	"yoi/internal/protocol"
	"yoi/internal/store"
	"yoi/internal/strictjson"
)

// Fork copies a session up to the end of a turn. The copy has spent nothing, and has no files to restore.
func (m *Manager) Fork(_ context.Context, p protocol.ForkParams) (protocol.ForkResult, error) {
	if err := checkID("newSessionId", p.NewSessionID); err != nil {
		return protocol.ForkResult{}, err
	}
	s, state, done, err := m.peek(p.SessionID)
	if err != nil {
		return protocol.ForkResult{}, err
	}
	defer done()
	log := state.Log
	last := len(log.Entries) - 1
	if p.TurnID != "" || log.OpenTurn() != "" {
		last = log.Last(func(r *history.Record) bool { return r.End != nil && (r.Turn == p.TurnID || p.TurnID == "") })
	}
	if last < 0 && p.TurnID != "" {
		return protocol.ForkResult{}, noTurn(p.TurnID)
	}
	records := make([]history.Record, last+1)
	for i := range records {
		records[i] = log.Entries[i].Record
	}
	stored := &store.Session{ID: cmp.Or(p.NewSessionID, NewID()), UUID: uuid.NewString(), Cwd: s.cwd, Settings: s.chosen()}
	return protocol.ForkResult{SessionID: stored.ID}, m.add(stored, records, s.store == m.memory, nil)
}

func noTurn(id string) error {
	if id == "" {
		return strictjson.Mistakef("turnId", "has no default, because the session has no turn")
	}
	return strictjson.Mistakef("turnId", "%.300q is not a finished turn of this session", id)
}
