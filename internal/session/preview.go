package session

import (
	"cmp"
	"context"

	"yoi/internal/caller"
	"yoi/internal/history"
	"yoi/internal/protocol"
	"yoi/llm"
)

// Preview returns the call that a send would begin with. It calls no model and stores nothing.
func (m *Manager) Preview(ctx context.Context, p protocol.SendParams) (result protocol.PreviewResult, err error) {
	s, state, done, err := m.peek(p.SessionID)
	if err != nil {
		return result, err
	}
	defer done()
	prompt, err := s.newPrompt(cmp.Or(p.TurnID, NewID()))
	if err != nil {
		return result, err
	}
	record, _, err := prompt.opening(ctx, p, state.Log)
	if err != nil {
		return result, err
	}
	state.Log.Add(record)
	c, err := prompt.newCaller(ctx, scratchLog{state.Log}, caller.Silent{})
	if err != nil {
		return result, err
	}
	return c.Preview(ctx)
}

// A scratchLog is a caller.Log over a copy of the history, which is thrown away afterwards.
type scratchLog struct{ log *history.Log }

func (s scratchLog) Snapshot() (*history.Log, error) { return s.log.Snapshot(), nil }

func (s scratchLog) Commit(_ protocol.Notification, records ...history.Record) error {
	s.log.Add(records...)
	return nil
}

func (scratchLog) AddCost(llm.Usage, *float64) protocol.Spending { return protocol.Spending{} }
