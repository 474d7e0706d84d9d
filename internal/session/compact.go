package session

import (
	"context"

	"yoi/internal/protocol"
	"yoi/internal/queue"
)

// Compact summarises all that the model sees of a session.
func (m *Manager) Compact(ctx context.Context, p protocol.SessionParams) (result protocol.CompactResult, err error) {
	if ctx.Err() != nil {
		return result, nil
	}
	s, err := m.hold(p.SessionID)
	if err != nil {
		return result, err
	}
	queue.Started(ctx)
	prompt, err := s.newPrompt("")
	if err != nil {
		return result, err
	}
	c, err := prompt.newCaller(ctx, s.journal, s.journal)
	if err != nil {
		return result, err
	}
	if result.Compacted, err = c.Compact(ctx); err != nil {
		return result, err
	}
	log, err := s.journal.Snapshot()
	if err == nil {
		result.Context = log.Measure().Context
	}
	return result, err
}
