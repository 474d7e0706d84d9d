package history

import (
	"cmp"
	"slices"

	"yoi/internal/protocol"
	"yoi/llm"
)

const maxPageBytes = 16 << 20

// A Page is some of a log, as a client sees it.
type Page struct {
	Messages []protocol.Message
	Turns    []protocol.Turn
	// Next is the position that older messages lie before, or 0 if there are none.
	Next int
}

// Page returns the newest messages before a position, up to a limit.
func (l *Log) Page(before, limit int) (Page, error) {
	page := Page{Messages: []protocol.Message{}, Turns: []protocol.Turn{}}
	size, oldest := 0, 0
	for i, e := range slices.Backward(l.Entries) {
		if e.Position >= before || e.Message == nil && e.End == nil {
			continue
		}
		if len(page.Messages) >= limit || size > maxPageBytes {
			page.Next = oldest
			break
		}
		oldest = e.Position
		if e.End != nil {
			page.Turns = append(page.Turns, l.turnUpTo(i))
		}
		if e.Message == nil {
			continue
		}
		blocks, err := llm.Filled(e.Message.Content, llm.AnyValue)
		if err != nil {
			return page, err
		}
		if content := protocol.ContentOf(blocks); len(content) > 0 {
			page.Messages = append(page.Messages, protocol.Message{
				Role: e.Message.Role, Content: content, TurnID: e.Turn, CreatedAt: e.At, Model: cmp.Or(e.Message.Issuer, e.Author),
			})
			size += weight(e.Message.Content)
		}
	}
	slices.Reverse(page.Messages)
	slices.Reverse(page.Turns)
	return page, nil
}

// turnUpTo describes the turn of an entry, as far as that entry.
func (l *Log) turnUpTo(last int) protocol.Turn {
	first := last
	for first > 0 && !l.Entries[first].Start {
		first--
	}
	turn := protocol.Turn{TurnID: l.Entries[last].Turn, Retries: l.Entries[first].Retries}
	if end := l.Entries[last].End; end != nil {
		turn.StopReason, turn.Error, turn.CostUSD = end.StopReason, end.Error, end.CostUSD
	}
	for i := first; i <= last; i++ {
		turn.Notices = append(turn.Notices, l.Entries[i].Notices...)
	}
	return turn
}

// OpenNotices returns those of the turn that has not ended.
func (l *Log) OpenNotices() []protocol.Notice {
	if l.OpenTurn() == "" {
		return nil
	}
	return l.turnUpTo(len(l.Entries) - 1).Notices
}

func weight(blocks []llm.Block) int {
	size := 0
	for i := range blocks {
		size += blocks[i].Size() + weight(blocks[i].Content)
	}
	return size
}
