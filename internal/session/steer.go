package session

import (
	"context"

	"yoi/internal/history"
	"yoi/internal/protocol"
	"yoi/llm"
)

// Steer adds to the running turn, before its next call.
func (m *Manager) Steer(ctx context.Context, p protocol.SteerParams) (protocol.SteerResult, error) {
	s, read := m.lookup(p.SessionID), noFiles
	if s == nil {
		return protocol.SteerResult{}, m.Find(p.SessionID)
	}
	s.update(func() {
		if s.toolbox != nil {
			read = s.toolbox.workspace.ReadAttachment
		}
	})
	blocks, err := userBlocks(ctx, p.Content, read)
	return protocol.SteerResult{Accepted: err == nil && s.steer(blocks)}, err
}

func (s *session) steer(blocks []llm.Block) (accepted bool) {
	s.update(func() {
		if accepted = s.live != nil && !s.live.closed; accepted {
			s.live.steers = append(s.live.steers, blocks)
		}
	})
	return accepted
}

// TakeSteers implements worker.Host.
func (t *turn) TakeSteers() error {
	var steers [][]llm.Block
	t.update(func() { steers = t.live.steers })
	for _, blocks := range steers {
		if err := t.commit(&protocol.TurnSteered{Content: protocol.ContentOf(blocks)}, history.Said(t.id, llm.RoleUser, blocks...)); err != nil {
			return err
		}
		t.update(func() { t.live.steers = t.live.steers[1:] })
	}
	return nil
}

// MayEnd implements worker.Host.
func (t *turn) MayEnd() (ends bool) {
	t.update(func() {
		ends = len(t.live.steers) == 0
		t.live.closed = ends
	})
	return ends
}
