package session

import (
	"context"

	"yoi/internal/protocol"
)

// Steer adds to the running turn, before its next call.
func (m *Manager) Steer(ctx context.Context, p protocol.SteerParams) (protocol.SteerResult, error) {
	s, read := m.lookup(p.SessionID), noFiles
	if s == nil {
		return protocol.SteerResult{}, m.Find(p.SessionID)
	}
	if box := s.toolbox.Load(); box != nil {
		read = box.workspace.ReadAttachment
	}
	blocks, err := userBlocks(ctx, p.Content, read)
	return protocol.SteerResult{Accepted: err == nil && s.journal.Steer(blocks)}, err
}
