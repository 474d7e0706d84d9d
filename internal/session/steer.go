package session

import (
	"cmp"
	"context"
	"slices"

	"yoi/internal/protocol"
	"yoi/internal/strictjson"
)

// Steer adds to the running turn, before its next call.
func (m *Manager) Steer(ctx context.Context, p protocol.SteerParams) (protocol.SteerResult, error) {
	s, err := m.changeable(p.SessionID)
	if s == nil {
		return protocol.SteerResult{}, cmp.Or(err, m.Find(p.SessionID))
	}
	t := s.turn.Load()
	if t == nil {
		return protocol.SteerResult{}, checkSteer(ctx, p.Content)
	}
	blocks, err := t.prompt.userBlocks(ctx, p.Content, t.prompt.knownOffers)
	if err != nil {
		return protocol.SteerResult{}, err
	}
	notes, err := t.promptHooks(ctx, blocks)
	return protocol.SteerResult{Accepted: err == nil && ctx.Err() == nil && s.journal.Steer(append(blocks, notes...))}, err
}

// checkSteer finds the mistakes in one that no turn can take, as far as that needs no file.
func checkSteer(ctx context.Context, content protocol.Content) error {
	content = slices.Clone(content)
	for i := range content {
		if content[i].Type == protocol.PartFile {
			content[i].Text = new("")
		}
	}
	blocks, err := blocksOf(ctx, content, noFiles, userParts...)
	return strictjson.Under(cmp.Or(err, checkSaid(blocks)), "content")
}
