package acp

import (
	"context"
	"slices"
	"strings"

	"yoi/internal/protocol"
	"yoi/llm"
	"yoi/worker"
)

// remarks puts the stored notices, and the reasons why turns ended early, among the messages of a replay.
type remarks struct {
	view *view
	// turns are those whose end has not been shown, oldest first.
	turns []protocol.Turn
}

// storedTurns returns all of a session's ended turns, oldest first.
func (s *server) storedTurns(ctx context.Context, id string) (turns []protocol.Turn, err error) {
	for p := (protocol.GetParams{SessionParams: protocol.SessionParams{SessionID: id}}); ; {
		page, err := s.core.Sessions.Get(ctx, p)
		if turns, p.Cursor = append(page.Turns, turns...), page.NextCursor; err != nil || p.Cursor == "" {
			return turns, err
		}
	}
}

// before shows what happened before a message.
func (r *remarks) before(message protocol.Message) {
	earlier := slices.IndexFunc(r.turns, func(t protocol.Turn) bool { return t.TurnID == message.TurnID })
	if earlier < 0 {
		return
	}
	r.end(earlier)
	turn := &r.turns[0]
	for message.Role == llm.RoleAssistant && len(turn.Notices) > 0 && !turn.Notices[0].CreatedAt.After(message.CreatedAt) {
		r.notice(turn.Notices[0])
		turn.Notices = turn.Notices[1:]
	}
}

// end shows what is left of the oldest turns.
func (r *remarks) end(count int) {
	for _, turn := range r.turns[:count] {
		for _, notice := range turn.Notices {
			r.notice(notice)
		}
		if turn.Error != nil {
			r.view.note(turn.Error.Message)
		} else if turn.StopReason != worker.StopDone {
			r.view.note("Stopped: " + strings.ReplaceAll(string(turn.StopReason), "_", " ") + ".")
		}
	}
	r.turns = r.turns[count:]
}

func (r *remarks) notice(n protocol.Notice) {
	if n.Model != "" {
		n.Message = strings.TrimSuffix(n.Message, ".") + ". Trying " + n.Model + "."
	}
	r.view.note(n.Message)
}
