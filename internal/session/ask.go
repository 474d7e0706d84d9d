package session

import (
	"context"
	"fmt"

	"yoi/internal/protocol"
	"yoi/worker"
)

// CanAsk implements mcp.Host.
func (s *session) CanAsk() bool { return s.client.Capabilities().Questions }

// Ask implements tools.Host.
func (s *session) Ask(ctx context.Context, call worker.ToolCall, questions []protocol.Question) ([]string, error) {
	return s.ask(ctx, protocol.AskParams{ToolCallID: call.ID, Questions: questions})
}

// AskFor implements mcp.Host.
func (s *session) AskFor(ctx context.Context, title string, questions []protocol.Question) ([]string, error) {
	return s.ask(ctx, protocol.AskParams{Title: title, Questions: questions})
}

func (s *session) ask(ctx context.Context, p protocol.AskParams) ([]string, error) {
	p.SessionID, p.TurnID = s.id, s.journal.TurnID()
	result, err := s.client.Ask(ctx, p)
	switch count := len(result.Answers); {
	case err != nil || count == 0:
		return nil, err
	case count != len(p.Questions):
		return nil, fmt.Errorf("the client gave %d answers to %d questions", count, len(p.Questions))
	}
	return result.Answers, nil
}
